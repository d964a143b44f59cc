"""Photos that lie far from the rest of a tag's photos."""

import numpy as np
import polars as pl

from wherefrom.kernels import Array
from wherefrom.sphere import EARTH_RADIUS_KM

# Photos placed in bulk share one position, which makes the median distance zero.
_ALWAYS_NEAR_KM = 1.0


def inliers(vectors: Array, tag: Array, factor: float) -> Array:
    """Whether each point is within `factor` median distances of its tag's median. At least half are."""
    points = pl.DataFrame(dict(zip("xyz", vectors.T, strict=True)) | {"tag": tag}).set_sorted("tag")
    offset = points.select(pl.col("x", "y", "z") - pl.col("x", "y", "z").median().over("tag")).to_numpy()
    km = np.linalg.norm(offset, axis=1) * EARTH_RADIUS_KM
    usual = points.select("tag", km=km).select(pl.col("km").median().over("tag")).to_series().to_numpy()
    return np.asarray(km <= np.maximum(factor * usual, _ALWAYS_NEAR_KM))
