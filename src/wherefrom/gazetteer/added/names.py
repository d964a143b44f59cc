"""The merged index's names: sorted into ranges of keys on disk, then ranked a range at a time."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.added.places import MergedPlaces
from wherefrom.gazetteer.kinds import Role
from wherefrom.gazetteer.name_index import best_spellings, ranked_names
from wherefrom.gazetteer.tables import Tables
from wherefrom.kernels import Array, groups_of
from wherefrom.keys import KeyIndex
from wherefrom.storage.arrays import append_arrays, append_offsets, read_arrays, write_arrays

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


def harmless(spelled: pl.DataFrame, fame: Array, is_town: Array, packaged: Tables) -> pl.DataFrame:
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


class MergedNames:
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
