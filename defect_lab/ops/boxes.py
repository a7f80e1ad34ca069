"""Boxes as NumPy arrays. Every box is x1, y1, x2, y2 in pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

Size = tuple[int, int]
"""Width and height."""

Rectangle = tuple[int, int, int, int]
"""Left, top, right, bottom."""


class Objects(NamedTuple):
    """The labelled boxes of one image."""

    boxes: Floats
    """(n, 4)"""
    labels: Integers
    """(n,) class indices"""


class Detections(NamedTuple):
    """The predicted boxes of one image, best first."""

    boxes: Floats
    labels: Integers
    scores: Floats


def sizes(boxes: Floats) -> Floats:
    """(..., 4) to (..., 2) widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def clip(boxes: Floats, left: float, top: float, right: float, bottom: float) -> Floats:
    low = np.array([left, top, left, top], np.float32)
    high = np.array([right, bottom, right, bottom], np.float32)
    return np.minimum(np.maximum(boxes, low), high)


def iou(a: Floats, b: Floats) -> Floats:
    """Overlap of boxes whose *first* axis holds the four coordinates. Other axes broadcast."""
    width = np.maximum(np.minimum(a[2], b[2]) - np.maximum(a[0], b[0]), 0)
    height = np.maximum(np.minimum(a[3], b[3]) - np.maximum(a[1], b[1]), 0)
    shared = width * height
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
    return shared / np.maximum(union, 1e-12)
