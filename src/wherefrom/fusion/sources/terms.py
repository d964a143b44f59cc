"""Terms as a source: where other people used the same words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wherefrom.fusion.evidence import Candidates, Query, Reasons, Testimony, best_of_each_row, row_offsets
from wherefrom.fusion.learned.knowledge import Knowledge
from wherefrom.fusion.learned.term_table import FOCUS_LEVELS, TermTable
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.sources.term_votes import (
    REACHES_KM,
    VOTES,
    centre_points,
    proposed_cells,
    shares_near,
    votes,
)
from wherefrom.fusion.wording import log1p, spelling_features
from wherefrom.grid import centre_table
from wherefrom.kernels import Array, groups_of, offsets

_CLUES = 14
_SHORTEST_PART = 5  # letters
_COMMON_USE = 3  # owners
_NUMERAL = np.frompyfunc(str, 1, 1)
_VAGUE = 0.2
_REASONS = 3
_WEAKEST_REASON = 0.12


def _inside_words(query: Query, table: TermTable) -> tuple[Array, Array, Array, Array]:
    """Terms in common use that open or close a longer word: `yosemite` in `yosemitetrip`."""
    parts = query.parts
    term = table.keys.lookup(parts.key)
    wanted = (term >= 0) & (parts.size >= _SHORTEST_PART)
    wanted[wanted] = table.owners[term[wanted]] >= _COMMON_USE
    parts = parts.longest(wanted)
    row = np.searchsorted(query.words.first, parts.word, side="right") - 1
    return row, table.keys.lookup(parts.key), parts.word, parts.word + 1


class KnownTerms:
    """The terms of a query that a model has met, with what the network that judges them is shown."""

    def __init__(self, query: Query, knowledge: Knowledge) -> None:
        self.query, self.knowledge = query, knowledge
        terms = query.terms
        found = knowledge.terms.keys.lookup(terms.key)
        met = np.flatnonzero(found >= 0)
        row = groups_of(terms.first)[met]
        self.share_met = np.bincount(row, minlength=query.items.height) / (np.diff(terms.first) + 1)
        whole = row, found[met], terms.first_word[met], terms.end_word[met]
        inner = _inside_words(query, knowledge.terms)
        row, term, first_word, end_word = (np.concatenate(pair) for pair in zip(whole, inner, strict=True))
        kept = np.unique(row << 32 | term, return_index=True)[1]
        self.row, self.term, self.first_word, self.end_word = (
            row[kept],
            term[kept],
            first_word[kept],
            end_word[kept],
        )
        self.key, self.run_together = knowledge.terms.keys.keys[self.term], kept >= len(met)

    def features(self) -> Features:
        table, tables, words = self.knowledge.terms, self.query.gazetteer.tables, self.query.words
        owners = table.owners[self.term]
        top_cell = table.cell[table.first[self.term]].astype(np.int64)
        name = tables.names.keys.lookup(self.key)
        bearer = tables.names.place[tables.names.first[np.maximum(name, 0)]]
        off_km = np.linalg.norm(tables.places.point[bearer] - centre_points(top_cell, centre_table()), axis=1)
        agrees = off_km < 1.5 * tables.places.extent_km[bearer] + 30
        english = tables.lexicon.english[self.query.known]
        rarest = np.minimum(english[self.first_word], english[self.end_word - 1])
        crowding = self.knowledge.density.around(top_cell)
        return {
            **spelling_features(self.query, self.row, self.first_word, self.end_word, self.key),
            **{
                f"focus_{step}": focus / np.float32(255)
                for step, focus in enumerate(table.focus.take(self.term, axis=0).T)
            },
            **{f"crowding_{step}": np.sqrt(crowding[step]) for step in (1, 2, 4, 5)},
            "owners": log1p(owners),
            "few_owners": 1 / owners.astype(np.float32),
            "one_owner": owners == 1,
            "model_owners": log1p(np.full(len(owners), self.knowledge.owners)),
            "letters": log1p(np.minimum(words.letter[self.end_word] - words.letter[self.first_word], 24)),
            "several_words": self.end_word - self.first_word > 1,
            "rarest_word": rarest,
            "commonest_word": np.maximum(english[self.first_word], english[self.end_word - 1]),
            "name_agrees": (name >= 0) & agrees,
            "name_elsewhere": ((name >= 0) & ~agrees) * (tables.places.fame[bearer] + 2),
            "knows_owner": self.knowledge.history.knows(self.query.items["owner"])[self.row],
            "run_together": self.run_together,
            "share_met": self.share_met[self.row],
        }

    def shares_at(self, which: Array, row: Array, point: Array) -> tuple[Array, Array]:
        """The first of each row's terms, and for each point and term of its row, the owners' share nearby."""
        table, first = self.knowledge.terms, row_offsets(self.row[which], self.query.items.height)
        spots = (table.first, table.cell, table.step, table.share, centre_table())
        return first, shares_near(row_offsets(row, len(first) - 1), point, first, self.term[which], *spots)


@dataclass(frozen=True)
class TermSource:
    knowledge: Knowledge
    name: str = "terms"

    def consult(self, query: Query, networks: Mapping[str, Network]) -> Testimony:
        known = KnownTerms(query, self.knowledge)
        return _UsedTerms(known, probability(networks["term"](known.features())))


class _UsedTerms(Testimony):
    """The most telling terms of each row: its clues."""

    def __init__(self, known: KnownTerms, expected: Array) -> None:
        """`expected` is, at each reach, the share of a term's owners expected near the item."""
        self.known, self.knowledge, self.rows = known, known.knowledge, known.query.items.height
        telling = np.sqrt(expected[1:5]).sum(axis=0)
        self.heard = best_of_each_row(known.row, telling, _CLUES)
        self.likeness = np.sqrt(expected[0, self.heard])
        # Beside a telling term, a vague one would only cost time until the last step.
        row = known.row[self.heard]
        self.clue = self.heard[telling[self.heard] >= _VAGUE * telling[self.heard[np.searchsorted(row, row)]]]
        self.row, self.term = known.row[self.clue], known.term[self.clue]
        self.expected = np.ascontiguousarray(expected[:, self.clue].T)
        self.owners = self.knowledge.terms.owners[self.term]
        # A term earns trust as far as it is expected to do as well on a new item as on its own.
        own = (
            self.knowledge.terms.focus.take(self.term, axis=0)[:, len(FOCUS_LEVELS) :] / np.float32(255)
        ) ** 2
        self.trust = np.minimum(
            self.expected / (own[:, [0, 0, 1, 2, 2, 3]] + np.float32(1e-3)), np.float32(0.98)
        )

    def proposals(self) -> Candidates:
        table = self.knowledge.terms
        row, cell = proposed_cells(
            row_offsets(self.row, self.rows), self.term, np.sqrt(self.expected[:, 1:4]).sum(axis=1),
            table.first, table.cell, table.share, centre_table(), self.knowledge.busiest.copy(),
        )  # fmt: skip
        return Candidates(row, centre_points(cell, centre_table()), np.full(len(row), -1), cell)

    def features(self, candidates: Candidates) -> Features:
        first, shares = self.known.shares_at(self.clue, candidates.row, candidates.point)
        crowding = self.knowledge.density.around(candidates.cell)
        self._scored = first, offsets(np.diff(first)[candidates.row]), shares, crowding
        counted = votes(candidates.row, first, shares, self.expected, self.trust, self.owners, crowding)
        labels = (f"terms_{vote}_{reach:g}" for reach in REACHES_KM for vote in VOTES)
        return {
            **dict(zip(labels, counted, strict=True)),
            **{f"terms_crowding_{step}": log1p(share * 1e4) for step, share in enumerate(crowding)},
            "terms_crowded": crowding[4],
            "terms_model_owners": log1p(np.full(len(candidates.row), self.knowledge.owners)),
            "terms_share_met": self.known.share_met[candidates.row],
        }

    def sharpened(self, winners: Candidates) -> Candidates:
        first = row_offsets(self.known.row[self.heard], self.rows)
        terms = first[winners.row], first[winners.row + 1], self.known.key[self.heard], self.likeness
        return winners._replace(
            point=self.knowledge.exemplars.most_alike(winners.cell, winners.point, *terms)
        )

    def reasons(self, winners: Candidates, best: Array) -> Reasons:
        first, pair, shares, crowding = self._scored
        shares = shares[pair[best[self.row]] + np.arange(len(self.row)) - first[self.row]]
        # A term is a reason as far as it points here more than any term would.
        chance = np.minimum(crowding[:, best].T[self.row], 0.99)
        strength = (self.trust * (shares - chance) / (1 - chance))[:, 1:].max(axis=1, initial=0)
        told = best_of_each_row(self.row, strength, _REASONS, _WEAKEST_REASON)
        clue = self.clue[told]
        words = self.known.query.words.quote(self.known.first_word[clue], self.known.end_word[clue])
        near = np.maximum(np.rint(self.owners[told] * shares[told, 4]), 1).astype(np.int64)
        counts = _NUMERAL(near) + " of " + _NUMERAL(self.owners[told])
        return Reasons(
            self.row[told], strength[told], '"' + words + '" was used around here by ' + counts + " owners"
        )
