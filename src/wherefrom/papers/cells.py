"""Cells of about equal size all over the globe: rings of latitude, each cut into squares."""

from typing import NamedTuple

import numpy as np

from wherefrom.kernels import Array, frozen
from wherefrom.sphere import unit_vectors


class Cells(NamedTuple):
    """The cells that hold a photo, numbered from the busiest, so that the lowest number wins a tie."""

    of_photo: Array
    total: Array  # the sum of each cell's unit vectors

    @classmethod
    def of(cls, latitude: Array, longitude: Array, side_degrees: float) -> "Cells":
        rings = max(round(180 / side_degrees), 1)
        ring = np.minimum((latitude + 90) / 180 * rings, rings - 1).astype(np.int64)
        squares = np.ceil(2 * rings * np.sin((ring + 0.5) / rings * np.pi))
        square = ((longitude + 180) % 360 / 360 * squares).astype(np.int64)
        _, found, photos = np.unique(ring << 32 | square, return_inverse=True, return_counts=True)
        cell = np.argsort(np.argsort(-photos, kind="stable")).astype(np.int32)[found]
        total = np.stack([np.bincount(cell, axis) for axis in unit_vectors(latitude, longitude).T], axis=1)
        return cls(cell, frozen(total))
