"""Terms as a source: where other people used the same words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wherefrom.core.grid import CELL_HEIGHT_KM, centre_km, centre_table
from wherefrom.core.kernels import Array, groups_of, kernel, offsets
from wherefrom.fusion.candidates import best_of_each_row, closeness, log1p, row_offsets
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.reasons import Reasons, Why
from wherefrom.fusion.store.build import TermModel
from wherefrom.fusion.store.terms import FOCUS_LEVELS, MAX_SPOTS, SPOT_LEVELS, TermTable
from wherefrom.fusion.text.source import Proposals, Query, SourceResult, Support, spelling_features

REACHES_KM = (0.7, 2.0, 8.0, 40.0, 200.0, 1200.0)
VOTES = ("best", "sum", "local_sum", "lift", "owners")
_SCALES, _VOTES = len(REACHES_KM), len(VOTES)
_INVERSE = tuple(np.float32(1 / reach**2) for reach in REACHES_KM)
# A spot that stands for a block is moved off the ground, so that it cannot pass for a sharp peak.
_BLUR = tuple(np.float32((level > 0) * (CELL_HEIGHT_KM * 2**level / 2) ** 2) for level in SPOT_LEVELS)
_LANES = 8

_PROPOSALS = 14
_SPOTS_HEARD = 16  # of each term
_FAINT = 0.025  # of the best cell's votes
_TELLING = 1.2  # with a term that weighs more, the model's busiest cells need not be proposed
_SLOTS = 1024
_APART_KM = 0.55
_DISTRICT_KM = 15.0

_CLUES = 14
_SHORTEST_PART = 5  # letters
_COMMON_USE = 3  # owners
_VAGUE = 0.2
_REASONS = 3
_WEAKEST_REASON = 0.12


@kernel
def proposed_cells(
    first: Array, term: Array, weight: Array,
    first_spot: Array, cell: Array, share: Array, centres: Array, busiest: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """Each row's terms vote for their heaviest cells. The best are picked, each damping those around it."""
    rows = len(first) - 1
    out_row = np.empty(rows * (_PROPOSALS + len(busiest)), np.int64)
    out_cell = np.empty(len(out_row), np.int64)
    slots = np.zeros(_SLOTS, np.int64)
    useful, vote = np.empty(_SLOTS, np.int64), np.empty(_SLOTS, np.float32)
    x, y, z = np.empty(_SLOTS, np.float32), np.empty(_SLOTS, np.float32), np.empty(_SLOTS, np.float32)
    written = 0
    for row in range(rows):
        count = 0
        for clue in range(first[row], first[row + 1]):
            start = first_spot[term[clue]]
            for spot in range(start, min(first_spot[term[clue] + 1], start + _SPOTS_HEARD)):
                here = np.int64(cell[spot])
                slot = (here * 0x9E3779B1 >> 20) % _SLOTS
                at = slots[slot]
                if at >= count or useful[at] != here:
                    at, slots[slot], useful[count], vote[count] = count, count, here, 0
                    x[at], y[at], z[at] = centre_km(centres, here)
                    count += 1
                vote[at] += weight[clue] * share[spot] / np.sqrt(share[start])
        faintest = np.float32(0)
        for _ in range(min(_PROPOSALS, count)):
            best = 0
            for at in range(count):
                if vote[at] > vote[best]:
                    best = at
            if vote[best] <= faintest:
                break
            faintest = max(faintest, vote[best] * np.float32(_FAINT))
            out_row[written], out_cell[written] = row, useful[best]
            written += 1
            x0, y0, z0 = x[best], y[best], z[best]
            for at in range(count):
                squared = (x[at] - x0) ** 2 + (y[at] - y0) ** 2 + (z[at] - z0) ** 2
                damping = np.float32(0.7) if squared < np.float32(_DISTRICT_KM**2) else np.float32(1)
                vote[at] *= damping if squared > np.float32(_APART_KM**2) else np.float32(0)
        is_vague = first[row] == first[row + 1] or weight[first[row]] < _TELLING
        for here in busiest[: len(busiest) * is_vague]:
            out_row[written], out_cell[written] = row, here
            written += 1
    return out_row[:written], out_cell[:written]


@kernel
def centre_points(cells: Array, centres: Array) -> Array:
    points = np.empty((len(cells), 3), np.float32)
    for at in range(len(cells)):
        points[at, 0], points[at, 1], points[at, 2] = centre_km(centres, cells[at])
    return points


@kernel
def shares_near(
    first_point: Array, point: Array, first: Array, term: Array,
    first_spot: Array, cell: Array, step: Array, share: Array, centres: Array,
) -> Array:  # fmt: skip
    """A row for each point and term of the same item, point by point; a column for each reach."""
    pairs = 0
    for row in range(len(first) - 1):
        pairs += (first_point[row + 1] - first_point[row]) * (first[row + 1] - first[row])
    shares = np.empty((pairs, _SCALES), np.float32)
    spots = np.zeros((5, MAX_SPOTS + _LANES), np.float32)
    x, y, z, blur, weight = spots[0], spots[1], spots[2], spots[3], spots[4]
    pairs = 0
    for row in range(len(first) - 1):
        points, clues = first_point[row + 1] - first_point[row], first[row + 1] - first[row]
        for clue in range(clues):
            start = first_spot[term[first[row] + clue]]
            count = first_spot[term[first[row] + clue] + 1] - start
            for at in range(count):
                x[at], y[at], z[at] = centre_km(centres, np.int64(cell[start + at]))
                blur[at], weight[at] = _BLUR[step[start + at]], share[start + at]
            while count > 2 and count % _LANES:
                weight[count] = 0
                count += 1
            for candidate in range(points):
                here = first_point[row] + candidate
                x0, y0, z0 = point[here, 0], point[here, 1], point[here, 2]
                a = b = c = d = e = f = np.float32(0)
                for at in range(count):
                    squared = (x[at] - x0) ** 2 + (y[at] - y0) ** 2 + (z[at] - z0) ** 2 + blur[at]
                    a += weight[at] * closeness(squared * _INVERSE[0])
                    b += weight[at] * closeness(squared * _INVERSE[1])
                    c += weight[at] * closeness(squared * _INVERSE[2])
                    d += weight[at] * closeness(squared * _INVERSE[3])
                    e += weight[at] * closeness(squared * _INVERSE[4])
                    f += weight[at] * closeness(squared * _INVERSE[5])
                for scale, near in enumerate((a, b, c, d, e, f)):
                    shares[pairs + candidate * clues + clue, scale] = near
        pairs += points * clues
    return shares


@kernel
def _tally(
    row: Array, first: Array, shares: Array, expected: Array, trust: Array, owners: Array, crowding: Array
) -> Array:
    tally = np.empty((_SCALES * _VOTES, len(row)), np.float32)
    pair = 0
    for candidate in range(len(row)):
        start, end = first[row[candidate]], first[row[candidate] + 1]
        for scale in range(_SCALES):
            rarity = 1 / (crowding[scale, candidate] + np.float32(3e-4))
            best = total = local = most = np.float32(0)
            lift = 1.0
            for clue in range(start, end):
                near = shares[pair + clue - start, scale]
                backing = near * trust[clue, scale]
                best, total = max(best, backing), total + backing
                local += near * expected[clue, min(scale + 1, 4)]
                lift *= 1 + backing * rarity
                most = max(most, near * near * np.float32(owners[clue]))
            for vote, value in enumerate((best, total, local, np.float32(min(lift, 1e36) - 1), most)):
                tally[scale * _VOTES + vote, candidate] = value
        pair += end - start
    return tally


def votes(row: Array, first: Array, shares: Array, *about_terms: Array) -> Array:
    """A row for each reach and each of VOTES, a column for each candidate."""
    tally = _tally(row, first, shares, *about_terms).reshape(_SCALES, _VOTES, -1)
    np.log1p(tally[:, 3:], out=tally[:, 3:])
    return np.sqrt(tally, out=tally).reshape(_SCALES * _VOTES, -1)


def _inside_words(query: Query, table: TermTable) -> tuple[Array, Array, Array, Array]:
    """Terms in common use that open or close a longer word: `yosemite` in `yosemitetrip`."""
    parts = query.parts
    term = table.keys.lookup(parts.key)
    wanted = (term >= 0) & (parts.size >= _SHORTEST_PART)
    wanted[wanted] = table.owners[term[wanted]] >= _COMMON_USE
    parts = parts.longest(wanted)
    row = np.searchsorted(query.words.first, parts.word, side="right") - 1
    return row, table.keys.lookup(parts.key), parts.word, parts.word + 1


def _is_news(query: Query, model: TermModel, row: Array, term: Array) -> Array:
    """Not an owner's own words, which their journey weighs, nor one photo's use of a region's name."""
    owners, tables = model.terms.owners[term], query.gazetteer.tables
    name = tables.names.keys.lookup(model.terms.keys.keys[term])
    is_area = (name >= 0) & (tables.places.members[tables.names.place[tables.names.first[name.clip(0)]]] > 0)
    is_own = (owners == 1) & model.history.knows(query.items["owner"])[row]
    return np.asarray(~is_own & ~(is_area & (owners < _COMMON_USE)))


class KnownTerms:
    """The terms of a query that a model has met, with what the network that judges them is shown."""

    def __init__(self, query: Query, model: TermModel, *, is_given: bool = False) -> None:
        self.query, self.model = query, model
        terms = query.terms
        found = model.terms.keys.lookup(terms.key)
        met = np.flatnonzero(found >= 0)
        row = groups_of(terms.first)[met]
        self.share_met = np.bincount(row, minlength=query.items.height) / (np.diff(terms.first) + 1)
        whole = row, found[met], terms.first_word[met], terms.end_word[met]
        inner = _inside_words(query, model.terms)
        row, term, first_word, end_word = (np.concatenate(pair) for pair in zip(whole, inner, strict=True))
        kept = np.unique(row << 32 | term, return_index=True)[1]
        if is_given:
            kept = kept[_is_news(query, model, row[kept], term[kept])]
        self.row, self.term, self.first_word, self.end_word = (
            row[kept],
            term[kept],
            first_word[kept],
            end_word[kept],
        )
        self.key, self.run_together = model.terms.keys.keys[self.term], kept >= len(met)

    def features(self) -> Features:
        table, tables, words = self.model.terms, self.query.gazetteer.tables, self.query.words
        owners = table.owners[self.term]
        top_cell = table.cell[table.first[self.term]].astype(np.int64)
        name = tables.names.keys.lookup(self.key)
        bearer = tables.names.place[tables.names.first[np.maximum(name, 0)]]
        off_km = np.linalg.norm(tables.places.point[bearer] - centre_points(top_cell, centre_table()), axis=1)
        agrees = off_km < 1.5 * tables.places.extent_km[bearer] + 30
        english = tables.lexicon.english[self.query.known]
        rarest = np.minimum(english[self.first_word], english[self.end_word - 1])
        crowding = self.model.density.around(top_cell)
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
            "model_owners": log1p(np.full(len(owners), self.model.owners)),
            "letters": log1p(np.minimum(words.letter[self.end_word] - words.letter[self.first_word], 24)),
            "several_words": self.end_word - self.first_word > 1,
            "rarest_word": rarest,
            "commonest_word": np.maximum(english[self.first_word], english[self.end_word - 1]),
            "name_agrees": (name >= 0) & agrees,
            "name_elsewhere": ((name >= 0) & ~agrees) * (tables.places.fame[bearer] + 2),
            "knows_owner": self.model.history.knows(self.query.items["owner"])[self.row],
            "run_together": self.run_together,
            "share_met": self.share_met[self.row],
        }

    def shares_at(self, which: Array, row: Array, point: Array) -> tuple[Array, Array]:
        """The first of each row's terms, and for each point and term of its row, the owners' share nearby."""
        table, first = self.model.terms, row_offsets(self.row[which], self.query.items.height)
        spots = (table.first, table.cell, table.step, table.share, centre_table())
        return first, shares_near(row_offsets(row, len(first) - 1), point, first, self.term[which], *spots)


@dataclass(frozen=True)
class TermSource:
    model: TermModel
    name: str = "terms"
    is_given: bool = False  # whether it was learned from rows beside the query

    def evaluate(self, query: Query, networks: Mapping[str, Network]) -> SourceResult:
        known = KnownTerms(query, self.model, is_given=self.is_given)
        return _UsedTerms(known, probability(networks["term"](known.features())))


class _UsedTerms(SourceResult):
    """The most telling terms of each row: its clues."""

    def __init__(self, known: KnownTerms, expected: Array) -> None:
        """`expected` is, at each reach, the share of a term's owners expected near the item."""
        self.known, self.model, self.rows = known, known.model, known.query.items.height
        usefulness = np.sqrt(expected[1:5]).sum(axis=0)
        self.useful = best_of_each_row(known.row, usefulness, _CLUES)
        self.likeness = np.sqrt(expected[0, self.useful])
        # Beside a telling term, a vague one would only cost time until the last step.
        row = known.row[self.useful]
        self.clue = self.useful[
            usefulness[self.useful] >= _VAGUE * usefulness[self.useful[np.searchsorted(row, row)]]
        ]
        self.row, self.term = known.row[self.clue], known.term[self.clue]
        self.expected = np.ascontiguousarray(expected[:, self.clue].T)
        self.owners = self.model.terms.owners[self.term]
        # A term earns trust as far as it is expected to do as well on a new item as on its own.
        own = (self.model.terms.focus.take(self.term, axis=0)[:, len(FOCUS_LEVELS) :] / np.float32(255)) ** 2
        self.trust = np.minimum(
            self.expected / (own[:, [0, 0, 1, 2, 2, 3]] + np.float32(1e-3)), np.float32(0.98)
        )

    def proposals(self) -> Proposals:
        table = self.model.terms
        row, cell = proposed_cells(
            row_offsets(self.row, self.rows), self.term, np.sqrt(self.expected[:, 1:4]).sum(axis=1),
            table.first, table.cell, table.share, centre_table(), self.model.busiest.copy(),
        )  # fmt: skip
        return Proposals(row, centre_points(cell, centre_table()), np.full(len(row), -1), cell)

    def features(self, candidates: Proposals) -> Features:
        first, shares = self.known.shares_at(self.clue, candidates.row, candidates.point)
        crowding = self.model.density.around(candidates.cell)
        self._scored = first, offsets(np.diff(first)[candidates.row]), shares, crowding
        counted = votes(candidates.row, first, shares, self.expected, self.trust, self.owners, crowding)
        labels = (f"terms_{vote}_{reach:g}" for reach in REACHES_KM for vote in VOTES)
        return {
            **dict(zip(labels, counted, strict=True)),
            **{f"terms_crowding_{step}": log1p(share * 1e4) for step, share in enumerate(crowding)},
            "terms_crowded": crowding[4],
            "terms_model_owners": log1p(np.full(len(candidates.row), self.model.owners)),
            "terms_share_met": self.known.share_met[candidates.row],
        }

    def sharpened(self, winners: Proposals) -> Proposals:
        first = row_offsets(self.known.row[self.useful], self.rows)
        terms = first[winners.row], first[winners.row + 1], self.known.key[self.useful], self.likeness
        return winners._replace(point=self.model.exemplars.most_alike(winners.cell, winners.point, *terms))

    def reasons(self, winners: Proposals, best: Array) -> Support:
        first, pair, shares, crowding = self._scored
        shares = shares[pair[best[self.row]] + np.arange(len(self.row)) - first[self.row]]
        # A term is a reason as far as it points here more than any term would.
        chance = np.minimum(crowding[:, best].T[self.row], 0.99)
        strength = (self.trust * (shares - chance) / (1 - chance))[:, 1:].max(axis=1, initial=0)
        shown = best_of_each_row(self.row, strength, _REASONS, _WEAKEST_REASON)
        clue = self.clue[shown]
        words = self.known.query.words.quote(self.known.first_word[clue], self.known.end_word[clue])
        near = np.maximum(np.rint(self.owners[shown] * shares[shown, 4]), 1).astype(np.int64)
        used = Reasons.of(np.full(len(shown), Why.TERM), words=words, number=near, total=self.owners[shown])
        return Support(self.row[shown], strength[shown], used)
