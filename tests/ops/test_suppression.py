import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from defect_lab.ops.suppression import METHODS, Suppression


def _overlap(a, b):
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def _outputs(rng):
    corner = rng.uniform(0, 40, (3, 30, 2))
    far = corner + rng.uniform(10, 40, corner.shape)
    return np.concatenate([corner, far], 2, dtype=np.float32), rng.random(
        (3, 30, 2), np.float32
    ) ** 3


def _plain_loop(boxes, scores, settings):
    kept = []
    for label, column in enumerate(scores.T.tolist()):
        live = list(zip(column, boxes.tolist(), strict=True))
        while live := sorted(entry for entry in live if entry[0] > settings.score_floor):
            score, best = live.pop()
            kept.append((score, label, best))
            for index, (other, box) in enumerate(live):
                if (iou := _overlap(best, box)) > settings.iou:
                    decay = {"linear": 1 - iou, "gaussian": math.exp(-(iou**2) / settings.sigma)}
                    live[index] = other * decay.get(settings.method, 0), box
    return sorted(kept, reverse=True)[: settings.max_detections]


@pytest.mark.parametrize("method", METHODS)
@given(
    seed=st.integers(0, 999),
    iou=st.sampled_from([0.0, 0.3, 0.7]),
    floor=st.sampled_from([0.001, 0.25, 0.99]),
    most=st.sampled_from([5, 300]),
)
def test_a_batch_agrees_with_a_plain_loop(method, seed, iou, floor, most):
    rng, settings = np.random.default_rng(seed), Suppression(method, iou, 0.5, floor, most)
    boxes, scores = _outputs(rng)
    for found, *image in zip(settings(boxes, scores), boxes, scores, strict=True):
        expected = _plain_loop(*image, settings)
        assert found.labels.tolist() == [label for _, label, _ in expected]
        assert found.boxes.tolist() == [box for _, _, box in expected]
        np.testing.assert_allclose(found.scores, [score for score, _, _ in expected], rtol=1e-4)


@given(seed=st.integers(0, 999), floor=st.sampled_from([0.001, 0.6, 0.9999]))
def test_voting_takes_the_weighted_mean_whatever_the_floor(seed, floor):
    boxes, scores = _outputs(np.random.default_rng(seed))
    plain, voted = (Suppression(score_floor=floor, vote_iou=v)(boxes, scores) for v in (None, 0.4))
    for before, after, own_boxes, own_scores in zip(plain, voted, boxes, scores, strict=True):
        assert after.scores.tolist() == before.scores.tolist()
        for moved, box, label, score in zip(after.boxes, *before, strict=True):
            weights = [
                vote * (vote >= score / 4 and _overlap(box, other) >= 0.4)
                for other, vote in zip(own_boxes, own_scores[:, label], strict=True)
            ]
            np.testing.assert_allclose(moved, np.average(own_boxes, 0, weights), atol=1e-3)


def test_voting_leaves_a_box_without_area_in_place():
    (found,) = Suppression(vote_iou=0.5)(np.full((1, 1, 4), 7, np.float32), np.ones((1, 1, 1)))
    assert found.boxes.tolist() == [[7, 7, 7, 7]]
