"""Popescu (MediaEval 2013): the cell that holds the greatest share of the tags' owners."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.hashing import mixed
from wherefrom.core.kernels import Array, frozen, inlined, kernel, offsets
from wherefrom.core.sphere import EARTH_RADIUS_KM
from wherefrom.papers.base import AccuracySettings, Answers, PaperMethod, accurate_enough, bounded
from wherefrom.papers.corpus import (
    NO_OWNER,
    Cells,
    Corpus,
    Postings,
    Vocabulary,
    answer_by_vote,
    lower_cased_corpus,
    tag_set_keys,
)

_TIE = 1e-9


@dataclass(frozen=True, kw_only=True)
class PopescuSettings(AccuracySettings):
    cell_km: float = bounded(1.0, least=0.01, most=10_000)


class CellShares(NamedTuple):
    first: Array  # offsets for the tags
    cell: Array  # ascending within a tag
    share: Array
    best_first: Array  # a tag's entries from the greatest share down, counted from its first


class PopescuTables(NamedTuple):
    vocabulary: Vocabulary
    shares: CellShares
    cell_total: Array


class Popescu(PaperMethod[PopescuSettings, PopescuTables]):
    name = "popescu"
    Settings = PopescuSettings
    Learned = PopescuTables

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: PopescuSettings) -> PopescuTables:
        corpus = lower_cased_corpus(accurate_enough(batches, settings.min_accuracy))
        cells = Cells.of(corpus.latitude, corpus.longitude, np.degrees(settings.cell_km / EARTH_RADIUS_KM))
        voter = _voters(corpus, cells.of_photo)
        counts, *shares = Postings.of(corpus.tags.matrix).in_runs(
            lambda run: _shares(run, cells.of_photo[run.photo], voter[run.photo])
        )
        vocabulary = Vocabulary.of(corpus.tags.keys, corpus.tags.names)
        return PopescuTables(vocabulary, CellShares(frozen(offsets(counts)), *shares), cells.total)

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        def vote(first: Array, tags: Array) -> tuple[Array, Array]:
            cell, support = _best_cells(first, tags, *self.learned.shares)
            return self.learned.cell_total[cell], support

        return answer_by_vote(queries, self.learned.vocabulary, vote)


def _voters(corpus: Corpus, cell: Array) -> Array:
    """Ownerless photos with the same tags in the same cell count as one owner."""
    voter, ownerless = corpus.owner.copy(), np.flatnonzero(corpus.owner == NO_OWNER)
    voter[ownerless] = mixed(tag_set_keys(corpus.tags.matrix[ownerless])) + cell[ownerless].astype(np.uint64)
    return voter


def _shares(run: Postings, cell: Array, voter: Array) -> tuple[Array, ...]:
    uses = pl.DataFrame({"tag": run.tag, "cell": cell, "voter": voter}).unique()
    anywhere = np.bincount(uses.select("tag", "voter").unique()["tag"].to_numpy(), minlength=len(run))
    pair, there = np.unique(uses["tag"].to_numpy() << 32 | uses["cell"].to_numpy(), return_counts=True)
    tag = pair >> 32
    counts = np.bincount(tag, minlength=len(run))
    best_first = np.lexsort((-there, tag)) - offsets(counts)[tag]
    return counts, pair.astype(np.int32), there / anywhere[tag], best_first.astype(np.int32)


@inlined
def _share_in(wanted: int, tag: int, first: Array, cell: Array, share: Array) -> float:
    at = first[tag] + np.searchsorted(cell[first[tag] : first[tag + 1]], wanted)
    return share[at] if at < first[tag + 1] and cell[at] == wanted else 0.0


@kernel
def _best_cells(
    rows: Array, tags: Array, first: Array, cell: Array, share: Array, best_first: Array
) -> tuple[Array, Array]:
    """Exact, yet reads only the top of each tag's list: it stops when no unread cell could win."""
    winner, support = np.zeros(len(rows) - 1, np.int32), np.zeros(len(tags))
    read = np.zeros(len(tags), np.int64)
    for row in range(len(winner)):
        best = 0.0
        while True:
            ceiling, greatest, leader, candidate = 0.0, 0.0, -1, winner[row]
            for match in range(rows[row], rows[row + 1]):
                start = first[tags[match]]
                if start + read[match] < first[tags[match] + 1]:
                    at = start + best_first[start + read[match]]
                    ceiling += share[at]
                    if share[at] > greatest:
                        greatest, leader, candidate = share[at], match, cell[at]
            if leader < 0 or ceiling < best - _TIE:
                break
            read[leader] += 1
            score = 0.0
            for match in range(rows[row], rows[row + 1]):
                score += _share_in(candidate, tags[match], first, cell, share)
            if score > best + _TIE or (score > best - _TIE and candidate < winner[row]):
                best, winner[row] = score, candidate
        for match in range(rows[row], rows[row + 1]):
            support[match] = _share_in(winner[row], tags[match], first, cell, share)
    return winner, support
