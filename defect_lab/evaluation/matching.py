"""Which detection finds which labelled box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defect_lab.ops.boxes import Detections, Floats, Integers, Objects, iou

COCO_IOUS = tuple(np.linspace(0.5, 0.95, 10).tolist())
NO_BOX = -1


def match(
    truth: Objects,
    found: Detections,
    least_ious: tuple[float, ...] = (0.5,),
    any_class: bool = False,
) -> Integers:
    """(thresholds, detections) indices of boxes. Best first, each takes the closest free one."""
    overlaps = iou(found.boxes.T[:, :, None], truth.boxes.T[:, None])
    if not any_class:
        overlaps *= found.labels[:, None] == truth.labels
    owners = np.full((len(least_ious), len(found.scores)), NO_BOX)
    near = np.flatnonzero((overlaps >= min(least_ious)).any(axis=1))
    free = overlaps[near] * (overlaps[near] >= np.array(least_ious)[:, None, None])
    levels = np.arange(len(least_ious))
    # One round per box that is found, which are far fewer than the detections.
    while free.any():
        waiting = np.asarray(free.any(axis=2))
        first, is_open = waiting.argmax(axis=1), waiting.any(axis=1)
        closest = free[levels, first].argmax(axis=1)
        owners[levels[is_open], near[first[is_open]]] = closest[is_open]
        free[levels, first] = free[levels, :, closest] = 0
    return owners


class Matched(NamedTuple):
    """A part's detections, matched once: no match depends on a weaker detection."""

    wanted: Integers
    """(images, classes) counts of labelled boxes. The other fields have one entry per detection."""
    images: Integers
    labels: Integers
    scores: Floats
    hits: NDArray[np.bool_]
    """(IoU thresholds, detections)"""

    def at_least(self, label: int, thresholds: Floats) -> tuple[Integers, Integers]:
        """How many of a class's detections reach each score, and how many of those are hits."""
        own = self.labels == label
        kept, hits = (
            len(scores) - np.searchsorted(np.sort(scores), thresholds)
            for scores in (self.scores[own], self.scores[own & self.hits[0]])
        )
        return kept, hits


def match_all(
    truth: Sequence[Objects],
    found: Sequence[Detections],
    num_classes: int = 0,
    least_ious: tuple[float, ...] = (0.5,),
) -> Matched:
    """`wanted` has `num_classes` columns, or more if the labels need them."""
    columns = max(num_classes, *(int(image.labels.max(initial=0)) + 1 for image in truth))
    return Matched(
        np.array([np.bincount(image.labels, minlength=columns) for image in truth]),
        np.arange(len(found)).repeat([len(image.scores) for image in found]),
        np.concatenate([image.labels for image in found]),
        np.concatenate([image.scores for image in found]),
        np.hstack([match(*pair, least_ious) != NO_BOX for pair in zip(truth, found, strict=True)]),
    )


def confusion(truth: Objects, found: Detections, num_classes: int) -> Integers:
    """Counts by labelled class and detected class. The last index is the background."""
    (owners,) = match(truth, found, any_class=True)
    counts = np.zeros((num_classes + 1, num_classes + 1), np.int64)
    np.add.at(counts, (np.append(truth.labels, num_classes)[owners], found.labels), 1)
    np.add.at(counts[:, num_classes], np.delete(truth.labels, owners[owners != NO_BOX]), 1)
    return counts


def above(found: Detections, least_score: float | Floats) -> Detections:
    """`least_score` is one for all detections, or one for each."""
    kept = found.scores >= least_score
    return Detections(found.boxes[kept], found.labels[kept], found.scores[kept])
