"""The paper's avgD: the mean distance between two items that have a tag."""

import numpy as np

from wherefrom.kernels import Array, inlined, kernel
from wherefrom.keys import mixed
from wherefrom.papers.irisa.medoid import arc
from wherefrom.sphere import EARTH_RADIUS_KM


@inlined
def _apart(vectors: Array, one: int, other: int) -> float:
    dx = vectors[one, 0] - vectors[other, 0]
    dy = vectors[one, 1] - vectors[other, 1]
    dz = vectors[one, 2] - vectors[other, 2]
    return arc(dx * dx + dy * dy + dz * dz)


@kernel
def mean_distances_km(vectors: Array, first: Array, point: Array, seeds: Array, max_pairs: int) -> Array:
    """For each group of rows of the unit `vectors`: over all its pairs, or over `max_pairs` drawn ones.

    A group of one has a spread of 0.
    """
    means = np.empty(len(first) - 1)
    for group in range(len(means)):
        start, size = first[group], first[group + 1] - first[group]
        pairs, total = size * (size - 1) // 2, 0.0
        if pairs <= max_pairs:
            for one in range(start, start + size):
                for other in range(start, one):
                    total += _apart(vectors, point[one], point[other])
        else:
            pairs = max_pairs
            for draw in range(pairs):
                bits = mixed(seeds[group] + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15))
                # One end sweeps the group evenly, which halves the variance that outliers cause.
                one = (draw * size + np.int64(bits >> np.uint64(32)) % size) // pairs
                other = (one + 1 + np.int64(bits & np.uint64(0xFFFFFFFF)) % (size - 1)) % size
                total += _apart(vectors, point[start + one], point[start + other])
        means[group] = EARTH_RADIUS_KM * total / max(pairs, 1)
    return means
