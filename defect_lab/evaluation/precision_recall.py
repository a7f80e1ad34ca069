"""Precision and recall at IoU 0.5, as functions of the score threshold."""

from collections.abc import Sequence

import numpy as np

from defect_lab.evaluation.matching import match_all
from defect_lab.ops.boxes import Detections, Floats, Objects


class PrecisionRecall:
    """Means over the classes that have labelled boxes. A class without detections scores zero."""

    def __init__(self, truth: Sequence[Objects], found: Sequence[Detections]) -> None:
        self._matched = match_all(truth, found)
        self._hit_scores = np.unique(self._matched.scores[self._matched.hits[0]])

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
        wanted = self._matched.wanted.sum(axis=0)
        counts = [self._matched.at_least(int(n), thresholds) for n in np.flatnonzero(wanted)]
        kept, hits = np.stack(counts, axis=1)
        return hits / np.maximum(kept, 1), hits / wanted[wanted > 0, None]
