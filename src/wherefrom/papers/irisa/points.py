"""The distinct positions of the training items. Every answer is one of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.kernels import Array, frozen
from wherefrom.sphere import unit_vectors

_STEPS = 10**7  # to a degree: about a centimetre


@dataclass(frozen=True)
class Points:
    """Numbered from south to north, so that nothing depends on the order of the items."""

    latitude: Array
    longitude: Array
    vectors: Array
    of_item: Array

    @classmethod
    def of(cls, latitude: Array, longitude: Array) -> Self:
        north = np.rint((latitude + 90) * _STEPS).astype(np.int64)
        east = np.rint((longitude + 180) * _STEPS).astype(np.int64) % (360 * _STEPS)
        east[np.abs(latitude) == 90] = 180 * _STEPS  # a pole is one point
        distinct, of_item = np.unique(north * (360 * _STEPS) + east, return_inverse=True)
        north, east = np.divmod(distinct, 360 * _STEPS)
        latitude, longitude = north / _STEPS - 90, east / _STEPS - 180
        return cls(latitude, longitude, frozen(unit_vectors(latitude, longitude)), of_item.astype(np.int32))

    def __len__(self) -> int:
        return len(self.vectors)
