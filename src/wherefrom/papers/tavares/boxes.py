"""The area of each tag's bounding box on the sphere."""

import numpy as np

from wherefrom.kernels import Array
from wherefrom.sphere import EARTH_RADIUS_KM


def box_areas_km2(latitude: Array, longitude: Array, first: Array) -> Array:
    """Each group's longitudes must ascend. Its box leaves out the widest gap between them."""
    starts, lasts = first[:-1], first[1:] - 1
    gap = np.diff(longitude, append=0.0)
    gap[lasts] = 360 - (longitude[lasts] - longitude[starts])
    width = np.radians(360 - np.maximum.reduceat(gap, starts))
    height = np.sin(np.radians(latitude))
    height = np.maximum.reduceat(height, starts) - np.minimum.reduceat(height, starts)
    return np.asarray(EARTH_RADIUS_KM**2 * width * height)
