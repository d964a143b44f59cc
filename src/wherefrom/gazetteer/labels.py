"""What places are called in results. Polars would read a whole file of them, so they are mapped bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.gazetteer.kinds import Kind
from wherefrom.kernels import Array, frozen, kernel, offsets
from wherefrom.keys import keys_between
from wherefrom.storage.arrays import append_arrays, append_offsets
from wherefrom.storage.records import read_record

_END = "\0"
_NAME, _TOWN, _REGION, _COUNTRY = map(pl.col, ("name", "town", "place_region", "place_country"))
_COLUMNS = {
    "estimated_place": pl.concat_str(
        _NAME,
        pl.when((_TOWN != _NAME) & _TOWN.ne_missing(_COUNTRY)).then(_TOWN),
        pl.when(_TOWN.is_null() & (_REGION != _NAME) & (_REGION != _COUNTRY)).then(_REGION),
        pl.when(_COUNTRY != _NAME).then(_COUNTRY),
        separator=", ",
        ignore_nulls=True,
    ),
    "place_id": pl.col("id"),
    "place_town": pl.when(pl.col("kind") == Kind.TOWN).then(_NAME).otherwise(_TOWN),
    "place_region": _REGION,
    "place_country": _COUNTRY,
}


class Texts(NamedTuple):
    """A text for each place. An empty one is null."""

    utf8: Array
    first: Array  # offsets

    @classmethod
    def of(cls, texts: pl.Series) -> "Texts":
        texts = texts.cast(pl.String).fill_null("").str.replace_all(_END, "", literal=True)
        utf8 = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
        return cls(utf8, frozen(offsets(texts.str.len_bytes().to_numpy())))

    def strings(self, place: Array) -> Array:
        """As objects: None for -1."""
        joined = _joined(self.utf8, self.first, np.array(place, np.int64)).tobytes().decode()
        texts = np.array(joined.split(_END)[:-1], object)
        texts[texts == ""] = None
        return texts

    def gather(self, place: Array, name: str = "") -> pl.Series:
        return pl.Series(name, self.strings(place).tolist(), pl.String)

    def starts_with(self, place: Array, prefix: str) -> Array:
        start, matches = self.first[place], np.ones(len(place), bool)
        for at, byte in enumerate(prefix.encode()):
            matches &= self.utf8.take(start + at, mode="clip") == byte
            if not matches.any():
                break
        return matches

    def is_in(self, wanted: Sequence[str]) -> pl.Series:
        return pl.Series(np.isin(keys_between(*self), keys_between(*Texts.of(pl.Series(wanted)))))


@dataclass(frozen=True)
class Labels:
    columns: dict[str, Texts]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls({column: read_record(folder / column, Texts) for column in _COLUMNS})

    def __getitem__(self, column: str) -> Texts:
        return self.columns[column]

    def rows(self, place: Array) -> pl.DataFrame:
        return pl.DataFrame([texts.gather(place, column) for column, texts in self.columns.items()])


def append_labels(folder: Path, places: pl.DataFrame) -> None:
    """`places` has id, name, kind, town, place_region and place_country."""
    for column in places.select(**_COLUMNS):
        texts = Texts.of(column)
        append_arrays(folder / column.name, {"utf8": texts.utf8})
        append_offsets(folder / column.name, "first", texts.first)


@kernel
def _joined(utf8: Array, first: Array, place: Array) -> Array:
    """The places' texts, each followed by a zero."""
    size = len(place)
    for one in place:
        size += first[one + 1] - first[one] if one >= 0 else 0
    joined, written = np.zeros(size, np.uint8), 0
    for one in place:
        for at in range(first[one], first[one + 1] if one >= 0 else 0):
            joined[written] = utf8[at]
            written += 1
        written += 1
    return joined
