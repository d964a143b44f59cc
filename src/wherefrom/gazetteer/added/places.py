"""The merged index's places, written a batch at a time."""

from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.added.homes import Homes
from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.labels import append_labels
from wherefrom.gazetteer.name_index import spots_of
from wherefrom.kernels import Array
from wherefrom.sphere import points_km
from wherefrom.storage.arrays import append_arrays, write_arrays


class MergedPlaces:
    """Lengthens a copy of the packaged places, and holds only what ranking their names will need."""

    def __init__(self, folder: Path, packaged: Gazetteer, most_added: int) -> None:
        self._folder, self.homes, places = folder, Homes(packaged), packaged.tables.places
        self.count = len(places.kind)
        self.fame = np.pad(places.fame, (0, most_added))
        self.spot = np.pad(spots_of(places.latitude, places.longitude), (0, most_added))
        ids = packaged.labels["place_id"].gather(np.arange(self.count)).str.extract(r"^geonames:(\d+)$")
        self._ids, self._numbers = np.zeros(1, np.int32), np.full(1, -1, np.int32)  # sorted by id
        self.remember(ids.drop_nulls().cast(pl.Int32).to_numpy(), ids.is_not_null().arg_true().to_numpy())

    def numbers_of(self, geonames_id: Array) -> Array:
        """-1 for an id not yet seen."""
        at = np.searchsorted(self._ids, geonames_id, side="right") - 1
        return np.where(self._ids[at] == geonames_id, self._numbers[at], -1)

    def remember(self, geonames_id: Array, number: Array) -> None:
        order = np.argsort(geonames_id)
        at = np.searchsorted(self._ids, geonames_id[order])
        self._ids = np.insert(self._ids, at, geonames_id[order])
        self._numbers = np.insert(self._numbers, at, number[order])

    def append(self, rows: pl.DataFrame) -> Array:
        """Write housed rows that have a fame, and return their numbers."""
        number = np.arange(self.count, self.count + rows.height)
        latitude, longitude = rows["latitude"].to_numpy(), rows["longitude"].to_numpy()
        copied = ("kind", "latitude", "longitude", "extent_km", "population", "parents", "languages")
        arrays = {name: rows[name].to_numpy() for name in copied}
        arrays |= {"point": points_km(latitude, longitude), "members": np.zeros(rows.height)}
        append_arrays(self._folder / "tables" / "places", arrays)
        append_labels(self._folder / "labels", rows)
        self.fame[number], self.spot[number] = rows["fame"].to_numpy(), spots_of(latitude, longitude)
        self.count += rows.height
        return number

    def finish(self) -> None:
        """Fame goes last, because a user's own place raises that of its packaged twin."""
        write_arrays(self._folder / "tables" / "places", {"fame": self.fame[: self.count]})
