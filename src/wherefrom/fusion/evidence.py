"""What a source of evidence is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np
import polars as pl

from wherefrom.fusion.network import Features, Network
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area
from wherefrom.grid import cells_of
from wherefrom.kernels import Array, inlined, kernel
from wherefrom.sphere import positions, squared_km
from wherefrom.text.compounds import Parts, parts_of
from wherefrom.text.terms import Terms, terms_of
from wherefrom.text.words import CAPITAL, NUMBER, Words, item_words


@dataclass(frozen=True)
class Query:
    """A batch of items to place."""

    items: pl.DataFrame
    gazetteer: Gazetteer
    words: Words
    known: Array  # each word's place in the lexicon
    area: Area | None  # that answers are limited to
    parts: Parts  # of the words that may be several run together
    _terms: list[Terms] = field(default_factory=list)  # cached_property would lock all threads together

    @classmethod
    def of(cls, items: pl.DataFrame, gazetteer: Gazetteer, area: Area | None = None) -> Self:
        words = item_words(items)
        lexicon = gazetteer.tables.lexicon
        known = lexicon.keys.lookup(words.keys)
        # Capitals let in the endings that other languages put on names, as in Kölner.
        usual = np.where(words.shape == CAPITAL, lexicon.english[known], lexicon.highest[known]) >= 2.5
        unusual = ~usual & (words.shape < NUMBER)
        return cls(items, gazetteer, words, known, area, parts_of(words, np.flatnonzero(unusual)))

    @property
    def terms(self) -> Terms:
        if not self._terms:
            self._terms.append(terms_of(self.words))
        return self._terms[0]


class Candidates(NamedTuple):
    """Positions that items might have been taken at, in the order of their rows."""

    row: Array
    point: Array  # in space, km
    place: Array  # in the gazetteer, or -1
    cell: Array

    @classmethod
    def at(cls, row: Array, point: Array, place: Array | None = None) -> Self:
        return cls(row, point, np.full(len(row), -1) if place is None else place, cells_of(*positions(point)))

    def take(self, which: Array) -> Self:
        return type(self)(*(part.take(which, axis=0) for part in self))

    def km_from(self, chosen: Array) -> Array:
        """Each one's distance from the one chosen in its row."""
        return km_between(self.point, self.point, chosen[self.row])


@kernel
def km_between(point: Array, others: Array, which: Array) -> Array:
    """From each point to the other point that `which` picks for it."""
    km = np.empty(len(point), np.float32)
    for at in range(len(point)):
        km[at] = np.sqrt(squared_km(point, at, others, which[at]))
    return km


class Reasons(NamedTuple):
    row: Array
    strength: Array  # from 0 to 1
    text: Array  # of objects


class Testimony(Protocol):
    """What one source has to say about one query."""

    def proposals(self) -> Candidates: ...

    def features(self, candidates: Candidates) -> Features:
        """Scores for anyone's candidates. Zero means "nothing to say", and more means more support."""

    def reasons(self, winners: Candidates, best: Array) -> Reasons:
        """Given one candidate a row, and which of those that were scored it is."""

    def sharpened(self, winners: Candidates) -> Candidates:
        """Some rows' winners, moved a little where the source knows better."""
        return winners


class Source(Protocol):
    @property
    def name(self) -> str:
        """What `estimated_by` says."""

    def consult(self, query: Query, networks: Mapping[str, Network]) -> Testimony: ...


@inlined
def closeness(squared_share_of_reach: float) -> float:
    """The biweight kernel: 1 on the spot, and 0 from its reach onwards."""
    left = max(np.float32(1) - squared_share_of_reach, np.float32(0))
    return left * left  # type: ignore[return-value]


def best_of_each_row(row: Array, score: Array, most: int, least: float = -np.inf) -> Array:
    """The indexes of the highest scores in each run of equal rows, best first."""
    return _best_of_each_row(row, score.astype(np.float32, copy=False), most, float(least))


@kernel
def _best_of_each_row(row: Array, score: Array, most: int, least: float) -> Array:
    best = np.empty(len(row) + 1, np.int64)
    start = end = 0
    for at in range(len(row)):
        if at > 0 and row[at] != row[at - 1]:
            start = end
        if score[at] >= least:
            slot = end
            while slot > start and score[best[slot - 1]] < score[at]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = at
            end = min(end + 1, start + most)
    return best[:end]


def row_offsets(row: Array, rows: int) -> Array:
    """Where each row's run starts in sorted row numbers."""
    return np.searchsorted(row, np.arange(rows + 1))
