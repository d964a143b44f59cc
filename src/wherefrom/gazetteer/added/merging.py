"""Builds one index from the packaged one and the added gazetteers, in bounded memory."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.added import features, shelf
from wherefrom.gazetteer.added.names import MergedNames, harmless
from wherefrom.gazetteer.added.places import MergedPlaces
from wherefrom.gazetteer.added.rows import Part
from wherefrom.gazetteer.added.twins import twins_of
from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.kinds import Kind, Role
from wherefrom.gazetteer.name_index import spellings
from wherefrom.gazetteer.packaged.spelling import name_table, with_variants
from wherefrom.gazetteer.packaged.towns import CODE_OR_TRANSLITERATION
from wherefrom.progress import progress
from wherefrom.storage.folders import MANIFEST_NAME

_SLACK_KM = 3.0  # between two sources' positions for one place. A user's own position is taken as meant.
_IS_WRITTEN = ~pl.col("name").str.contains(CODE_OR_TRANSLITERATION)


def build_merged_index(folder: Path, packaged: Path, added: Sequence[str]) -> None:
    files, sizes = {name: shelf.files_of(name) for name in added}, list(map(shelf.described, added))
    shutil.copytree(
        packaged, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("names", MANIFEST_NAME)
    )
    places = sum(size.places for size in sizes)
    merger = _Merger(folder, Gazetteer.read(packaged), places, places + sum(s.alternate_names for s in sizes))
    steps = merger.names.ranges + sum(len(part) for parts in files.values() for part in parts.values())
    adders: dict[Part, Callable[[pl.DataFrame], None]]
    adders = {"geonames": merger.add_geonames, "alternates": merger.add_alternates}
    with progress("Indexing the added gazetteers (once)", steps, announce=True) as advance:
        for name in added:
            rows_before = 0
            for rows in map(_read, files[name]["own"]):
                number = pl.int_range(1, pl.len() + 1) + rows_before
                merger.add_own(rows.with_columns(id=pl.format("own:{}.{}", pl.lit(name), number)))
                rows_before += rows.height
                advance(1)
        # Alternate names go last, so that they find the places of every dump.
        for part, add in adders.items():
            for file in (file for name in added for file in files[name][part]):
                add(_read(file))
                advance(1)
        merger.places.finish()
        merger.names.finish(merger.places, advance)


def _read(file: Path) -> pl.DataFrame:
    return pl.read_parquet(file, glob=False)


class _Merger:
    def __init__(self, folder: Path, packaged: Gazetteer, places: int, names: int) -> None:
        self._packaged = packaged.tables
        self.places = MergedPlaces(folder, packaged, places)
        self.names = MergedNames(folder, packaged.tables, names)

    def add_own(self, rows: pl.DataFrame) -> None:
        rows, known = features.own_traits(rows), self._packaged.names
        spelled = self._spelled(rows, _alternates_of(rows, Role.FAMILIAR))
        row, name = spelled["row"].to_numpy(), known.keys.lookup(spelled["key"].to_numpy())
        rival_fame = np.zeros(rows.height)
        np.maximum.at(rival_fame, row, np.where(name >= 0, known.fame[name], 0))
        rows = rows.with_columns(rival_fame=rival_fame).with_columns(fame=features.own_fame())
        place = twins_of(rows, spelled, self._packaged, 0.0)
        is_new = place < 0
        place[is_new] = self.places.append(self.places.homes.housed(rows.filter(is_new)))
        # A twin that already leads its namesakes needs no help, and would drown the places named with it.
        leads = np.ones(rows.height, np.bool_)
        np.logical_and.at(leads, row, (name < 0) | (known.place[known.first[name.clip(0)]] == place[row]))
        np.maximum.at(self.places.fame, place[~leads], rows["fame"].to_numpy()[~leads])
        self.names.add(spelled.with_columns(place=place[row]))

    def add_geonames(self, rows: pl.DataFrame) -> None:
        rows = features.geonames_traits(rows.unique("geonames_id", keep="first", maintain_order=True))
        spelled = self._spelled(rows, _alternates_of(rows, Role.ALTERNATE).filter(_IS_WRITTEN))
        ids, row = rows["geonames_id"].to_numpy(), spelled["row"].to_numpy()
        seen = self.places.numbers_of(ids)
        place = np.where(seen >= 0, seen, twins_of(rows, spelled, self._packaged, _SLACK_KM))
        is_new = place < 0
        housed = self.places.homes.housed(rows.filter(is_new))
        place[is_new] = self.places.append(housed.with_columns(fame=features.geonames_fame()))
        self.places.remember(ids[seen < 0], place[seen < 0])
        role = spelled["role"].to_numpy()
        spelled = spelled.with_columns(place=place[row], role=np.where(is_new[row], role, Role.ALTERNATE))
        is_town = rows["kind"].to_numpy() == Kind.TOWN
        self.names.add(harmless(spelled, self.places.fame[place[row]], is_town[row], self._packaged))

    def add_alternates(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(key=self.places.numbers_of(rows["geonames_id"].to_numpy()))
        names = name_table(rows.filter(pl.col("key") >= 0, _IS_WRITTEN), "name", Role.ALTERNATE)
        spelled = spellings(with_variants(names).rename({"key": "place"}), self._packaged.lexicon)
        spelled = spelled.with_columns(starts_alike=pl.lit(False))  # the first name is not at hand
        fame = self.places.fame[spelled["place"].to_numpy()]
        self.names.add(harmless(spelled, fame, np.zeros(len(fame), np.bool_), self._packaged))

    def _spelled(self, rows: pl.DataFrame, alternates: pl.DataFrame) -> pl.DataFrame:
        names = pl.concat([name_table(rows.with_row_index("key"), "name", Role.PRIMARY), alternates])
        spelled = spellings(with_variants(names).rename({"key": "row"}), self._packaged.lexicon)
        return spelled.with_columns(starts_alike=pl.col("opening") == pl.col("opening").first().over("row"))


def _alternates_of(rows: pl.DataFrame, role: Role) -> pl.DataFrame:
    return name_table(
        rows.select("alternates").with_row_index("key").explode("alternates"), "alternates", role
    )
