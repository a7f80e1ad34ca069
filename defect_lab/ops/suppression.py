"""Hard NMS, Soft-NMS (Bodla et al., 2017) and box voting (Gidaris and Komodakis, 2015)."""

from dataclasses import dataclass

import numpy as np

from defect_lab.errors import UserError
from defect_lab.ops.boxes import Detections, Floats, iou

METHODS = ("hard", "linear", "gaussian")
CANDIDATES_PER_CLASS = 5000
_LEAST_VOTER_SHARE = 0.25


@dataclass(frozen=True)
class Suppression:
    """Per-class suppression. One box may be reported under several classes.

    A box that overlaps a better one by more than `iou` is dropped (`hard`), or has its score
    multiplied by 1 − IoU (`linear`) or by exp(−IoU² / sigma) (`gaussian`).

    With `vote_iou`, a kept box then moves to the score-weighted mean of the boxes that overlap it
    by that much. That steadies edges which the labels themselves leave vague.
    """

    method: str = "hard"
    iou: float = 0.7
    sigma: float = 0.5
    score_floor: float = 0.001
    max_detections: int = 300
    vote_iou: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UserError(f"suppression.method is {self.method!r}; use {', '.join(METHODS)}.")
        if not (0 <= self.iou <= 1 and 0 <= self.score_floor < 1):
            raise UserError("suppression.iou and suppression.score_floor must lie within 0 to 1.")
        if self.sigma <= 0 or self.max_detections < 1:
            raise UserError("suppression.sigma and suppression.max_detections must be positive.")
        if self.vote_iou is not None and not 0 < self.vote_iou <= 1:
            raise UserError("suppression.vote_iou must be null, or above 0 and at most 1.")

    def __call__(self, boxes: Floats, scores: Floats) -> list[Detections]:
        """Boxes (N, A, 4) and scores (N, A, classes) to each image's detections.

        The greedy loop is sequential within an image, so all images take their steps together.
        """
        corners, live = self._candidates(boxes, scores)
        images = np.arange(len(live))
        leaders = live.max(axis=2)
        steps = []
        for _ in range(self.max_detections):
            label = leaders.argmax(axis=1)
            rivals, rival_corners = live[images, label], corners[:, images, label]
            best = rivals.argmax(axis=1)
            box, score = rival_corners[:, images, best], rivals[images, best]
            steps.append((box.T, label, score))
            if not score.any():
                break
            rivals[images, best] = 0
            rivals *= self._decay(iou(box[..., None], rival_corners))
            rivals *= rivals > self.score_floor
            live[images, label], leaders[images, label] = rivals, rivals.max(axis=1)
        by_image = (np.stack(column, axis=1) for column in zip(*steps, strict=True))
        found = [
            Detections(box[score > 0], label[score > 0], score[score > 0])
            for box, label, score in zip(*by_image, strict=True)
        ]
        if self.vote_iou is None:
            return found
        return [_voted(*image, self.vote_iou) for image in zip(found, boxes, scores, strict=True)]

    def _candidates(self, boxes: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Each class's best boxes (4, N, classes, K) and scores (N, classes, K), 0 if too low."""
        by_class = scores.transpose(0, 2, 1)
        by_class = np.where(by_class > self.score_floor, by_class, 0)
        count = np.clip(np.count_nonzero(by_class, axis=2).max(), 1, CANDIDATES_PER_CLASS)
        # Sorted, so that ties go to the earlier box whatever else is in the batch.
        kept = np.sort(np.argpartition(-by_class, count - 1, axis=2)[..., :count], axis=2)
        corners = boxes.transpose(2, 0, 1)[:, np.arange(len(boxes))[:, None, None], kept]
        return np.ascontiguousarray(corners), np.take_along_axis(by_class, kept, axis=2)

    def _decay(self, overlap: Floats) -> Floats:
        if self.method == "hard":
            return (overlap <= self.iou).astype(np.float32)
        overlap = overlap * (overlap > self.iou)
        return 1 - overlap if self.method == "linear" else np.exp(overlap**2 / -self.sigma)


def _voted(found: Detections, boxes: Floats, scores: Floats, least_iou: float) -> Detections:
    """A voter's score counts against the kept box's, so no result depends on the score floor."""
    votes = scores.T[found.labels]
    kept, voter = np.nonzero(votes >= _LEAST_VOTER_SHARE * found.scores[:, None])
    weights = votes[kept, voter] * (iou(found.boxes.T[:, kept], boxes.T[:, voter]) >= least_iou)
    shifts = (boxes[voter] - found.boxes[kept]).T * weights
    total, *sums = (np.bincount(kept, row, len(found.scores)) for row in (weights, *shifts))
    # A box without area overlaps nothing, not even itself, and so stays where it is.
    moved = found.boxes + np.transpose(sums / np.maximum(total, 1e-12))
    return found._replace(boxes=moved.astype(np.float32))
