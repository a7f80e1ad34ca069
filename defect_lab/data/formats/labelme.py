"""LabelMe: one JSON file per image."""

import math
from typing import Any

from defect_lab.data.dataset import Box
from defect_lab.data.formats.label import Label, around, enclosing, number, own_name, stated_size


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read(file: str, document: dict[str, Any]) -> list[Label]:
    names = [own_name(file), str(document.get("imagePath") or "")]
    size = stated_size(document.get("imageWidth"), document.get("imageHeight"))
    return [Label(file, names, [_box(shape) for shape in document["shapes"]], size)]


def _box(shape: dict[str, Any]) -> Box:
    """A rectangle's corners are in the order they were drawn, so it is enclosed like a polygon."""
    coordinates = [number(value, "a coordinate") for point in shape["points"] for value in point]
    if shape.get("shape_type") == "circle":
        x, y, *on_edge = coordinates
        diameter = 2 * math.dist((x, y), on_edge)
        return around(shape["label"], x, y, diameter, diameter)
    return enclosing(shape["label"], coordinates)
