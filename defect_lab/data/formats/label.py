"""What every format is read into."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from defect_lab.data.dataset import Box, Part
from defect_lab.ops.boxes import Size

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


class MalformedLabel(Exception):
    """The message says what is wrong with the file, and where."""


@dataclass
class Label:
    """The boxes of one image, exactly as a file gives them."""

    file: str
    image_names: Sequence[str]
    """Names or paths that may be the image's, most trusted first."""
    boxes: list[Box] = field(default_factory=list)
    size: Size | None = None
    normalised: bool = False
    """Whether coordinates are shares of the image's sides."""
    part: Part | None = None
    declared_classes: Sequence[str] = ()
    crowds: int = 0


def own_name(label_file: str) -> str:
    """The image that a label file is named after. Names inside such files are often stale."""
    return label_file.rpartition(".")[0]


def number(value: Any, what: str) -> float:
    """A finite number from text or JSON. A lone comma is a decimal comma."""
    try:
        result = float(value.replace(",", ".") if isinstance(value, str) else value)
    except TypeError, ValueError, OverflowError:
        result = math.nan
    if not math.isfinite(result):
        raise MalformedLabel(
            f"{what} is {'missing' if value is None else repr(value)}, not a number"
        )
    return result


def stated_size(width: Any, height: Any) -> Size | None:
    """None where a tool wrote no size, or zero."""
    if not width or not height:
        return None
    size = round(number(width, "the width")), round(number(height, "the height"))
    return size if min(size) > 0 else None


def plain_name(text: str) -> str:
    """In one Unicode form, without control characters and surplus spaces."""
    return unicodedata.normalize("NFC", " ".join(_CONTROLS.sub(" ", text).split()))


def class_name(value: Any) -> str:
    name = "" if value is None else plain_name(str(value))
    if not name:
        raise MalformedLabel("a box has no class name")
    return name


def enclosing(label: Any, coordinates: Iterable[Any]) -> Box:
    """The box around points given as x, y, x, y, …"""
    values = [number(value, "a coordinate") for value in coordinates]
    if not values or len(values) % 2:
        raise MalformedLabel(f"a shape has {len(values)} coordinates, which make no points")
    xs, ys = values[::2], values[1::2]
    return Box(class_name(label), min(xs), min(ys), max(xs), max(ys))


def around(label: Any, x: float, y: float, width: float, height: float) -> Box:
    """The box with this centre and size."""
    return Box(class_name(label), x - width / 2, y - height / 2, x + width / 2, y + height / 2)
