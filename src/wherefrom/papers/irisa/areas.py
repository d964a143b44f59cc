"""Dividing the training points into areas."""

import numpy as np

from wherefrom.kernels import Array
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.settings import WeightedSettings


def areas_of(points: Points, chosen: Array, settings: WeightedSettings) -> Array:
    """The area of each chosen point, numbered from 0 without gaps."""
    area = grid_squares(points.latitude[chosen], points.longitude[chosen], settings.grid_degrees)
    if settings.areas == "kmeans" and len(chosen):
        return kmeans(points.vectors[chosen], area, settings.kmeans_rounds)
    return area


def grid_squares(latitude: Array, longitude: Array, degrees: float) -> Array:
    # The nudge puts 0.3 on the line that it names, though 0.3 / 0.1 is just under 3.
    row, column = (np.floor(axis / degrees + 1e-9).astype(np.int64) for axis in (latitude, longitude))
    return _renumbered(row * 2**32 + column)


def kmeans(vectors: Array, cluster: Array, rounds: int) -> Array:
    """Lloyd's algorithm on the sphere, from the given clusters. A tree finds the nearest centres."""
    from scipy.spatial import KDTree

    for _ in range(rounds):
        centres = np.stack([np.bincount(cluster, axis) for axis in vectors.T], axis=1)
        centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        before, cluster = cluster, _renumbered(KDTree(centres).query(vectors)[1])
        if np.array_equal(before, cluster):
            break
    return cluster


def _renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
