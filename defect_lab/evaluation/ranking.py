"""Detections matched and ranked once, for what needs AP many times or in another form.

The mAP in tables comes from `average_precision`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from defect_lab.evaluation.matching import COCO_IOUS, match_all
from defect_lab.ops.boxes import Detections, Doubles, Integers, Objects

RECALLS = np.linspace(0, 1, 101)


class _RankedClass(NamedTuple):
    wanted: Integers
    """Labelled boxes, by image."""
    images: Integers
    """Each detection's image, best first."""
    hits: NDArray[np.bool_]
    """(IoU thresholds, detections)"""


class Ranking:
    """Every result is a mean over the classes that have labelled boxes."""

    def __init__(self, truth: Sequence[Objects], found: Sequence[Detections]) -> None:
        self.images = len(truth)
        wanted, images, labels, scores, hits = match_all(truth, found, least_ious=COCO_IOUS)
        self._classes = []
        for label in np.flatnonzero(wanted.any(axis=0)):
            own = np.flatnonzero(labels == label)
            own = own[np.argsort(-scores[own], kind="stable")]
            self._classes.append(_RankedClass(wanted[:, label], images[own], hits[:, own]))

    def reweighted(self, weights: Doubles) -> Doubles:
        """COCO's AP as (IoU thresholds, draws), where images count by (images, draws) weights."""
        by_class = [list(_reweighted(ranked, weights)) for ranked in self._classes]
        return np.mean(by_class, axis=0)

    def precisions(self) -> Doubles:
        """The best precision at each of `RECALLS` or beyond, at IoU 0.5."""
        curves = (_curve(ranked, 0) for ranked in self._classes)
        return np.mean([np.append(p, 0)[np.searchsorted(r, RECALLS)] for r, p in curves], axis=0)

    def yolo_average_precision(self) -> Doubles:
        """By IoU threshold, as YOLOv9 integrates: with a straight line on to recall 1.

        That line earns area for recall that was never reached.
        """

        def area(ranked: _RankedClass, level: int) -> float:
            recall, precision = _curve(ranked, level)
            if not ranked.hits[level].any():
                return 0.0
            return float(
                np.trapezoid(np.interp(RECALLS, [0, *recall, 1], [1, *precision, 0]), RECALLS)
            )

        levels = range(len(COCO_IOUS))
        return np.mean([[area(ranked, n) for n in levels] for ranked in self._classes], axis=0)


def _envelope(precision: Doubles) -> Doubles:
    return np.maximum.accumulate(precision[::-1])[::-1]


def _curve(ranked: _RankedClass, level: int) -> tuple[Doubles, Doubles]:
    found = ranked.hits[level].cumsum()
    return found / ranked.wanted.sum(), _envelope(found / np.arange(1, len(found) + 1))


def _reweighted(ranked: _RankedClass, weights: Doubles) -> Iterator[Doubles]:
    """AP changes only at hits, so the many misses between two hits are summed in one product."""
    places = np.flatnonzero(ranked.hits.any(axis=0))
    stretch = np.searchsorted(places, np.arange(len(ranked.images)))
    shape = len(places) + 1, len(weights)
    counts = csr_array((np.ones(len(stretch)), (stretch, ranked.images)), shape)
    seen, wanted = (counts @ weights).cumsum(axis=0)[:-1], ranked.wanted @ weights
    for is_hit in ranked.hits[:, places]:
        found = weights[ranked.images[places[is_hit]]].cumsum(axis=0)
        recalls_reached = np.searchsorted(RECALLS, found / wanted, side="right")
        gained = np.diff(recalls_reached, axis=0, prepend=0)
        yield (_envelope(found / seen[is_hit]) * gained).sum(axis=0) / len(RECALLS)
