"""Whether a difference between rows is more than noise. `docs/statistics.md` gives the method."""

import bisect
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from defect_lab.ops.boxes import Doubles

ALPHA = 0.05
POWER = 0.8
MOST_SEEDS = 200

Verdict = Literal["better", "worse", "within noise", "no verdict"]


class Scores(NamedTuple):
    """One metric, by row and seed. A missing run is NaN."""

    observed: Doubles
    resampled: Doubles
    """(rows, seeds, draws), with the same draws of test images for all runs."""
    trainings: Sequence[Hashable]
    """By row. Equal for rows that score the same weights."""
    images: int


@dataclass(frozen=True)
class Noise:
    seed_variance: float
    """Of one seed's difference."""
    image_variance: float
    """What the choice of test images adds to all seeds alike. No count of seeds removes it."""
    degrees_per_seed: int
    comparisons: int
    image_degrees: float

    def half_width(self, seeds: int) -> float:
        """Banerjee's interval, which keeps its level whichever of the two variances dominates."""
        tail = ALPHA / 2 / self.comparisons
        t, u = stats.t.isf(tail, [self.degrees_per_seed * (seeds - 1), self.image_degrees])
        return math.sqrt(t**2 * self.seed_variance / seeds + u**2 * self.image_variance)

    def is_beyond_the_test_set(self, difference: float) -> bool:
        margin = stats.t.isf(ALPHA / 2 / self.comparisons, self.image_degrees) + stats.norm.ppf(
            POWER
        )
        return bool(abs(difference) < margin * math.sqrt(self.image_variance))

    def seeds_to_find(self, difference: float, least: int = 2) -> int | None:
        """How many seeds would find a true `difference` with `POWER`, if `MOST_SEEDS` would."""

        def is_enough(seeds: int) -> bool:
            error = math.sqrt(self.seed_variance / seeds + self.image_variance)
            return bool(abs(difference) > self.half_width(seeds) + stats.norm.ppf(POWER) * error)

        counts = range(least, MOST_SEEDS + 1)
        place = bisect.bisect_left(counts, True, key=is_enough)
        return counts[place] if place < len(counts) else None


@dataclass(frozen=True)
class Estimate:
    difference: float
    seeds: int
    noise: Noise | None
    """None with a single seed."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        half_width = self.noise.half_width(self.seeds) if self.noise else math.nan
        return self.difference - half_width, self.difference + half_width

    @property
    def verdict(self) -> Verdict:
        if self.noise is None:
            return "no verdict"
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "within noise"

    @cached_property
    def seeds_needed(self) -> int | None:
        if self.noise is None or self.verdict != "within noise":
            return None
        return self.noise.seeds_to_find(self.difference, self.seeds + 1)


def estimate(scores: Scores, weights: Doubles, comparisons: int) -> Estimate | None:
    """The sum of rows by `weights`, paired over the seeds that all of those rows have."""
    rows = np.flatnonzero(weights)
    paired = ~np.isnan(scores.observed[rows]).any(axis=0)
    differences = weights[rows] @ scores.observed[rows][:, paired]
    if len(differences) < 2:
        return Estimate(float(differences[0]), 1, None) if len(differences) else None

    # What two seeds' differences have in common under resampling is due to the images.
    covariance = np.cov(np.tensordot(weights[rows], scores.resampled[rows][:, paired], 1))
    shared = covariance[~np.eye(len(differences), dtype=bool)].mean()
    pooled, degrees = _pooled(scores.observed[:, paired], scores.trainings, weights)
    # Two or three seeds tell little of their own spread. A noisier row still counts.
    seed_variance = max(pooled, float(differences.var(ddof=1)))
    # The bootstrap understates a small test set's variance, and only estimates it.
    spare, draws = max(scores.images - 1, 1), scores.resampled.shape[2]
    image_variance = max(float(shared), 0) * (spare + 2) / spare
    noise = Noise(seed_variance, image_variance, degrees, comparisons, 1 / (1 / spare + 1 / draws))
    return Estimate(float(differences.mean()), len(differences), noise)


def _pooled(
    observed: Doubles, trainings: Sequence[Hashable], weights: Doubles
) -> tuple[float, int]:
    """The variance by the rows-by-seeds residuals, and its degrees of freedom per seed."""
    rows_of: dict[Hashable, list[int]] = {}
    for row in np.flatnonzero(~np.isnan(observed).any(axis=1)).tolist():
        rows_of.setdefault(trainings[row], []).append(row)
    gain = sum(weights[rows].sum() ** 2 for rows in rows_of.values())
    if gain < 1e-12:
        # The trainings cancel, as between hard NMS and Soft-NMS, so their noise says nothing.
        return 0.0, 1
    block = observed[[rows[0] for rows in rows_of.values()]]
    residuals = block - block.mean(axis=0) - block.mean(axis=1, keepdims=True) + block.mean()
    degrees = len(block) - 1
    return float(gain * np.square(residuals).sum() / (degrees * (block.shape[1] - 1))), degrees
