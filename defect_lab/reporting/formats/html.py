"""Pages that need no other file."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2


def html_page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.globals["colour"] = _colour
    return environment.get_template(template).render(**values)


def _colour(name: str, classes: Sequence[str]) -> str:
    return f"hsl({round(360 * classes.index(name) / len(classes))} 85% 42%)"
