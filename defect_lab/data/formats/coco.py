"""COCO: one JSON file for many images."""

from typing import Any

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
from defect_lab.data.inventory import part_of_folder


def recognises(document: object) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def read(file: str, document: dict[str, Any]) -> list[Label]:
    """An image that is listed without annotations is defect-free."""
    # Exporters disagree on whether ids are numbers or strings, even within a file.
    classes = {str(entry["id"]): class_name(entry["name"]) for entry in document["categories"]}
    declared, part = list(classes.values()), part_of_folder(own_name(file))
    labels = {
        str(image["id"]): Label(
            file,
            [str(image["file_name"])],
            size=stated_size(image.get("width"), image.get("height")),
            part=part,
            declared_classes=declared,
        )
        for image in document["images"]
    }
    if len(labels) < len(document["images"]):
        raise MalformedLabel("several images share one id")
    for annotation in document["annotations"]:
        image, category = str(annotation["image_id"]), str(annotation["category_id"])
        if image not in labels or category not in classes:
            unknown = f"image {image}" if image not in labels else f"category {category}"
            raise MalformedLabel(f"an annotation refers to {unknown}, which is not listed")
        if annotation.get("iscrowd") in (1, "1"):
            labels[image].crowds += 1
        else:
            labels[image].boxes.append(_box(classes[category], annotation))
    return list(labels.values())


def _box(name: str, annotation: dict[str, Any]) -> Box:
    if not annotation.get("bbox"):
        return enclosing(name, (value for ring in annotation["segmentation"] for value in ring))
    x, y, width, height = (number(value, "a bbox value") for value in annotation["bbox"])
    return Box(name, x, y, x + width, y + height)
