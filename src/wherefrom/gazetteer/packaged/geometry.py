"""Neighbours, centres and sizes of places held in tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.spatial import cKDTree

from wherefrom.kernels import Array
from wherefrom.sphere import points_km, positions

_AXES = ("x", "y", "z")
_SMALLEST_AREA_KM = 10.0


def nearest(
    queries: pl.DataFrame, references: pl.DataFrame, *, same: Sequence[str | pl.Expr], within_km: float
) -> pl.DataFrame:
    """For each query, the nearest reference row that agrees with it on `same`, or a row of nulls."""
    group = pl.struct(*same).hash().alias("group")
    groups = pl.concat([queries.select(group), references.select(group)])["group"].rank("dense").to_numpy()
    points = np.vstack([_points(queries), _points(references)])
    # A fourth axis holds the groups too far apart to meet, so that one tree serves them all.
    points = np.column_stack([points, groups * (2.0 * within_km)])
    tree = cKDTree(points[queries.height :], balanced_tree=False, compact_nodes=False)
    _, rows = tree.query(points[: queries.height], distance_upper_bound=within_km, workers=-1)
    return pl.concat([references, references.clear(1)])[pl.Series(rows)]


def town_extent_km(population: pl.Expr) -> pl.Expr:
    """About 1 km for a village, 4 km for 100,000 people and 25 km for ten million."""
    return (0.04 * population.pow(0.4)).clip(lower_bound=1.0)


def footprints(towns: pl.DataFrame, by: str) -> pl.DataFrame:
    """The centre, radius and population of each group of towns, with the group as `key`."""
    # The root keeps one metropolis from pulling the centre all the way to itself.
    weight = (pl.col("population") + 500).sqrt()
    offsets = [pl.col(axis) - (pl.col(axis) * weight).sum() / weight.sum() for axis in _AXES]
    reach_km = (offsets[0] ** 2 + offsets[1] ** 2 + offsets[2] ** 2).sqrt() + town_extent_km(
        pl.col("population")
    )
    members = towns.select("latitude", "longitude", "population", key=by).drop_nulls("key")
    groups = (
        members.hstack(pl.DataFrame(_points(members), schema=_AXES, orient="row"))
        .group_by("key", maintain_order=True)
        .agg(
            (pl.col(*_AXES) * weight).sum(),
            pl.col("population").sum(),
            extent_km=reach_km.quantile(0.9, "higher").clip(lower_bound=_SMALLEST_AREA_KM).round(1),
        )
    )
    latitude, longitude = positions(groups.select(_AXES).to_numpy())
    return groups.drop(_AXES).with_columns(latitude=latitude.round(4), longitude=longitude.round(4))


def _points(places: pl.DataFrame) -> Array:
    return points_km(places["latitude"].to_numpy(), places["longitude"].to_numpy()).astype(np.float64)
