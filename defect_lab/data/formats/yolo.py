"""YOLO: one text file per image, with a box or a polygon on each line."""

import re
from collections.abc import Sequence

from defect_lab.data.dataset import Box
from defect_lab.data.formats.label import (
    Label,
    MalformedLabel,
    around,
    enclosing,
    number,
    own_name,
)

_ROW = re.compile(r"""\s*["']?\d[\d.,]*["']?([\s;,"']+-?[\d.][\d.,eE+-]*){4}""")
# Boxes overhang the frame a little in real sets, but not by its whole size.
_MOST_NORMALISED = 2.0


def recognises(document: object) -> bool:
    return isinstance(document, str) and any(
        _ROW.match(line[:200]) for line in document.split("\n")
    )


def read(file: str, document: str, names: Sequence[str] | None) -> list[Label]:
    """Without `names`, a class is called by its number."""
    boxes = []
    for line_number, line in enumerate(document.splitlines(), start=1):
        if fields := _fields(line.partition("#")[0]):
            try:
                boxes.append(_box(fields, names))
            except MalformedLabel as error:
                raise MalformedLabel(f"line {line_number}: {error}") from None
    return [Label(file, [own_name(file)], boxes, normalised=True, declared_classes=names or ())]


def _fields(line: str) -> list[str]:
    """A comma separates fields, unless spaces or semicolons already do."""
    fields = [field.strip(",\"'") for field in re.split(r"[\s;]+", line)]
    if sum(map(bool, fields)) < 5:
        fields = re.split(r"[\s;,\"']+", line)
    return [field for field in fields if field]


def _box(fields: list[str], names: Sequence[str] | None) -> Box:
    if len(fields) < 5:
        raise MalformedLabel(f"{len(fields)} values, where a class and four numbers are needed")
    name = _class(fields[0], names)
    # A sixth value is a confidence or a track number. Polygons have three points or more.
    is_box = len(fields) <= 6
    values = [number(field, "a coordinate") for field in (fields[1:5] if is_box else fields[1:])]
    if (largest := max(values)) > _MOST_NORMALISED:
        raise MalformedLabel(f"{largest:g} is no share of the image's side; YOLO needs 0 to 1")
    return around(name, *values) if is_box else enclosing(name, values)


def _class(field: str, names: Sequence[str] | None) -> str:
    if names and field in names and not field.isdigit():
        return field
    index = number(field, "the class")
    if index < 0 or not index.is_integer():
        raise MalformedLabel(f"the class is {field}, not a whole number from 0")
    if names is None:
        return str(int(index))
    if index >= len(names):
        raise MalformedLabel(f"class {field} has no name: only {len(names)} are listed")
    return names[int(index)]
