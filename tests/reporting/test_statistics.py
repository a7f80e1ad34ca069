"""Simulated studies, in which the truth is known."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from defect_lab.reporting.contrasts import Row, contrasts
from defect_lab.reporting.statistics import Noise, Scores, estimate
from defect_lab.reporting.verdicts import verdict

_IMAGES, _DRAWS = 60, 100


def _study(rng, gains, seeds, seed_noise=1.0, image_noise=0.5):
    """Rows that are equally good can still suit different test images, in every seed alike."""
    rows, spread = len(gains), np.sqrt(_IMAGES)
    by_image = rng.normal(0, image_noise * spread, (rows, 1, _IMAGES))
    by_image = by_image + rng.normal(0, 0.5 * spread, (rows, seeds, _IMAGES))
    by_image += rng.normal(0, np.reshape(seed_noise, (-1, 1, 1)), (rows, seeds, 1))
    by_image += rng.normal(0, 2, (seeds, 1)) + np.reshape(gains, (-1, 1, 1))
    weights = rng.dirichlet(np.ones(_IMAGES), _DRAWS).T
    return Scores(by_image.mean(axis=2), by_image @ weights, range(rows), _IMAGES)


def _against_the_first(scores):
    unit = np.eye(len(scores.observed))
    return [estimate(scores, row - unit[0], len(unit) - 1) for row in unit[1:]]


@pytest.mark.parametrize(
    ("rows", "seeds", "seed_noise", "image_noise"),
    [(2, 2, 1, 0.5), (8, 3, 1, 0.5), (4, 3, (1, 1, 1, 3), 0.5), (4, 10, 0.2, 1)],
)
def test_equal_rows_are_rarely_called_different(rows, seeds, seed_noise, image_noise):
    rng, studies = np.random.default_rng(0), 600
    false = sum(
        any(e.verdict != "within noise" for e in _against_the_first(scores))
        for scores in (
            _study(rng, [0] * rows, seeds, seed_noise, image_noise) for _ in range(studies)
        )
    )
    print(f"false verdicts in {false / studies:.1%} of studies")
    assert false / studies <= 0.05


@pytest.mark.parametrize("gain", [2.0, 3.0])
def test_a_planted_gain_is_found_as_often_as_the_seed_estimate_says(gain):
    rng, studies = np.random.default_rng(1), 300
    seeds = Noise(2 * (1 + 0.5**2), 2 * 0.3**2, 3, 3, 1 / (1 / _IMAGES + 1 / _DRAWS)).seeds_to_find(
        gain
    )
    planted = (_study(rng, [0, gain, 0, 0], seeds, image_noise=0.3) for _ in range(studies))
    share = sum(_against_the_first(scores)[0].verdict == "better" for scores in planted) / studies
    print(f"found in {share:.0%} of studies with {seeds} seeds")
    assert 0.72 < share < 0.9


def _plain(observed, trainings=None):
    observed = np.array(observed, float)
    return Scores(
        observed, np.zeros((*observed.shape, 9)), trainings or range(len(observed)), _IMAGES
    )


def test_without_image_noise_two_rows_get_the_paired_t_interval():
    first, second = [70, 72, 71, 69, np.nan], [71, 75, 72, 71, 99]
    (result,) = _against_the_first(_plain([first, second]))
    expected = stats.ttest_rel(second[:4], first[:4]).confidence_interval()
    assert (result.seeds, result.interval) == (4, pytest.approx(tuple(expected)))


def test_rows_of_one_training_are_not_drowned_in_the_noise_of_others():
    scores = _plain([[70, 75, 66], [70.5, 75.52, 66.49], [74, 68, 71]], ["a", "a", "b"])
    assert [e.verdict for e in _against_the_first(scores)] == ["better", "within noise"]


def test_verdicts_in_words():
    rng = np.random.default_rng(0)
    assert verdict(*_against_the_first(_plain([[70], [90]]))) == "no verdict from one seed"
    assert verdict(*_against_the_first(_plain([[70, np.nan], [np.nan, 90]]))) == "not compared"
    assert "seeds would settle it" in verdict(*_against_the_first(_plain([[70, 71], [71, 73]])))
    assert "too small" in verdict(*_against_the_first(_study(rng, [0, 0], 5, image_noise=5)))


def test_effects_and_interactions_of_a_factorial_study():
    cells = list(product((0, 1), repeat=3))
    rows = {str(on): Row("m", frozenset(np.compress(on, list("abc")))) for on in cells}
    scores = {str((a, b, c)): 70 + 2 * a - c + 3 * a * b for a, b, c in cells}
    effects = {
        contrast.title: sum(weight * scores[row] for row, weight in contrast.weights.items())
        for contrast in contrasts(rows, "(0, 0, 0)", {name: name for name in "abc"})
        if contrast.kind == "effect"
    }
    expected = {"a": 3.5, "b": 1.5, "c": -1, "a × b": 3, "a × c": 0, "b × c": 0, "a × b × c": 0}
    assert effects == expected


def test_a_cumulative_study_is_also_compared_step_by_step():
    rows = {names: Row("m", frozenset(names)) for names in ("", "a", "ab")}
    found = contrasts(rows, "", {"a": "A", "b": "B"})
    assert [(c.title, c.weights) for c in found if c.kind != "reference"] == [
        ("Adding A", {"a": 1, "": -1}),
        ("Adding B", {"ab": 1, "a": -1}),
    ]
