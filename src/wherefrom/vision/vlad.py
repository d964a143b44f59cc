"""One short vector for a frame: VLAD over its SIFT descriptors, with whitening before and after."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wherefrom.kernels import Array
from wherefrom.vision.clustering import centres_of, nearest_centres, sums_by_centre

_LOCAL_DIMENSIONS = 64
_MOST_DESCRIPTORS = 100_000  # to learn the words from
_DESCRIPTORS_A_WORD = 40
_NEGLIGIBLE = 1e-5  # of the greatest variance: the vectors are single precision


class Whitening(NamedTuple):
    mean: Array
    axes: Array  # each divided by the root of its eigenvalue

    @classmethod
    def of(cls, rows: Array, dimensions: int) -> "Whitening":
        """Axes beyond those that the rows span are zero."""
        mean = rows.mean(axis=0)
        centred = rows - mean
        is_wide = len(rows) < rows.shape[1]  # then the rows' products give the same axes, and are fewer
        products = centred @ centred.T if is_wide else centred.T @ centred
        variance, vectors = np.linalg.eigh(products.astype(np.float64))
        leading = np.flatnonzero(variance > _NEGLIGIBLE * max(variance[-1], 1e-3))[::-1][:dimensions]
        variance, vectors = variance[leading], vectors[:, leading]
        axes = np.zeros((rows.shape[1], dimensions), np.float32)
        scaled = (vectors / (variance if is_wide else np.sqrt(variance))).astype(np.float32)
        axes[:, : len(leading)] = centred.T @ scaled if is_wide else scaled
        return cls(mean, axes)

    def applied(self, rows: Array) -> Array:
        """And brought to unit length."""
        return _unit((rows - self.mean) @ self.axes)


class Encoder(NamedTuple):
    local: Whitening
    words: Array
    whole: Whitening

    @classmethod
    def of(cls, frames: Sequence[Array], *, words: int, dimensions: int, seed: int) -> "Encoder":
        """From the descriptors of at least one frame, none of them empty."""
        random, each = np.random.default_rng(seed), -(-_MOST_DESCRIPTORS // len(frames))
        sample = _rooted(np.concatenate([random.permutation(frame)[:each] for frame in frames]))
        local = Whitening.of(sample, _LOCAL_DIMENSIONS)
        words = min(words, max(len(sample) // _DESCRIPTORS_A_WORD, 1))
        centroids = centres_of(local.applied(sample), words, seed=seed)
        aggregated = np.empty((len(frames), centroids.size), np.float32)
        for row, frame in enumerate(frames):
            aggregated[row] = vlad(local.applied(_rooted(frame)), centroids)
        return cls(local, centroids, Whitening.of(aggregated, dimensions))

    def encoded(self, frames: Sequence[Array]) -> Array:
        """A row for each frame's descriptors. They are done one by one, so that no row depends on another."""
        rows = [self.whole.applied(vlad(self.local.applied(_rooted(each)), self.words)) for each in frames]
        return np.array(rows, np.float32).reshape(len(frames), self.whole.axes.shape[1])


def vlad(points: Array, words: Array) -> Array:
    """The summed offsets of the points from their nearest words, with signed roots, at unit length."""
    nearest = nearest_centres(points, words)
    totals = sums_by_centre(points - words[nearest], nearest, len(words)).ravel()
    return _unit(np.sign(totals) * np.sqrt(np.abs(totals)))


def _rooted(descriptors: Array) -> Array:
    """RootSIFT."""
    return _unit(np.sqrt(descriptors, dtype=np.float32))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))
