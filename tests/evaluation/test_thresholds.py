import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from defect_lab.evaluation.bounds import mean_bound, share_bound
from defect_lab.evaluation.operating_point import Goal
from defect_lab.evaluation.thresholds import choose_operating_point
from defect_lab.ops.boxes import Detections, Objects
from defect_lab.reporting.operating_point import point_sentences, point_table


def _image(defect_scores, alarm_scores=()):
    """A defect with a score of zero is never found."""
    count, scores = len(defect_scores), np.array([*defect_scores, *alarm_scores], np.float32)
    boxes = np.float32([0, 0, 9, 9]) + 20 * np.arange(len(scores), dtype=np.float32)[:, None]
    labels, order = np.zeros(len(scores), np.int64), np.argsort(-scores)[: np.count_nonzero(scores)]
    found = Detections(boxes[order], labels[order], scores[order])
    return Objects(boxes[:count], labels[:count]), found


def _point(val, test=None, classes=("pit",), **goal):
    parts = (tuple(zip(*part, strict=True)) for part in (val, test or val))
    return choose_operating_point(*parts, classes, Goal(**goal), 0.001)


def _uniform_scores(rng, images, together):
    """Each score is uniform, so a threshold's true miss rate is the threshold itself."""
    return [
        stats.norm.cdf(together**0.5 * rng.normal() + (1 - together) ** 0.5 * rng.normal(size=n))
        for n in rng.geometric(0.45, images)
    ]


@given(st.integers(1, 300), st.floats(0, 1))
def test_one_defect_per_image_gives_the_exact_binomial_bound(trials, share):
    failures = round(share * trials)
    exact = stats.binomtest(failures, trials, alternative="less").proportion_ci(0.95).high
    assert share_bound(failures, np.ones(trials, int), 0.95) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("together", [0, 0.5, 1])
@pytest.mark.parametrize(("images", "rate"), [(30, 0.1), (60, 0.3), (300, 0.02), (300, 0.1)])
def test_the_bound_on_misses_holds_when_an_images_defects_fail_together(together, images, rate):
    rng, broken, studies = np.random.default_rng(0), 0, 2000
    for _ in range(studies):
        counts = rng.geometric(0.45, images)
        noise = rng.normal(size=images).repeat(counts), rng.normal(size=counts.sum())
        missed = together**0.5 * noise[0] + (1 - together) ** 0.5 * noise[1] < stats.norm.ppf(rate)
        broken += share_bound(missed.sum(), counts, 0.95) < rate
    print(f"broken in {broken / studies:.1%}")
    assert broken / studies <= 0.05


def test_a_threshold_that_is_said_to_keep_the_target_does():
    rng, thresholds = np.random.default_rng(1), []
    for _ in range(150):
        val = [_image(scores) for scores in _uniform_scores(rng, 80, together=0.9)]
        (point,) = _point(val, val[:1], max_miss_rate=0.2).classes.values()
        assert point.outcome == "shown"
        thresholds.append(point.threshold)
    assert np.mean(np.array(thresholds) > 0.2) <= 0.05
    assert np.median(thresholds) > 0.08


@pytest.mark.parametrize("bunch", [1, 4])
def test_the_bound_on_false_alarms_holds_when_they_bunch(bunch):
    rng = np.random.default_rng(0)
    studies = rng.negative_binomial(0.3 / (bunch - 0.99), 1 / (bunch + 0.01), (2000, 200))
    assert np.mean([mean_bound(counts, 0.95) < 0.3 for counts in studies]) <= 0.05


def test_validation_chooses_and_test_counts():
    val = [_image([0.9, 0.7], [0.3]), _image([0.6, 0.1], [0.2, 0.4, 0.15])]
    test = [_image([0.8, 0.45, 0], [0.55]), _image([], [0.6, 0.7]), _image([], [0.1])]
    point = _point(val, test)
    assert point.thresholds == {"pit": pytest.approx(0.5)}
    rates = point.test.missed, point.test.false_alarms, point.test.false_rejects
    assert [(rate.count, rate.among) for rate in rates] == [(2, 3), (3, 3), (1, 2)]
    assert point_table(point)[0][-1] == "False rejects"


@pytest.mark.parametrize(
    ("val", "words"),
    [
        ([_image([0.5])] * 59, "shows that the target holds"),
        ([_image([0.5])] * 58, "too few to show the target"),
        ([_image([0.5])] * 20, "about 59 images"),
        ([_image([0.5] * 9 + [0])] * 200, "cannot be reached"),
        ([_image([0], [0.5])], "no threshold finds any"),
    ],
)
def test_the_outcome_is_said_plainly(val, words):
    text = " ".join(point_sentences(_point(val, classes=("pit", "rare"), max_miss_rate=0.05)))
    assert words in text
    assert "rare: validation has no such defect" in text
    assert "false rejects are unknown" in text
