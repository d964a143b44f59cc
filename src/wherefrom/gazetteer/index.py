"""The gazetteer as `locate` uses it: arrays mapped from a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from wherefrom.gazetteer.labels import Labels
from wherefrom.gazetteer.nearby import nearest_towns
from wherefrom.gazetteer.tables import PARENTS, Tables
from wherefrom.kernels import Array
from wherefrom.storage.records import read_record
from wherefrom.text.words import name_words

# An answer less sure than this is named after the region, or the country, and not the nearest town.
_NAMED_BY_WIDER_THAN_KM = {"region": 100.0, "country": 700.0}


@dataclass(frozen=True)
class Gazetteer:
    tables: Tables
    labels: Labels

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(read_record(folder / "tables", Tables), Labels.read(folder / "labels"))

    def place_at(self, latitude: Array, longitude: Array, radius_km: Array) -> Array:
        """The place to name for each circle, or -1."""
        town = place = nearest_towns(self.tables.towns, latitude, longitude)
        for parent, wider_than in _NAMED_BY_WIDER_THAN_KM.items():
            area = self.tables.places.parents[town, PARENTS.index(parent)]
            place = np.where((radius_km > wider_than) & (town >= 0) & (area >= 0), area, place)
        return place

    def bearers(self, text: str) -> Array:
        """The places whose name is the whole text, likeliest first."""
        names = self.tables.names
        name = names.keys.lookup(name_words(pl.Series([text])).row_keys)[0]
        return names.place[names.first[name] : names.first[name + 1]] if name >= 0 else names.place[:0]

    def is_own(self, place: Array) -> Array:
        """Whether each is from a table of the user's own places."""
        return self.labels["place_id"].starts_with(place, "own:")

    def labels_of(self, place: Array) -> pl.DataFrame:
        """Nulls for -1."""
        return self.labels.rows(place)

    def describe(self, latitude: Array, longitude: Array, radius_km: Array) -> pl.DataFrame:
        known = ~np.isnan(latitude)
        place = np.full(len(known), -1)
        place[known] = self.place_at(latitude[known], longitude[known], radius_km[known])
        return self.labels_of(place)
