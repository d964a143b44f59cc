"""Builds one index from the packaged one and the added gazetteers."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, groups_of
from wherefrom.gazetteer.build.names import best_spellings, name_table, ranked_names, spellings, with_variants
from wherefrom.gazetteer.build.towns import CODE_OR_TRANSLITERATION
from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.schema import Kind, Role, Tables
from wherefrom.gazetteer.user import store
from wherefrom.gazetteer.user.places import (
    MergedPlaces,
    duplicates_of,
    geonames_fame,
    geonames_traits,
    own_fame,
    own_traits,
)
from wherefrom.gazetteer.user.store import Part
from wherefrom.progress import progress
from wherefrom.storage.arrays import append_arrays, append_offsets, read_arrays, write_arrays
from wherefrom.storage.manifest import MANIFEST_NAME

_ENTRIES_AT_ONCE = 500_000
_ENTRY = {
    "key": pl.UInt64(),
    "place": pl.Int32(),
    "role": pl.UInt8(),
    "words": pl.UInt8(),
    "rarest_word": pl.Float32(),
    "starts_alike": pl.Boolean(),
}
_ORDINARY_WORD, _ORDINARY_PHRASE = 3.3, 4.5  # Zipf frequencies: "umbrella", and "blue sky" by its rarer word
_NOTABLE_PLACE, _FAMOUS_NAME = 0.5, 1.5  # in fame

_SLACK_KM = 3.0  # between two sources' positions for one place. A user's own position is taken as meant.
_IS_WRITTEN = ~pl.col("name").str.contains(CODE_OR_TRANSLITERATION)


def build_merged_index(folder: Path, packaged: Path, added: Sequence[str]) -> None:
    files, sizes = {name: store.files_of(name) for name in added}, list(map(store.described, added))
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
    """Takes the added rows a batch at a time, and gives each a new place or a packaged one."""

    def __init__(self, folder: Path, packaged: Gazetteer, places: int, names: int) -> None:
        self._packaged = packaged.tables
        self.places = MergedPlaces(folder, packaged, places)
        self.names = _MergedNames(folder, packaged.tables, names)

    def add_own(self, rows: pl.DataFrame) -> None:
        rows, known = own_traits(rows), self._packaged.names
        spelled = self._spelled(rows, _alternates_of(rows, Role.FAMILIAR))
        row, name = spelled["row"].to_numpy(), known.keys.lookup(spelled["key"].to_numpy())
        rival_fame = np.zeros(rows.height)
        np.maximum.at(rival_fame, row, np.where(name >= 0, known.fame[name], 0))
        rows = rows.with_columns(rival_fame=rival_fame).with_columns(fame=own_fame())
        place = duplicates_of(rows, spelled, self._packaged, 0.0)
        is_new = place < 0
        place[is_new] = self.places.append(self.places.parent_areas.added_to(rows.filter(is_new)))
        # A duplicate that is already first for its names keeps its fame: more would drown other places.
        leads = np.ones(rows.height, np.bool_)
        np.logical_and.at(leads, row, (name < 0) | (known.place[known.first[name.clip(0)]] == place[row]))
        np.maximum.at(self.places.fame, place[~leads], rows["fame"].to_numpy()[~leads])
        self.names.add(spelled.with_columns(place=place[row]))

    def add_geonames(self, rows: pl.DataFrame) -> None:
        rows = geonames_traits(rows.unique("geonames_id", keep="first", maintain_order=True))
        spelled = self._spelled(rows, _alternates_of(rows, Role.ALTERNATE).filter(_IS_WRITTEN))
        ids, row = rows["geonames_id"].to_numpy(), spelled["row"].to_numpy()
        seen = self.places.numbers_of(ids)
        place = np.where(seen >= 0, seen, duplicates_of(rows, spelled, self._packaged, _SLACK_KM))
        is_new = place < 0
        new = self.places.parent_areas.added_to(rows.filter(is_new))
        place[is_new] = self.places.append(new.with_columns(fame=geonames_fame()))
        self.places.remember(ids[seen < 0], place[seen < 0])
        role = spelled["role"].to_numpy()
        spelled = spelled.with_columns(place=place[row], role=np.where(is_new[row], role, Role.ALTERNATE))
        is_town = rows["kind"].to_numpy() == Kind.TOWN
        self.names.add(_without_clashes(spelled, self.places.fame[place[row]], is_town[row], self._packaged))

    def add_alternates(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(key=self.places.numbers_of(rows["geonames_id"].to_numpy()))
        names = name_table(rows.filter(pl.col("key") >= 0, _IS_WRITTEN), "name", Role.ALTERNATE)
        spelled = spellings(with_variants(names).rename({"key": "place"}), self._packaged.lexicon)
        spelled = spelled.with_columns(starts_alike=pl.lit(False))  # the first name is not at hand
        fame = self.places.fame[spelled["place"].to_numpy()]
        self.names.add(_without_clashes(spelled, fame, np.zeros(len(fame), np.bool_), self._packaged))

    def _spelled(self, rows: pl.DataFrame, alternates: pl.DataFrame) -> pl.DataFrame:
        names = pl.concat([name_table(rows.with_row_index("key"), "name", Role.PRIMARY), alternates])
        spelled = spellings(with_variants(names).rename({"key": "row"}), self._packaged.lexicon)
        return spelled.with_columns(starts_alike=pl.col("opening") == pl.col("opening").first().over("row"))


def _alternates_of(rows: pl.DataFrame, role: Role) -> pl.DataFrame:
    return name_table(
        rows.select("alternates").with_row_index("key").explode("alternates"), "alternates", role
    )


def _without_clashes(spelled: pl.DataFrame, fame: Array, is_town: Array, packaged: Tables) -> pl.DataFrame:
    """GeoNames' names, less those that would spoil an ordinary word or a famous name. Arrays are by name."""
    names, lexicon, key = packaged.names, packaged.lexicon, spelled["key"].to_numpy()
    name, words, rarest = (
        names.keys.lookup(key),
        spelled["words"].to_numpy(),
        spelled["rarest_word"].to_numpy(),
    )
    is_word = (words == 1) & (lexicon.typical[lexicon.keys.lookup(key)].clip(rarest) >= _ORDINARY_WORD)
    is_taken = is_word | (rarest >= _ORDINARY_PHRASE) | ((name >= 0) & (names.fame[name] >= _FAMOUS_NAME))
    # One more Springfield does no harm, and is wanted when its state is named.
    has_claim = (spelled["role"].to_numpy() == Role.PRIMARY) & (
        (fame >= _NOTABLE_PLACE) | is_town & (name >= 0)
    )
    # Or a hamlet called Pa Ris would change how every Paris is read.
    return spelled.with_columns(
        words=np.where(name >= 0, names.words[name], words),
        rarest_word=np.where(name >= 0, names.rarest_word[name], rarest),
    ).filter(has_claim | ~is_taken)


class _MergedNames:
    """Keeps added names on disk by range of key, and ranks one range at a time."""

    def __init__(self, folder: Path, packaged: Tables, most_added: int) -> None:
        self._folder, self._waiting, self._packaged = (
            folder / "tables" / "names",
            folder / "waiting",
            packaged,
        )
        self.ranges = (len(packaged.names.place) + most_added) // _ENTRIES_AT_ONCE + 1
        self._packaged_bounds = np.searchsorted(
            self._range_of(packaged.names.keys.keys), np.arange(self.ranges + 1)
        )

    def _range_of(self, key: Array) -> Array:
        return np.asarray((key >> np.uint64(32)) * np.uint64(self.ranges) >> np.uint64(32))

    def add(self, spelled: pl.DataFrame) -> None:
        entries = spelled.select(pl.col(column).cast(dtype) for column, dtype in _ENTRY.items())
        entries = entries.with_columns(range=self._range_of(entries["key"].to_numpy()))
        for (number,), part in entries.partition_by("range", as_dict=True, include_key=False).items():
            append_arrays(self._waiting, {str(number): part.to_numpy(structured=True)})

    def finish(self, places: MergedPlaces, advance: Callable[[int], None]) -> None:
        parents = self._packaged.places.parents
        for number in range(self.ranges):
            entries = self._entries(number)
            place = entries["place"].to_numpy()
            # An added town is too obscure to have given its name to an area.
            areas = np.where((place < len(parents))[:, None], parents.take(place, axis=0, mode="clip"), -1)
            arrays = ranked_names(entries, places.fame[place], places.spot[place], areas)._asdict()
            append_arrays(self._folder / "keys", {"keys": arrays.pop("keys").keys})
            append_offsets(self._folder, "first", arrays.pop("first"))
            append_arrays(self._folder, arrays)
            advance(1)
        directory = KeyIndex.of(read_arrays(self._folder / "keys")["keys"]).directory
        write_arrays(self._folder / "keys", {"directory": directory})
        shutil.rmtree(self._waiting, ignore_errors=True)

    def _entries(self, number: int) -> pl.DataFrame:
        names, (start, end) = self._packaged.names, self._packaged_bounds[number : number + 2]
        name, entry = start + groups_of(names.first[start : end + 1]), slice(*names.first[[start, end]])
        by_name = {"key": names.keys.keys, "words": names.words, "rarest_word": names.rarest_word}
        columns = {
            column: by_name[column][name] if column in by_name else getattr(names, column)[entry]
            for column in _ENTRY
        }
        packaged, waiting = pl.DataFrame(columns), self._waiting / f"{number}.npy"
        if not waiting.exists():
            return packaged
        added = best_spellings(pl.DataFrame(np.load(waiting))).select(list(_ENTRY))
        # A packaged entry keeps its role, unless the user calls the place by that name.
        is_own = pl.col("role") == Role.FAMILIAR
        entries = pl.concat([added.filter(is_own), packaged, added.filter(~is_own)])
        return entries.unique(["key", "place"], keep="first")
