import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from defect_lab.ops.suppression import METHODS, Suppression


def _overlap(a, b):
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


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
    corner = rng.uniform(0, 40, (3, 30, 2))
    boxes = np.concatenate(
        [corner, corner + rng.uniform(10, 40, corner.shape)], 2, dtype=np.float32
    )
    scores = rng.random((3, 30, 2), np.float32) ** 3
    for found, *image in zip(settings(boxes, scores), boxes, scores, strict=True):
        expected = _plain_loop(*image, settings)
        assert found.labels.tolist() == [label for _, label, _ in expected]
        assert found.boxes.tolist() == [box for _, _, box in expected]
        np.testing.assert_allclose(found.scores, [score for score, _, _ in expected], rtol=1e-4)
