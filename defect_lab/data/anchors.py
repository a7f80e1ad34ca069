"""Anchor sizes fitted to a training split."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from defect_lab.ops.boxes import Floats

_RESTARTS = 10


def fit_anchors(sizes: Floats, count: int) -> Floats | None:
    """K-means++ centres of (n, 2) box sizes, smallest first; None with too few distinct sizes.

    Sizes are clustered by their logarithm, because the loss matches anchors by ratio. The anchors
    belong to the split, so the run's seed has no part in them.
    """
    points = np.log(np.maximum(sizes, 1), dtype=np.float64)
    if len(np.unique(points, axis=0)) < count:
        return None
    rng = np.random.default_rng(0)
    with warnings.catch_warnings():
        # A restart that ends with an empty cluster simply loses to the others.
        warnings.simplefilter("ignore", UserWarning)
        fits = [kmeans2(points, count, iter=30, minit="++", rng=rng)[0] for _ in range(_RESTARTS)]
    best = min(fits, key=lambda centres: np.square(vq(points, centres)[1]).sum())
    return np.exp(best[best.sum(axis=1).argsort()]).astype(np.float32)
