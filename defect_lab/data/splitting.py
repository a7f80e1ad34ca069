"""Gives every sample its part: train, val or test."""

from collections.abc import Mapping, Sequence

from defect_lab.data.dataset import PARTS, Part, Sample, box_counts
from defect_lab.data.findings import Audit, Kind
from defect_lab.data.settings import DataSettings
from defect_lab.data.stratification import deal

Groups = Sequence[Sequence[Sample]]


def split(
    groups: Groups, given: Mapping[str, Part], settings: DataSettings, audit: Audit
) -> dict[str, Part]:
    """By image file. A given split is kept; any part that it lacks comes from its training part."""
    files = [sample.file for group in groups for sample in group]
    parts = {file: given.get(file, "train") for file in files}
    if settings.folds:
        folds = deal(groups, [1] * settings.folds, settings.split_seed)
        for group, fold in zip(groups, folds, strict=True):
            if fold == settings.fold:
                parts |= {sample.file: "test" for sample in group}
    absent = [part for part in PARTS[1:] if part not in parts.values()]
    if absent:
        parts |= _take_from_training(groups, parts, absent, settings)
    if given:
        for file in sorted(set(files) - set(given)):
            audit.add(Kind.NO_PART, file)
        for part in absent:
            audit.add(
                Kind.PART_TAKEN_FROM_TRAINING, part, f"{[*parts.values()].count(part)} images"
            )
    for group in groups:
        if len({parts[sample.file] for sample in group}) > 1:
            audit.add(Kind.LEAK, " = ".join(f"{s.file} ({parts[s.file]})" for s in group))
    return parts


def _take_from_training(
    groups: Groups, parts: Mapping[str, Part], wanted: Sequence[Part], settings: DataSettings
) -> dict[str, Part]:
    free = [group for group in groups if all(parts[sample.file] == "train" for sample in group)]
    targets: list[Part] = ["train", *wanted]
    shares = [settings.shares[PARTS.index(part)] for part in targets]
    dealt = zip(free, deal(free, shares, settings.split_seed), strict=True)
    return {sample.file: targets[index] for group, index in dealt for sample in group}


def note_absent_classes(samples: Sequence[Sample], classes: Sequence[str], audit: Audit) -> None:
    for part in PARTS:
        counts = box_counts(sample for sample in samples if sample.part == part)
        if absent := [name for name in classes if not counts[name]]:
            audit.add(Kind.CLASS_ABSENT, part, ", ".join(absent))
