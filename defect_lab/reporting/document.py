"""The parts of a report, which each format then writes in its own way. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from defect_lab.data.dataset import Box
from defect_lab.ops.boxes import Size


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Points:
    sentences: Sequence[str]


@dataclass(frozen=True)
class Grid:
    frame: pd.DataFrame


@dataclass(frozen=True)
class Plot:
    caption: str
    file: str
    svg: bytes


@dataclass(frozen=True)
class Commands:
    text: str


@dataclass(frozen=True)
class Example:
    """One image, shown once for each set of boxes."""

    size: Size
    jpeg: bytes
    panels: Sequence[tuple[str, Sequence[Box]]]


@dataclass(frozen=True)
class Gallery:
    """Only in the HTML page, so that the other formats can be passed on without any image."""

    title: str
    classes: Sequence[str]
    examples: Sequence[Example]


Block = Heading | Points | Grid | Plot | Commands | Gallery
