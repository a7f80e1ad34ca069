"""Pascal VOC: one XML file per image."""

from xml.etree.ElementTree import Element

from defect_lab.data.dataset import Box
from defect_lab.data.formats.label import (
    Label,
    MalformedLabel,
    class_name,
    enclosing,
    number,
    own_name,
    stated_size,
)

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def recognises(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotation"


def read(file: str, document: Element) -> list[Label]:
    """Boxes marked `difficult` are kept, as published NEU-DET results keep them."""
    folder = (document.findtext("folder") or "").strip()
    names = [own_name(file).rpartition("/")[2], (document.findtext("filename") or "").strip()]
    width, height = (document.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
    boxes = [_box(item) for item in document.findall("object")]
    return [Label(file, [f"{folder}/{name}" for name in names], boxes, stated_size(width, height))]


def _box(item: Element) -> Box:
    name, corners, polygon = item.findtext("name"), item.find("bndbox"), item.find("polygon")
    if corners is not None:
        return Box(class_name(name), *(number(corners.findtext(tag), tag) for tag in _CORNERS))
    if polygon is not None:
        return enclosing(name, (node.text for node in polygon.iter() if node.tag[0] in "xy"))
    raise MalformedLabel(f"the object {name!r} has neither <bndbox> nor <polygon>")
