"""Batches of items as compact arrays: which photo has which tag, where it was taken, and by whom."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array, offsets
from wherefrom.keys import text_keys

# From distinct tags to the form, or list of forms, that each is indexed under. Null and "" drop a tag.
Normaliser: TypeAlias = Callable[[pl.Series], pl.Series]

NO_OWNER = np.uint64(0)


@dataclass(frozen=True)
class Tagging:
    """Tags are numbered in the order of their keys, so the numbers do not depend on the batches."""

    names: pl.Series
    keys: Array  # sorted; `KeyIndex.of(keys).lookup(queries.keys)` matches the tags of two corpora
    matrix: sparse.csr_array  # boolean, photos by tags, with sorted indices


@dataclass(frozen=True)
class Corpus:
    """Training photos or queries, numbered in their input order."""

    latitude: Array  # NaN for a query
    longitude: Array
    owner: Array  # from `owner_keys`
    taggings: Mapping[str, Tagging]  # by column

    @classmethod
    def of(cls, batches: Iterable[pl.DataFrame], normalisers: Mapping[str, Normaliser]) -> Self:
        """One pass over at least one batch. `normalisers` names the columns of text or lists to index."""
        photos: list[tuple[Array, Array, Array]] = []
        parts: dict[str, list[_RawTags]] = {column: [] for column in normalisers}
        for items in batches:
            photos.append(
                (items["latitude"].to_numpy(), items["longitude"].to_numpy(), owner_keys(items["owner"]))
            )
            for column, raw in parts.items():
                raw.append(_RawTags.of(items[column]))
        latitude, longitude, owner = map(np.concatenate, zip(*photos, strict=True))
        taggings = {column: _tagging(parts.pop(column), each) for column, each in normalisers.items()}
        return cls(latitude, longitude, owner, taggings)

    @property
    def tags(self) -> Tagging:
        return self.taggings["tags"]

    def __len__(self) -> int:
        return len(self.owner)


def owner_keys(owners: pl.Series) -> Array:
    """A hash of each owner, or `NO_OWNER`."""
    return np.where(owners.is_null().to_numpy(), NO_OWNER, text_keys(owners))


def incidence(first: Array, members: Array, columns: int) -> sparse.csr_array:
    """A boolean matrix with a row for each group of members, given the groups' offsets."""
    index = np.int32 if max(len(members), columns) < 2**31 else np.int64
    arrays = np.ones(len(members), bool), members.astype(index, copy=False), first.astype(index, copy=False)
    return sparse.csr_array(arrays, shape=(len(first) - 1, columns))


@dataclass(frozen=True)
class _RawTags:
    distinct: pl.Series
    matrix: sparse.csr_array  # photos by distinct tags

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        first, flat = _flattened(cells)
        # Adding "" copies the text, or these few would keep the whole batch's text alive.
        distinct = flat.unique() + ""
        return cls(distinct, incidence(first, _numbers(flat, distinct), len(distinct)))


def _tagging(parts: list[_RawTags], normalise: Normaliser) -> Tagging:
    seen = pl.concat(part.distinct for part in parts)
    raw = seen.unique()
    first, forms = _flattened(normalise(raw))
    keys, sample, number = np.unique(text_keys(forms), return_index=True, return_inverse=True)
    forms_of_raw = incidence(first, number, len(keys))
    in_raw = np.split(_numbers(seen, raw), np.cumsum([len(part.distinct) for part in parts[:-1]], dtype=int))
    matrix = sparse.vstack(
        [part.matrix @ forms_of_raw[rows] for part, rows in zip(parts, in_raw, strict=True)], format="csr"
    )
    matrix.sort_indices()
    return Tagging(forms.gather(sample), keys, matrix)


def _flattened(cells: pl.Series) -> tuple[Array, pl.Series]:
    """Offsets for the cells, and their texts end to end without nulls and blanks."""
    if cells.dtype == pl.List:
        first = offsets(cells.list.len().fill_null(0).to_numpy())
        cells = cells.explode(empty_as_null=False, keep_nulls=False)
    else:
        first = np.arange(len(cells) + 1)
    kept = (cells != "").fill_null(False)
    return offsets(kept.to_numpy())[first], cells.filter(kept).rename("tag")


def _numbers(texts: pl.Series, distinct: pl.Series) -> Array:
    numbered = distinct.to_frame().with_row_index()
    return texts.to_frame().join(numbered, on="tag", how="left", maintain_order="left")["index"].to_numpy()
