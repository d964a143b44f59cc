"""The gazetteer as `locate` uses it: built once, kept in the cache, and mapped."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.nearby import nearest_towns
from wherefrom.gazetteer.photo_density import PHOTO_DENSITY_FILE
from wherefrom.gazetteer.tables import PARENTS, Tables
from wherefrom.kernels import Array
from wherefrom.progress import progress
from wherefrom.storage.cache import cached_folder
from wherefrom.storage.records import read_record

# An answer less sure than this is named after the region, or the country, and not the nearest town.
_NAMED_BY_WIDER_THAN_KM = {"region": 100.0, "country": 700.0}


@dataclass(frozen=True)
class Gazetteer:
    tables: Tables
    labels: pl.DataFrame  # a row a place, and a last one of nulls

    def place_at(self, latitude: Array, longitude: Array, radius_km: Array) -> Array:
        """The place to name for each circle, or -1."""
        town = place = nearest_towns(self.tables.towns, latitude, longitude)
        for parent, wider_than in _NAMED_BY_WIDER_THAN_KM.items():
            area = self.tables.places.parents[town, PARENTS.index(parent)]
            place = np.where((radius_km > wider_than) & (town >= 0) & (area >= 0), area, place)
        return place

    def labels_of(self, place: Array) -> pl.DataFrame:
        """Nulls for -1."""
        return self.labels[place % self.labels.height]

    def describe(self, latitude: Array, longitude: Array, radius_km: Array) -> pl.DataFrame:
        known = ~np.isnan(latitude)
        place = np.full(len(known), -1)
        place[known] = self.place_at(latitude[known], longitude[known], radius_km[known])
        return self.labels_of(place)


@functools.cache
def load() -> Gazetteer:
    folder = cached_folder(f"gazetteer-{_recipe()}", _build)
    return Gazetteer(read_record(folder / "tables", Tables), pl.read_ipc(folder / "labels.arrow"))


def _build(folder: Path) -> None:
    from wherefrom.gazetteer.indexing import STEPS, build_index

    with progress("Indexing the gazetteer (once)", STEPS, announce=True) as advance:
        build_index(folder, advance)


def _recipe() -> str:
    """Changes with the code and data that the index is made from."""
    room = Path(__file__).parent
    digest = hashlib.sha256(PHOTO_DENSITY_FILE.read_bytes())
    for file in sorted([*room.rglob("*.py"), *room.glob("landmarks/*.txt"), *room.parent.glob("text/*.py")]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
