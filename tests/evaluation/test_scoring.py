import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from defect_lab.evaluation.matching import confusion
from defect_lab.evaluation.ranking import Ranking
from defect_lab.evaluation.scoring import score
from defect_lab.ops.boxes import Detections, Objects

_CLASSES = ("a", "b", "c", "never labelled")


def _scene(rng, guesses):
    corner = rng.uniform(0, 150, (rng.integers(1, 6), 2))
    boxes = np.hstack([corner, corner + rng.uniform(20, 50, corner.shape)]).astype(np.float32)
    labels, source = rng.integers(3, size=len(boxes)), rng.integers(len(boxes), size=guesses)
    found = Detections(
        boxes[source] + rng.uniform(-9, 9, (guesses, 4)).astype(np.float32),
        np.where(rng.random(guesses) < 0.8, labels[source], rng.integers(4, size=guesses)),
        -np.sort(-rng.random(guesses, np.float32)),
    )
    kept = 0 if rng.random() < 0.1 else len(boxes)
    return Objects(boxes[:kept], labels[:kept]), found


def _pycocotools(truth, found):
    def entries(images):
        return [
            {"image_id": number, "category_id": int(label), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            | {"area": 1, "iscrowd": 0, "score": float(rest[0]) if rest else 1}
            for number, image in enumerate(images)
            for box, label, *rest in zip(*image, strict=True)
            for x1, y1, x2, y2 in [box.tolist()]
        ]

    labels = COCO()
    labels.dataset = {
        "info": {},
        "images": [{"id": number} for number in range(len(truth))],
        "categories": [{"id": number} for number in range(len(_CLASSES))],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries(truth), 1)],
    }
    labels.createIndex()
    evaluator = COCOeval(labels, labels.loadRes(entries(found)), "bbox")
    evaluator.params.maxDets = [300]
    evaluator.evaluate()
    evaluator.accumulate()
    precision = np.ma.masked_less(evaluator.eval["precision"][..., 0, 0], 0)
    return precision[0].mean(), precision.mean()


@given(seed=st.integers(0, 999), most=st.sampled_from([4, 20, 300]))
def test_map_agrees_with_pycocotools(seed, most):
    rng = np.random.default_rng(seed)
    truth, found = zip(*(_scene(rng, rng.integers(most)) for _ in range(10)), strict=True)
    metrics = score(truth, found, _CLASSES)
    assert (metrics.map50, metrics.map50_95) == pytest.approx(_pycocotools(truth, found), abs=1e-6)
    assert "never labelled" not in metrics.ap50


def test_precision_and_recall_at_the_best_f1_and_at_a_given_threshold():
    a, b, nowhere = [0, 0, 10, 10], [20, 20, 30, 30], [50, 50, 60, 60]
    truth = [Objects(np.float32([a, b]), np.zeros(2, int))]
    found = [
        Detections(np.float32([a, a, b, nowhere]), np.zeros(4, int), np.float32([8, 6, 4, 2]) / 8)
    ]
    chosen, given_one = score(truth, found, ["x"]), score(truth, found, ["x"], threshold=0.9)
    assert (chosen.threshold, chosen.precision, chosen.recall) == pytest.approx((0.5, 2 / 3, 1))
    assert (given_one.precision, given_one.recall) == (1, 0.5)


def test_no_detections_score_zero():
    nothing = Detections(np.zeros((0, 4), np.float32), np.zeros(0, int), np.zeros(0, np.float32))
    metrics = score([Objects(np.float32([[0, 0, 9, 9]]), np.zeros(1, int))], [nothing], ["x"])
    assert (metrics.map50, metrics.precision, metrics.recall) == (0, 0, 0)


@given(seed=st.integers(0, 999))
def test_weighted_images_score_like_repeated_ones(seed):
    rng = np.random.default_rng(seed)
    truth, found = zip(*(_scene(rng, rng.integers(30)) for _ in range(10)), strict=True)
    weights = rng.integers(1, 4, 10)
    ranking, repeated = Ranking(truth, found), np.arange(10).repeat(weights)
    (by_threshold,) = ranking.reweighted(weights[:, None].astype(float)).T
    expected = score([truth[n] for n in repeated], [found[n] for n in repeated], _CLASSES)
    assert (by_threshold[0], by_threshold.mean()) == pytest.approx(
        (expected.map50, expected.map50_95)
    )
    assert ranking.precisions().mean() == pytest.approx(score(truth, found, _CLASSES).map50)


def test_yolov9s_integration_rewards_recall_that_was_never_reached():
    boxes = np.float32([[0, 0, 10, 10], [20, 20, 30, 30]])
    truth, found = (
        Objects(boxes, np.zeros(2, int)),
        Detections(boxes[:1], np.zeros(1, int), np.ones(1)),
    )
    assert Ranking([truth], [found]).yolo_average_precision() == pytest.approx(0.75)
    assert score([truth], [found], ["x"]).map50 == pytest.approx(51 / 101)


def test_confusion():
    boxes = np.float32([[0, 0, 10, 10], [20, 20, 30, 30], [50, 50, 60, 60]])
    found = Detections(boxes[[0, 2]], np.array([1, 0]), np.float32([0.9, 0.8]))
    counts = confusion(Objects(boxes[:2], np.array([0, 1])), found, 2)
    assert counts.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
