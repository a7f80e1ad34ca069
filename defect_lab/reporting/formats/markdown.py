"""Markdown for GitHub."""

import re
from collections.abc import Sequence

import pandas as pd

from defect_lab.reporting.document import Block, Commands, Grid, Heading, Plot, Points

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


def markdown_page(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown, blocks))) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {escape(text)}"
        case Points(sentences):
            return "\n".join(f"- {escape(sentence)}" for sentence in sentences)
        case Grid(frame):
            return markdown_table(frame)
        case Plot(caption, file, _):
            return f"![{escape(caption)}]({file})\n\n{escape(caption)}"
        case Commands(text):
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
    return ""
