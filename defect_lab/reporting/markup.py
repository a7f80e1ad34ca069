"""Markdown and CSV in which users' text stays text."""

import re

import pandas as pd

from defect_lab.text import looks_like_formula

# An underscore inside a word is no emphasis, and file names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escape(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split())).translate(_ENTITIES)


def markdown_table(frame: pd.DataFrame) -> str:
    """The first column is set left, and the others right."""
    escaped = frame.map(escape).rename(columns=escape)
    alignment = ["left", *["right"] * (len(frame.columns) - 1)]
    return escaped.to_markdown(index=False, disable_numparse=True, colalign=alignment)


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def csv_text(frame: pd.DataFrame) -> str:
    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and looks_like_formula(value) else value

    safe = frame.astype(object).apply(lambda column: column.map(as_text)).rename(columns=as_text)
    return safe.convert_dtypes().to_csv(index=False, lineterminator="\n", float_format="%.8g")
