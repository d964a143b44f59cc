"""Items as compact arrays: their tags and cells, and the tags that a model knows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.core.hashing import KeyIndex, mixed, text_keys
from wherefrom.core.kernels import Array, frozen, groups_of, in_threads, offsets, spans
from wherefrom.core.sphere import positions, unit_vectors
from wherefrom.papers.base import Answers, named_tags

# From distinct tags to the form, or list of forms, that each is indexed under. Null and "" drop a tag.
Normaliser: TypeAlias = Callable[[pl.Series], pl.Series]

NO_OWNER = np.uint64(0)

RUN_PAIRS = 500_000

_END = "\0"

_BATCH_ROWS = 1024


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


@dataclass(frozen=True)
class Postings:
    first: Array  # offsets; every tag has a photo
    photo: Array

    @classmethod
    def of(cls, photos_by_tags: sparse.csr_array) -> Self:
        columns = photos_by_tags.tocsc()
        return cls(columns.indptr.astype(np.int64), columns.indices)

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def tag(self) -> Array:
        return groups_of(self.first)

    @property
    def counts(self) -> Array:
        return np.diff(self.first)

    def where(self, kept: Array) -> Self:
        return type(self)(offsets(kept)[self.first], self.photo[kept])

    def sample(self, most: int, lots: Array) -> Self:
        """Each tag's photos with the lowest lots, in that order. `lots` is a permutation of the photos."""
        shuffled = self.photo[np.argsort(self.tag << 32 | lots[self.photo])]
        turn = np.arange(len(shuffled)) - self.first[self.tag]
        return type(self)(self.first, shuffled).where(turn < most)

    def in_runs(self, work: Callable[[Self], tuple[Array, ...]]) -> list[Array]:
        """The arrays that `work` gives for each run of tags, end to end."""
        starts = np.searchsorted(self.first, np.arange(RUN_PAIRS, len(self.photo), RUN_PAIRS))
        bounds = [0, *np.unique(starts[starts < len(self)]), len(self)]
        firsts = (self.first[start : end + 1] for start, end in pairwise(bounds))
        runs = (type(self)(first - first[0], self.photo[first[0] : first[-1]]) for first in firsts)
        return [frozen(np.concatenate(parts)) for parts in zip(*in_threads(work, runs), strict=True)]


def sums(values: Array, first: Array) -> Array:
    """The total of each group, along the first axis. An empty group gives zero."""
    filled = first[1:] > first[:-1]
    totals = np.zeros((len(filled), *values.shape[1:]), values.dtype)
    totals[filled] = np.add.reduceat(values, first[:-1][filled])
    return totals


class Vocabulary(NamedTuple):
    lookup: KeyIndex
    text: Array  # every name in UTF-8, each closed by `_END`
    first: Array

    @classmethod
    def of(cls, keys: Array, names: pl.Series) -> "Vocabulary":
        """Names beyond the keys are for tags that no query spells out."""
        closed = names.str.replace_all(_END, " ", literal=True) + _END
        text = np.frombuffer(closed.str.join("").item().encode(), np.uint8)
        return cls(KeyIndex.of(keys), text, offsets(closed.str.len_bytes().to_numpy()))

    @classmethod
    def unmatched(cls, names: pl.Series) -> "Vocabulary":
        """Names that are only ever looked up by number."""
        return cls.of(np.empty(0, np.uint64), names)

    @property
    def size(self) -> int:
        return len(self.first) - 1

    def match(self, queries: Tagging) -> sparse.csr_array:
        """Queries by known tags."""
        number = self.lookup.lookup(queries.keys)[queries.matrix.indices]
        known = number >= 0
        return incidence(offsets(known)[queries.matrix.indptr], number[known], self.size)

    def names(self, numbers: Array) -> pl.Series:
        tags, which = np.unique(numbers, return_inverse=True)
        text = self.text[spans(self.first[tags], self.first[tags + 1] - self.first[tags])]
        return pl.Series(text.tobytes().decode().split(_END)).gather(which)

    def evidence(self, matches: sparse.csr_array, support: Array) -> pl.Series:
        """For each row, the tags with the most support, given for each match. Null if none has any."""
        used = support > 0
        names = self.names(matches.indices[used])
        return named_tags(matches.shape[0], groups_of(matches.indptr)[used], names, support[used])


def tag_set_keys(matches: sparse.csr_array) -> Array:
    """A hash of each row's set of tags."""
    return sums(mixed(matches.indices.astype(np.uint64) + np.uint64(1)), matches.indptr)


def lower_cased_corpus(batches: Iterable[pl.DataFrame]) -> Corpus:
    return Corpus.of(batches, {"tags": lambda tags: tags.str.to_lowercase()})


def answer_by_vote(
    queries: pl.DataFrame, vocabulary: Vocabulary, vote: Callable[[Array, Array], tuple[Array, Array]]
) -> Answers:
    """`vote` takes offsets and tags, and gives a vector for each row and each tag's support for it."""
    matches = vocabulary.match(lower_cased_corpus([queries]).tags)
    # People tag whole albums alike, so each set is placed once.
    _, sample, which = np.unique(tag_set_keys(matches), return_index=True, return_inverse=True)
    matches = matches[sample]
    batches = (matches[start : start + _BATCH_ROWS] for start in range(0, len(sample), _BATCH_ROWS))
    votes = in_threads(
        lambda rows: vote(rows.indptr.astype(np.int64), rows.indices.astype(np.int64)), batches
    )
    vectors, support = map(np.concatenate, zip(*votes, strict=True))
    evidence = vocabulary.evidence(matches, support).gather(which)
    return Answers(
        *positions(vectors[which]),
        pl.Series(["tags", "prior"]).gather(evidence.is_null().cast(pl.UInt32)),
        evidence.fill_null("a guess: where most training photos were taken"),
    )


class Cells(NamedTuple):
    """The cells that hold a photo, numbered from the busiest, so that the lowest number wins a tie."""

    of_photo: Array
    total: Array  # the sum of each cell's unit vectors

    @classmethod
    def of(cls, latitude: Array, longitude: Array, side_degrees: float) -> "Cells":
        rings = max(round(180 / side_degrees), 1)
        ring = np.minimum((latitude + 90) / 180 * rings, rings - 1).astype(np.int64)
        squares = np.ceil(2 * rings * np.sin((ring + 0.5) / rings * np.pi))
        square = ((longitude + 180) % 360 / 360 * squares).astype(np.int64)
        _, found, photos = np.unique(ring << 32 | square, return_inverse=True, return_counts=True)
        cell = np.argsort(np.argsort(-photos, kind="stable")).astype(np.int32)[found]
        total = np.stack([np.bincount(cell, axis) for axis in unit_vectors(latitude, longitude).T], axis=1)
        return cls(cell, frozen(total))
