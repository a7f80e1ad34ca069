"""Which detection finds which labelled box."""

import numpy as np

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
