"""The page that links a workspace's reports."""

from pathlib import Path

from defect_lab.files import write_text
from defect_lab.reporting.formats.html import html_page

_PATTERNS = {"Studies": "*/report.html", "Data": "data/*/index.html"}


def write_index(reports: Path) -> None:
    sections = {
        title: [page.relative_to(reports) for page in sorted(reports.glob(pattern))]
        for title, pattern in _PATTERNS.items()
    }
    write_text(reports / "index.html", html_page("index.html", sections=sections))
