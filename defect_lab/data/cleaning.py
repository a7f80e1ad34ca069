"""Turns a label as written into boxes that can be trained on."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

from rapidfuzz.distance import OSA

from defect_lab.data.dataset import Box
from defect_lab.data.findings import Audit, Kind
from defect_lab.data.formats.label import Label
from defect_lab.data.image_facts import ImageFacts
from defect_lab.data.inventory import fold
from defect_lab.data.settings import DataSettings
from defect_lab.ops.boxes import Size

# Rounding makes the same box equal in every format, whatever the arithmetic that led to it.
_DECIMALS = 2
_UNREMARKABLE_OVERHANG = 1.0


def clean_boxes(
    image: str, label: Label, facts: ImageFacts, settings: DataSettings, audit: Audit
) -> tuple[Box, ...] | None:
    """The boxes in a fixed order, or None if the image must be left out.

    An image whose boxes are all unusable is left out, because it is not defect-free.
    """
    boxes = _in_image_pixels(image, label, facts, settings, audit)
    if boxes is None:
        return None
    width, height = facts.size
    kept: set[Box] = set()
    for written, *corners in boxes:
        name = settings.rename.get(written, written)
        x1, y1, x2, y2 = (round(value, _DECIMALS) for value in corners)
        (left, right), (top, bottom) = sorted((x1, x2)), sorted((y1, y2))
        box = Box(name, max(0.0, left), max(0.0, top), min(right, width), min(bottom, height))
        problems = []
        if settings.classes is not None and name not in settings.classes:
            problems.append(Kind.UNKNOWN_CLASS)
        elif box.x2 <= box.x1 or box.y2 <= box.y1:
            problems.append(Kind.EMPTY_BOX)
        elif box in kept:
            problems.append(Kind.REPEATED_BOX)
        else:
            kept.add(Box(name, *map(float, box[1:])))
            if x1 > x2 or y1 > y2:
                problems.append(Kind.INVERTED_BOX)
            if max(-left, -top, right - width, bottom - height) > _UNREMARKABLE_OVERHANG:
                problems.append(Kind.OUT_OF_FRAME_BOX)
        for problem in problems:
            audit.add(problem, image, f"{name} at {x1:g}, {y1:g}, {x2:g}, {y2:g} in {label.file}")
    if label.crowds:
        audit.add(Kind.CROWD_BOX, image)
    elif not boxes:
        audit.add(Kind.DEFECT_FREE, image)
        return ()
    return tuple(sorted(kept)) or None


def _in_image_pixels(
    image: str, label: Label, facts: ImageFacts, settings: DataSettings, audit: Audit
) -> list[Box] | None:
    if label.normalised:
        return _rescaled(label.boxes, (1, 1), facts.size)
    if label.size is None or label.size == facts.size or not label.boxes:
        return label.boxes
    if label.size == facts.size[::-1] and facts.orientation > 4:
        audit.add(Kind.TURNED_WITH_IMAGE, image)
        return [_turned(box, facts) for box in label.boxes]
    detail = "is {}×{}, but {} says {}×{}".format(*facts.size, label.file, *label.size)
    if settings.size_mismatch == "leave_out":
        audit.add(Kind.SIZE_MISMATCH, image, detail)
        return None
    audit.add(Kind.SIZE_CORRECTED, image, detail)
    stated = label.size if settings.size_mismatch == "rescale" else facts.size
    return _rescaled(label.boxes, stated, facts.size)


def _rescaled(boxes: Iterable[Box], source: Size, target: Size) -> list[Box]:
    x, y = target[0] / source[0], target[1] / source[1]
    return [Box(name, x1 * x, y1 * y, x2 * x, y2 * y) for name, x1, y1, x2, y2 in boxes]


def _turned(box: Box, facts: ImageFacts) -> Box:
    """EXIF orientations 5 to 8 are a transposition and up to two mirrorings."""
    (width, height), (name, y1, x1, y2, x2) = facts.size, box
    if facts.orientation in (6, 7):
        x1, x2 = width - x2, width - x1
    if facts.orientation in (7, 8):
        y1, y2 = height - y2, height - y1
    return Box(name, x1, y1, x2, y2)


def note_similar_classes(example_files: dict[str, str], audit: Audit) -> None:
    """Names that differ in case, punctuation or one letter. `type_1` and `type_2` do not count."""
    plain = {name: re.sub(r"[\W_]", "", fold(name)) for name in sorted(example_files)}
    for a, b in combinations(plain, 2):
        one_slip = min(len(plain[a]), len(plain[b])) > 3 and OSA.distance(plain[a], plain[b]) == 1
        if plain[a] == plain[b] or (one_slip and _digits(a) == _digits(b)):
            files = f"{example_files[a]}, {example_files[b]}"
            audit.add(Kind.SIMILAR_CLASSES, files, f"{a!r} and {b!r}")


def _digits(name: str) -> Sequence[str]:
    return re.findall(r"\d+", name)
