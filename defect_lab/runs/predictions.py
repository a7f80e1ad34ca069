"""Stored detections, beside the labels that they were scored against."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from defect_lab.errors import UserError
from defect_lab.evaluation.operating_point import Goal, OperatingPoint
from defect_lab.evaluation.thresholds import choose_operating_point
from defect_lab.files import atomic_write
from defect_lab.ops.boxes import Detections, Objects
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import Evaluation
from defect_lab.runs.spec import RunSpec
from defect_lab.stored import FORMAT


def save_predictions(
    path: Path, files: Sequence[str], truth: Sequence[Objects], found: Sequence[Detections]
) -> None:
    """All images' rows joined, with `truth_image` and `found_image` as indices into `files`."""
    arrays: dict[str, Any] = {"format": FORMAT, "files": np.array(files)}
    for side, images in (("truth", truth), ("found", found)):
        counts = [len(image.labels) for image in images]
        arrays[f"{side}_image"] = np.repeat(np.arange(len(images)), counts)
        for field in images[0]._fields:
            arrays[f"{side}_{field}"] = np.concatenate([getattr(image, field) for image in images])
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


class Predictions(NamedTuple):
    files: list[str]
    truth: list[Objects]
    found: list[Detections]


def load_predictions(path: Path) -> Predictions:
    def by_image(side: str, kind: Any) -> list[Any]:
        starts = np.searchsorted(arrays[f"{side}_image"], np.arange(1, len(files)))
        columns = (np.split(arrays[f"{side}_{field}"], starts) for field in kind._fields)
        return [kind(*image) for image in zip(*columns, strict=True)]

    with np.load(path) as arrays:
        files = arrays["files"].tolist()
        return Predictions(files, by_image("truth", Objects), by_image("found", Detections))


def operating_point(run: RunFolder, evaluation: Evaluation, goal: Goal) -> OperatingPoint:
    if not run.is_evaluated(evaluation):
        raise UserError(f"{run.id} has not been scored yet: defect-lab evaluate run={run.id}")
    val, test = (load_predictions(run.predictions_file(evaluation, p)) for p in ("val", "test"))
    classes, floor = RunSpec.read(run.spec_file).data.classes, evaluation.suppression.score_floor
    return choose_operating_point(val[1:], test[1:], classes, goal, floor)
