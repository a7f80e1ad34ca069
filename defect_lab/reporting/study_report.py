"""Writes a study's report in every format."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from defect_lab.errors import UserError
from defect_lab.files import write_text
from defect_lab.reporting.comparisons import compare
from defect_lab.reporting.document import Plot
from defect_lab.reporting.formats.html import html_page
from defect_lab.reporting.formats.latex import latex_page
from defect_lab.reporting.formats.markdown import markdown_page
from defect_lab.reporting.formats.spreadsheet import csv_text
from defect_lab.reporting.index_page import write_index
from defect_lab.reporting.results import Table, tables_of
from defect_lab.reporting.study_pages import Compared, study_blocks
from defect_lab.reporting.verdicts import comparison_figures
from defect_lab.studies.cells import Study
from defect_lab.studies.namesakes import trained_otherwise
from defect_lab.studies.timing import is_training, stored_speeds, time_cells

_FILES = {
    "report": "report.md",
    "page": "report.html",
    "latex": "report.tex",
    "table": "table.csv",
    "cells": "cells.csv",
    "comparisons": "comparisons.csv",
}


class Report(NamedTuple):
    files: dict[str, Path]
    compared: Compared


def write_report(study: Study, commands: Sequence[str], retime: bool) -> Report:
    """`commands` rebuild the report."""
    tables = tables_of(study)
    if not any(table.finished for table in tables):
        raise UserError(
            f"No cell of {study.name} is finished with these settings, so no report is written. "
            "Give `report` the same arguments as `train`, such as data.root, scale and seed. "
            f"{trained_otherwise(study.cells)}".rstrip()
        )
    for table in tables:
        _add_speeds(table, study, retime)
    compared = list(zip(tables, compare(tables), strict=True))
    blocks = list(study_blocks(study, compared, commands))
    frames = {
        "table": [table.by_row for table in tables],
        "cells": [table.by_cell for table in tables],
        "comparisons": [comparison_figures(*pair) for pair in compared],
    }
    texts = {
        "report": markdown_page(blocks),
        "page": html_page("study.html", blocks=blocks),
        "latex": latex_page(blocks),
        **{kind: csv_text(pd.concat(own, ignore_index=True)) for kind, own in frames.items()},
    }
    folder = study.workspace.reports / study.name
    for outdated in folder.glob("figures/[0-9]*_*.svg"):
        outdated.unlink()
    for plot in (block for block in blocks if isinstance(block, Plot)):
        write_text(folder / plot.file, plot.svg.decode())
    for kind, text in texts.items():
        write_text(folder / _FILES[kind], text)
    write_index(study.workspace.reports)
    return Report({kind: folder / name for kind, name in _FILES.items()}, compared)


def _add_speeds(table: Table, study: Study, retime: bool) -> None:
    rows = table.first_of_each_row(table.finished)
    cells = list(rows.values())
    speeds = None if retime else stored_speeds(cells)
    if speeds is None and cells and not is_training(study.workspace):
        speeds = time_cells(cells)
    table.speeds = dict(zip(rows, speeds, strict=True)) if speeds else {}
