"""Precision and recall at IoU 0.5, as functions of the score threshold."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from defect_lab.ops.boxes import Detections, Floats, Objects, iou

_MATCH_IOU = 0.5


class PrecisionRecall:
    """Means over the classes that have labelled boxes. A class without detections scores zero."""

    def __init__(self, truth: Sequence[Objects], found: Sequence[Detections]) -> None:
        labels = np.concatenate([image.labels for image in found])
        scores = np.concatenate([image.scores for image in found])
        hits = np.concatenate([match(*image) for image in zip(truth, found, strict=True)])
        wanted = np.bincount(np.concatenate([image.labels for image in truth]))
        self._hit_scores = np.unique(scores[hits])
        self._classes = [
            (wanted[label], np.sort(scores[own]), np.sort(scores[own & hits]))
            for label in np.flatnonzero(wanted)
            for own in [labels == label]
        ]

    def at(self, threshold: float) -> tuple[float, float]:
        """Precision and recall of the detections that score `threshold` or more."""
        precision, recall = self._by_class(np.array([threshold], np.float32))
        return float(precision.mean()), float(recall.mean())

    def best_threshold(self) -> float:
        """The score that gives the best mean F1. F1 can peak only at the score of a hit."""
        if not self._hit_scores.size:
            return 1.0
        precision, recall = self._by_class(self._hit_scores)
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        return float(self._hit_scores[f1.mean(axis=0).argmax()])

    def _by_class(self, thresholds: Floats) -> tuple[Floats, Floats]:
        precision, recall = [], []
        for wanted, scores, hit_scores in self._classes:
            kept, hits = (len(s) - np.searchsorted(s, thresholds) for s in (scores, hit_scores))
            precision.append(hits / np.maximum(kept, 1))
            recall.append(hits / wanted)
        return np.array(precision), np.array(recall)


def match(truth: Objects, found: Detections) -> NDArray[np.bool_]:
    """Which detections are hits. Best first, each takes the closest free box of its class."""
    overlaps = iou(found.boxes.T[:, :, None], truth.boxes.T[:, None])
    overlaps *= found.labels[:, None] == truth.labels
    hits = np.zeros(len(found.scores), bool)
    for index in np.flatnonzero((overlaps >= _MATCH_IOU).any(axis=1)):
        closest = overlaps[index].argmax()
        if overlaps[index, closest] >= _MATCH_IOU:
            hits[index], overlaps[:, closest] = True, 0
    return hits
