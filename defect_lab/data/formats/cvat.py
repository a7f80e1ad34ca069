"""CVAT for images 1.1: one XML file for many images."""

import math
import re
from xml.etree.ElementTree import Element

from defect_lab.data.dataset import Box
from defect_lab.data.formats.label import (
    Label,
    MalformedLabel,
    around,
    class_name,
    enclosing,
    number,
    stated_size,
)
from defect_lab.data.inventory import part_named


def recognises(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotations"


def read(file: str, document: Element) -> list[Label]:
    if document.find("track") is not None:
        raise MalformedLabel("it holds video tracks; export it as 'CVAT for images'")
    declared = [class_name(name.text) for name in document.findall("meta//labels/label/name")]
    return [
        Label(
            file,
            [image.attrib["name"]],
            [_box(shape) for shape in image if shape.tag != "tag"],
            stated_size(image.get("width"), image.get("height")),
            part=part_named(image.get("subset", "")),
            declared_classes=declared,
        )
        for image in document.findall("image")
    ]


def _box(shape: Element) -> Box:
    def values(*keys: str) -> list[float]:
        return [number(shape.get(key), key) for key in keys]

    name = class_name(shape.get("label"))
    angle = math.radians(number(shape.get("rotation", 0), "rotation"))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if shape.tag == "box":
        x1, y1, x2, y2 = values("xtl", "ytl", "xbr", "ybr")
        if not angle:
            return Box(name, x1, y1, x2, y2)
        w, h = x2 - x1, y2 - y1
        return around(name, x1 + w / 2, y1 + h / 2, w * cos + h * sin, w * sin + h * cos)
    if shape.tag == "ellipse":
        x, y, rx, ry = values("cx", "cy", "rx", "ry")
        width, height = 2 * math.hypot(rx * cos, ry * sin), 2 * math.hypot(rx * sin, ry * cos)
        return around(name, x, y, width, height)
    if shape.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        return Box(name, left, top, left + width, top + height)
    if "points" in shape.attrib:
        return enclosing(name, re.split("[,;]", shape.attrib["points"]))
    raise MalformedLabel(f"a <{shape.tag}> shape has no box")
