"""k-means, by Lloyd's algorithm."""

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array

_ROUNDS = 10
_SCORES_AT_ONCE = 1 << 18  # so that they stay in the processor's cache
_LEAST_ROWS_AT_ONCE = 512  # fewer would slow the matrix product


def centres_of(points: Array, count: int, *, seed: int = 0, spherical: bool = False) -> Array:
    """`count` centres for at least as many points. Spherical ones have unit length."""
    random, points = np.random.default_rng(seed), np.ascontiguousarray(points, np.float32)
    centres = points[random.choice(len(points), count, replace=False)]
    for _ in range(_ROUNDS):
        nearest = nearest_centres(points, centres)
        sizes = np.bincount(nearest, minlength=count)
        centres = sums_by_centre(points, nearest, count) / np.maximum(sizes, 1, dtype=np.float32)[:, None]
        centres[sizes == 0] = points[random.choice(len(points), (sizes == 0).sum(), replace=False)]
        if spherical:
            centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
    return centres


def nearest_centres(points: Array, centres: Array) -> Array:
    """The number of each point's."""
    nearest, halves = np.empty(len(points), np.int64), (centres * centres).sum(axis=1) / 2
    step = max(_SCORES_AT_ONCE // len(centres), _LEAST_ROWS_AT_ONCE)
    for start in range(0, len(points), step):
        scores = points[start : start + step] @ centres.T
        scores -= halves
        nearest[start : start + step] = scores.argmax(axis=1)
    return nearest


def sums_by_centre(points: Array, nearest: Array, count: int) -> Array:
    entries = np.ones(len(points), np.float32), nearest, np.arange(len(points) + 1)
    return np.asarray(sparse.csc_array(entries, shape=(count, len(points))) @ points)
