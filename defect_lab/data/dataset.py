"""A data set after reading, cleaning and splitting."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from defect_lab.data.findings import Finding
from defect_lab.errors import UserError
from defect_lab.files import digest_of
from defect_lab.ops.boxes import Objects, Size
from defect_lab.settings import Settings

Part = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = get_args(Part)


class Box(NamedTuple):
    """Pixels from the top-left corner of the upright image."""

    label: str
    x1: float
    y1: float
    x2: float
    y2: float


class Sample(NamedTuple):
    file: str
    """The image's path below the data's root."""
    digest: str
    size: Size
    boxes: tuple[Box, ...]
    part: Part = "train"


class DataSummary(Settings):
    """What a run remembers of its data."""

    title: str
    digest: str
    classes: tuple[str, ...]
    images: dict[Part, int]
    split_origin: str
    white_level: int
    caveats: tuple[str, ...]


class Dataset(Settings):
    title: str
    root: Path
    format: str
    classes: tuple[str, ...]
    samples: tuple[Sample, ...]
    split_origin: str
    white_level: int
    """The value that is white in this set's 16-bit images."""
    images_read: int
    boxes_read: int
    damaged_share: float
    findings: tuple[Finding, ...]

    @cached_property
    def digest(self) -> str:
        """Covers all that a training sees, in its order, and no path."""
        content = [(sample.digest, sample.boxes, sample.part) for sample in self.samples]
        return digest_of([self.classes, self.white_level, content])

    def part(self, part: Part) -> list[Sample]:
        return [sample for sample in self.samples if sample.part == part]

    def objects(self, sample: Sample) -> Objects:
        boxes = np.array([box[1:] for box in sample.boxes], np.float32).reshape(-1, 4)
        labels = np.array([self.classes.index(box.label) for box in sample.boxes], np.int64)
        return Objects(boxes, labels)

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary(
            title=self.title,
            digest=self.digest,
            classes=self.classes,
            images={part: len(self.part(part)) for part in PARTS},
            split_origin=self.split_origin,
            white_level=self.white_level,
            caveats=tuple(describe(found) for found in self.findings if found.weight != "note"),
        )

    def require_usable(self, most_damage: float) -> None:
        if self.damaged_share > most_damage:
            raise UserError(damage_message(self.damaged_share, most_damage, self.findings))
        for part in PARTS:
            if not box_counts(self.part(part)):
                raise UserError(
                    f"The {part} part of {self.title} has no boxes. Add labelled images or pass "
                    "data.split=FILE. If the audit (`defect-lab data`) groups images that are "
                    "not copies, pass data.copies=exact or change data.group_pattern."
                )


def box_counts(samples: Iterable[Sample]) -> Counter[str]:
    return Counter(box.label for sample in samples for box in sample.boxes)


def spread(samples: Sequence[Sample], count: int) -> list[Sample]:
    """Up to `count`, evenly over the list, which is often sorted by class."""
    count = min(count, len(samples))
    return [samples[place * len(samples) // count] for place in range(count)]


def describe(finding: Finding) -> str:
    cases = "; ".join(finding.files[:2]) + ("; …" if len(finding.files) > 2 else "")
    return f"{finding.title} ({len(finding.files)}: {cases}). {finding.action}"


def damage_message(share: float, most_damage: float, findings: Sequence[Finding]) -> str:
    causes = "".join(f"\n  {describe(found)}" for found in findings if found.weight == "damage")
    return (
        f"{share:.0%} of the data is damaged, and data.most_damage allows {most_damage:.0%}. "
        f"Repair it, or raise that limit to go on without the damaged files.{causes}"
    )
