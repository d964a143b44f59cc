"""Where each owner usually is, and where their contacts are."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.kernels import Array, offsets
from wherefrom.keys import KeyIndex
from wherefrom.papers.corpus import NO_OWNER
from wherefrom.papers.irisa.medoid import NOWHERE, medoids
from wherefrom.papers.irisa.points import Points


class OwnerPoints(NamedTuple):
    owners: KeyIndex
    point: Array

    def lookup(self, owner: Array) -> Array:
        """Each owner's point, or `NOWHERE`."""
        return np.append(self.point, NOWHERE)[self.owners.lookup(owner)]


class People(NamedTuple):
    usual: OwnerPoints
    by_contacts: OwnerPoints


def usual_points(owner: Array, points: Points) -> OwnerPoints:
    """Each owner's most frequent point, or the medoid of those that tie."""
    commonest = (
        pl.DataFrame({"owner": owner, "point": points.of_item})
        .filter(pl.col("owner") != NO_OWNER)
        .group_by("owner", "point")
        .len()
        .filter(pl.col("len") == pl.col("len").max().over("owner"))
    )
    return _medoid_by_owner(commonest, points)


def contact_points(owner: Array, contact: Array, usual: OwnerPoints, points: Points) -> OwnerPoints:
    """The medoid of the usual points of each owner's contacts."""
    pairs = pl.DataFrame({"owner": owner, "point": usual.lookup(contact)})
    return _medoid_by_owner(pairs.filter(pl.col("point") != NOWHERE), points)


def _medoid_by_owner(pairs: pl.DataFrame, points: Points) -> OwnerPoints:
    pairs = pairs.sort("owner", "point")
    owners, counts = np.unique(pairs["owner"].to_numpy(), return_counts=True)
    return OwnerPoints(
        KeyIndex.of(owners), medoids(points.vectors, offsets(counts), pairs["point"].to_numpy())
    )
