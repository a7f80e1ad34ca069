"""One-sided upper confidence bounds on rates that are counted image by image."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, gammaincinv

from defect_lab.ops.boxes import Integers

_MOST_GROWTH = 10_000


def share_bound(failures: ArrayLike, trials: Integers, confidence: float) -> NDArray[np.float64]:
    """Clopper and Pearson's bound for each total in `failures`. `trials` counts by image.

    The defects of one image tend to be missed together. So they count as one trial, weighted by
    their number (Kish's effective sample size), which is safe however closely they go together.
    """
    return _clopper_pearson(np.asarray(failures) / trials.sum(), _effective(trials), confidence)


def images_to_show(target: float, failures: int, trials: Integers, confidence: float) -> int | None:
    """How many images that fail at the same rate would bring the bound down to `target`."""
    growth = np.geomspace(1, _MOST_GROWTH, 1000)
    bounds = _clopper_pearson(failures / trials.sum(), growth * _effective(trials), confidence)
    enough = growth[bounds <= target]
    return int(np.ceil(enough[0] * np.count_nonzero(trials))) if enough.size else None


def mean_bound(counts: Integers, confidence: float) -> float:
    """Fay and Feuer's gamma bound on the mean count, which allows for counts that bunch."""
    with_one_more = np.append(counts, counts.max(initial=1))
    total, bunch = with_one_more.sum(), np.square(with_one_more).sum() / with_one_more.sum()
    return float(bunch * gammaincinv(total / bunch, confidence) / len(counts))


def _effective(trials: Integers) -> float:
    return float(trials.sum() ** 2 / np.square(trials).sum())


def _clopper_pearson(share: Any, trials: Any, confidence: float) -> NDArray[np.float64]:
    bounds = betaincinv(share * trials + 1, (1 - share) * trials, confidence)
    return np.where(share < 1, bounds, 1.0)
