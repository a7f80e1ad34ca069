"""Precision and recall at IoU 0.5, as functions of the score threshold."""

from collections.abc import Sequence

import numpy as np

from defect_lab.evaluation.matching import NO_BOX, match
from defect_lab.ops.boxes import Detections, Floats, Objects


class PrecisionRecall:
    """Means over the classes that have labelled boxes. A class without detections scores zero."""

    def __init__(self, truth: Sequence[Objects], found: Sequence[Detections]) -> None:
        labels = np.concatenate([image.labels for image in found])
        scores = np.concatenate([image.scores for image in found])
        hits = np.concatenate(
            [match(*image)[0] != NO_BOX for image in zip(truth, found, strict=True)]
        )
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
