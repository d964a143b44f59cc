"""Whitening the tags' vectors over areas (Jégou and Chum, 2012), without ever making them dense.

With c a centred vector, U the leading axes, g their gains and r 1 or 0 as the minor axes are kept or dropped,
the whitened vector is r c + U (g - r) U'c, scaled to unit length: a sparse part and one of low rank.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array

_DENSE_UP_TO = 200  # areas
_NEGLIGIBLE = 1e-6  # as a variance or a squared length: the vectors are single precision


class Whitening(NamedTuple):
    """A tag's whitened value in an area is `scale * value + tag_factors @ area_factors`."""

    scale: Array
    tag_factors: Array
    area_factors: Array

    @classmethod
    def of(cls, vectors: sparse.csr_array, dimensions: int, *, keep_minor_axes: bool) -> "Whitening":
        tags, areas = vectors.shape
        vectors = vectors.astype(np.float64)
        mean = vectors.sum(axis=0) / max(tags, 1)
        centred_squares = vectors.power(2).sum(axis=1) - 2 * (vectors @ mean) + mean @ mean
        if not dimensions or centred_squares.sum() <= _NEGLIGIBLE * tags:
            return cls(np.ones(tags), np.empty((tags, 0), np.float32), np.empty((areas, 0), np.float32))
        variance, axes = _leading_axes(vectors, mean, dimensions)
        gain, rest = np.sqrt(variance.min() / variance), float(keep_minor_axes)
        along = vectors @ axes - mean @ axes
        squares = rest * centred_squares + along**2 @ (gain**2 - rest)
        scale = 1 / np.sqrt(np.maximum(squares, _NEGLIGIBLE))
        tag_factors = np.column_stack([along * (gain - rest), np.full(tags, -rest)]) * scale[:, None]
        return cls(
            rest * scale, tag_factors.astype(np.float32), np.column_stack([axes, mean]).astype(np.float32)
        )


def _leading_axes(vectors: sparse.csr_array, mean: Array, dimensions: int) -> tuple[Array, Array]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    tags, areas = vectors.shape
    if areas <= max(_DENSE_UP_TO, 2 * dimensions + 1):
        variance, axes = np.linalg.eigh((vectors.T @ vectors).toarray() / tags - np.outer(mean, mean))
    else:
        covariance = LinearOperator(
            (areas, areas), lambda x: vectors.T @ (vectors @ x) / tags - mean * (mean * x).sum(), dtype=float
        )
        start = np.random.default_rng(0).standard_normal(areas)
        variance, axes = eigsh(covariance, dimensions, which="LA", v0=start, tol=1e-10)
    leading = np.argsort(variance)[::-1][:dimensions]
    leading = leading[variance[leading] > _NEGLIGIBLE * variance.max()]
    return variance[leading], axes[:, leading]
