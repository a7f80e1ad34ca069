"""What the audit can find in a data set, and what is done about it."""

from collections import defaultdict
from enum import Enum
from typing import Literal

from defect_lab.settings import Settings

Weight = Literal["note", "caveat", "damage"]
"""A caveat is repeated in every report. Damage counts towards `data.most_damage`."""


class Kind(Enum):
    UNREADABLE_IMAGE = "damage", "Images that cannot be read", "Left out."
    UNREADABLE_LABEL = "damage", "Label files that cannot be read", "Left out, with their images."
    LABEL_WITHOUT_IMAGE = "damage", "Labels without an image", "Left out."
    IMAGE_WITHOUT_LABEL = (
        "damage",
        "Images without a label",
        "Left out. If they show no defect, pass data.unlabelled=defect_free.",
    )
    AMBIGUOUS_LABEL = (
        "damage",
        "Labels that fit several images, or that contradict another label of their image",
        "Left out. data.labels=FOLDER_OR_FILE picks one set of labels.",
    )
    SIZE_MISMATCH = (
        "damage",
        "Labels that state another size than their image has",
        "Left out. Pass data.size_mismatch=rescale if the images were resized after labelling, "
        "or data.size_mismatch=ignore if only the stated size is wrong.",
    )
    EMPTY_BOX = (
        "damage",
        "Boxes with no area inside the image",
        "The box is left out, and so is an image that has no other.",
    )
    LISTED_IMAGE_MISSING = (
        "damage",
        "Images that the split file names but the data lack",
        "Skipped.",
    )
    LEAK = (
        "caveat",
        "Leak: copies of one picture, or images of one group, lie in different parts of the split",
        "The given split is kept, so scores may be optimistic. data.resplit=true splits anew.",
    )
    DIFFERS_FROM_PUBLISHED = (
        "caveat",
        "The images or labels differ from the complete published data set",
        "Used as they are.",
    )
    CLASS_ABSENT = (
        "caveat",
        "Classes absent from a part of the split",
        "Left out of that part's means.",
    )
    TAKEN_AS_DEFECT_FREE = "caveat", "Images without a label", "Taken as defect-free, as asked."
    PART_TAKEN_FROM_TRAINING = (
        "caveat",
        "The given split lacks a validation or a test part",
        "It is taken from the training part.",
    )
    DEFECT_FREE = "note", "Images with an empty label", "Used as defect-free."
    SIZE_CORRECTED = (
        "note",
        "Labels that state another size than their image has",
        "Used, as asked.",
    )
    TURNED_WITH_IMAGE = (
        "note",
        "Labels drawn before the image's EXIF rotation",
        "The boxes are turned with the image.",
    )
    INVERTED_BOX = "note", "Boxes with swapped corners", "The corners are put in order."
    REPEATED_BOX = "note", "Repeated boxes", "One of each is kept."
    OUT_OF_FRAME_BOX = "note", "Boxes that reach outside the image", "Clipped to the image."
    CROWD_BOX = "note", "Crowd regions, which mark no single object", "Left out."
    UNKNOWN_CLASS = (
        "note",
        "Boxes of a class that is not in data.classes",
        "The box is left out, and so is an image that has no other.",
    )
    SIMILAR_CLASSES = (
        "note",
        "Near-identical class names",
        "Kept apart. To merge two, pass '+data.rename={OLD: NEW}'.",
    )
    UNUSED_CLASS = "note", "Declared classes without a box", "Left out."
    REPEATED_FILE = "note", "One image file in several folders", "One copy is used."
    LABEL_IN_OTHER_PART = (
        "note",
        "Labels that lie in another part's folder than their image",
        "Paired by name; the image's folder decides the part.",
    )
    COPIES = (
        "note",
        "Copies of one picture",
        "All are used, and a split made here keeps them together.",
    )
    OUTSIDE_PATTERN = "note", "Names that data.group_pattern does not match", "Not grouped by name."
    NOT_IN_SPLIT_FILE = "note", "Images that the split file does not name", "Left out."
    NO_PART = "note", "Images outside the given split's parts", "Added to the training part."


class Finding(Settings):
    kind: str
    weight: Weight
    title: str
    action: str
    files: tuple[str, ...]
    """One entry per case: the file or files, and often a detail."""


class Audit:
    """Collects findings while a data set is read."""

    def __init__(self) -> None:
        self._cases: dict[Kind, list[str]] = defaultdict(list)
        self.damaged: set[str] = set()

    def add(self, kind: Kind, file: str, detail: str = "") -> None:
        self._cases[kind].append(f"{file}: {detail}" if detail else file)
        if kind.value[0] == "damage":
            self.damaged.add(file)

    def findings(self) -> tuple[Finding, ...]:
        """Gravest first."""
        return tuple(
            Finding(
                kind=kind.name.lower(),
                **dict(zip(("weight", "title", "action"), kind.value, strict=True)),
                files=tuple(self._cases[kind]),
            )
            for kind in Kind
            if kind in self._cases
        )
