"""Finds copies of one picture: re-encoded, resized, flipped or turned by quarters."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

_THUMBNAIL = 64
_FREQUENCIES = np.arange(1, 17)
_LEAST_CORRELATION = 0.97
_SEARCH_FREQUENCIES = 6
_SEARCH_RADIUS = 0.15
_NEIGHBOURS = 8


def signature(values: NDArray[np.uint8 | np.uint16]) -> bytes:
    """The picture's texture as a unit vector of cosine coefficients; empty for a featureless one.

    Whatever is constant along rows or columns is left out, and coarse shading is weighted down:
    all frames of one line camera share those.
    """
    scale = 257 if values.dtype == np.uint8 else 1
    grey = values if values.shape[2] == 1 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)
    wide = grey.astype(np.uint16) * np.uint16(scale)
    thumbnail = cv2.resize(wide, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    spectrum = cv2.dct(thumbnail.astype(np.float32))[np.ix_(_FREQUENCIES, _FREQUENCIES)]
    spectrum = spectrum * np.hypot(_FREQUENCIES, _FREQUENCIES[:, None])
    length = np.linalg.norm(spectrum)
    return (spectrum / length).astype(np.float16).tobytes() if length > _THUMBNAIL else b""


def similar_pairs(signatures: Sequence[bytes]) -> list[tuple[int, int]]:
    """Index pairs of signatures that show one picture. None of them may be empty."""
    from scipy.spatial import KDTree

    if len(signatures) < 2:
        return []
    side = len(_FREQUENCIES)
    spectra = np.frombuffer(b"".join(signatures), np.float16).reshape(-1, side, side)
    # A flip changes only the signs of coefficients, and a quarter turn also transposes them.
    strength = np.abs(spectra[:, :_SEARCH_FREQUENCIES, :_SEARCH_FREQUENCIES], dtype=np.float32)
    keys = (strength + strength.swapaxes(1, 2))[:, *np.triu_indices(_SEARCH_FREQUENCIES)]
    keys /= np.maximum(np.linalg.norm(keys, axis=1, keepdims=True), 1e-9)
    _, near = KDTree(keys).query(keys, _NEIGHBOURS, eps=1, distance_upper_bound=_SEARCH_RADIUS)
    first, column = np.nonzero((near < len(keys)) & (near != np.arange(len(keys))[:, None]))
    second = near[first, column]

    a, b = spectra[first].astype(np.float32), spectra[second].astype(np.float32)
    signs = np.stack([np.ones(side), (-1.0) ** _FREQUENCIES]).astype(np.float32)
    correlations = signs @ np.stack([a * b, a * b.swapaxes(1, 2)], axis=1) @ signs.T
    alike = correlations.max(axis=(1, 2, 3)) > _LEAST_CORRELATION
    return list(zip(first[alike].tolist(), second[alike].tolist(), strict=True))
