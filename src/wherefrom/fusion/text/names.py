"""The gazetteer as a source: names in the text, each read as the places it could mean."""

from collections.abc import Mapping

import numpy as np

from wherefrom.core.kernels import Array, first_of_each, inlined, kernel
from wherefrom.core.sphere import squared_km
from wherefrom.fusion.candidates import best_of_each_row, closeness, log1p, row_offsets
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.reasons import Reasons, Why
from wherefrom.fusion.stage import MOST_LISTED
from wherefrom.fusion.text.name_features import NameReadings
from wherefrom.fusion.text.source import Proposals, Query, SourceResult, Support
from wherefrom.gazetteer.schema import Kind, holds

# The network's outputs for a reading: that it is the place meant, and that the item is this near its point.
READING_RADII_KM = (1.0, 10.0, 100.0)
_CLUES = 16
_FAINTEST_CLUE = 0.004
_PROPOSALS = 8
_EVERYDAY = 4.0  # Zipf frequency
_LIKELY, _LISTED = 0.3, 0.1
_STRICTNESS = 1.7  # a name is a fair reason from about even odds
_REASONS = 4
_WEAKEST_REASON = 0.12
_REACHES_KM = (2.0, 10.0, 40.0, 200.0, 1200.0)
_TIERS = ("town", "district", "region", "country")
_SCORES = (
    *(f"{how}_{reach:g}" for reach in _REACHES_KM for how in ("sum", "max")),
    *(f"in_{tier}" for tier in _TIERS),
    "finer",
    "town_elsewhere",
    "area_elsewhere",
)
_LANDMARK = int(Kind.LANDMARK)
_IN_TIER = 2 * len(_REACHES_KM)
_FINER, _TOWN_ELSEWHERE, _AREA_ELSEWHERE, _WIDTH = range(len(_SCORES) - 3, len(_SCORES) + 1)


class GazetteerSource:
    name = "gazetteer"

    def evaluate(self, query: Query, networks: Mapping[str, Network]) -> SourceResult:
        readings = NameReadings(query)
        features = readings.in_context(networks)
        logits = networks["name_in_context"](features)
        _prefer_own_places(readings, features, logits)
        return _NamedPlaces(readings, logits, features)


def _prefer_own_places(readings: NameReadings, features: Features, logits: Array) -> None:
    """A name that the user has listed means their place, unless the text places it elsewhere."""
    is_own = readings.query.gazetteer.is_own(readings.place)
    if not is_own.any():
        return
    is_plain = (features["english"] < _EVERYDAY) | (features["opens_phrase"] & features["closes_phrase"])
    is_plain &= ~features["covered"] & ~features["run_together"]
    is_own &= is_plain & (features["rival_support"] < features["support"] + 0.3)
    mention = readings.readings.mention
    bearers = np.bincount(mention, is_own)[mention]
    logits[:, bearers > 0] = -9
    radii = np.array([np.inf, *READING_RADII_KM])[:, None]
    extent = readings.tables.places.extent_km[readings.place[is_own]]
    chance = 0.99 * (1 - 0.1 ** (radii / extent)) / bearers[is_own]  # nine in ten lie within the extent
    logits[:, is_own] = np.log(chance / (1 - chance))


class _NamedPlaces(SourceResult):
    """The likeliest readings of each row, one for each place: its clues."""

    def __init__(self, readings: NameReadings, logits: Array, features: Features) -> None:
        self.query, self.places = readings.query, readings.tables.places
        belief = probability(logits[0])
        likely = best_of_each_row(readings.row, belief, 2 * _CLUES, _FAINTEST_CLUE)
        clue = likely[first_of_each(readings.row[likely] << 32 | readings.place[likely])]
        clue = clue[best_of_each_row(readings.row[clue], belief[clue], _CLUES)]
        self.row, self.place, self.belief = readings.row[clue], readings.place[clue], belief[clue]
        self.logits, self.belief_alone = logits[:, clue], probability(features["belief_alone"][clue])
        self.is_repeated = features["repeated"][clue] > 0
        self.first_word, self.end_word = readings.first_word[clue], readings.end_word[clue]

    def proposals(self) -> Proposals:
        promise = self.belief / 3 + probability(self.logits[1:]).sum(axis=0)
        proposed = Proposals.at(self.row, self.places.point[self.place], self.place)
        # An area stands at its main town. That is proposed once, and as the town if the words may mean it.
        is_area, spot = self.places.members[self.place] > 0, self.row << 32 | proposed.cell
        shadowed = is_area & np.isin(spot, spot[~is_area & (self.belief > _LIKELY)])
        best = best_of_each_row(self.row, promise - 10 * shadowed, _PROPOSALS, least=0)
        return proposed.take(best[first_of_each(spot[best])])

    def _compared(self, candidates: Proposals) -> tuple[Array, Array, Array]:
        places, first = self.places, row_offsets(self.row, self.query.items.height)
        return _compare(
            candidates.row, candidates.point, candidates.place, first, self.place, self.belief,
            places.point, places.extent_km, places.kind, places.parents, places.members,
        )  # fmt: skip

    def features(self, candidates: Proposals) -> Features:
        scores, closest, _ = self._compared(candidates)
        place, places = self.place, self.places
        of_clue = {
            **{f"logit_{step}": np.maximum(logit + 8, 0) for step, logit in enumerate(self.logits)},
            "belief": self.belief,
            "smallness": 10 - log1p(places.extent_km[place]),
            "fame": np.minimum(places.fame[place], 4.5) + 2,
            "is_town": places.kind[place] == int(Kind.TOWN),
            "is_landmark": places.kind[place] >= _LANDMARK,
        }
        features = {
            **dict(zip(_SCORES, scores.T, strict=True)),
            **{label: np.append(values, 0)[closest] for label, values in of_clue.items()},
            "proposed": candidates.place >= 0,
        }
        return {f"names_{label}": values for label, values in features.items()}

    def reasons(self, winners: Proposals, best: Array) -> Support:
        strength = self.belief * self._compared(winners)[2]
        # The winner's own name first, then the others from the smallest place to the largest.
        order = 20 * (self.place == winners.place[self.row]) + 12 - log1p(self.places.extent_km[self.place])
        clue = best_of_each_row(self.row, np.where(strength >= _WEAKEST_REASON, order, -1), _REASONS, least=0)
        # One run of words is given as the reason for one place only.
        clue = clue[first_of_each(self.first_word[clue])]
        words = self.query.words.quote(self.first_word[clue], self.end_word[clue])
        # An ambiguous name is still a reason, if it is sure to mean one place or another.
        as_a_place = (
            np.bincount(self.first_word, self.belief)[self.first_word[clue]]
            .clip(max=2.5 * strength[clue])
            .clip(max=1)
        )
        if self.query.area is not None:
            as_a_place = np.sqrt(as_a_place)
        label = self.query.gazetteer.labels["estimated_place"].strings(self.place[clue])
        named = Reasons.of(np.full(len(clue), Why.NAME), words=words, name=label)
        return Support(self.row[clue], as_a_place**_STRICTNESS, named)


def listed_places(named: SourceResult) -> Array:
    """For each row, the likely towns and landmarks that it names which lie apart, in the order named.

    The last column has the one that it names twice, if any.
    """
    assert isinstance(named, _NamedPlaces)
    listed, places = np.full((named.query.items.height, MOST_LISTED), -1, np.int32), named.places
    likeliest = named.place[np.searchsorted(named.row, named.row)]
    away = np.linalg.norm(places.point[named.place] - places.point[likeliest], axis=1)
    belief = np.maximum(named.belief, named.belief_alone) * (places.extent_km[named.place] < 100)
    # The first mention of a repeated name keeps only its namesakes.
    belief *= ~named.is_repeated | (away < 1000) | (belief > _LIKELY)
    clue = np.flatnonzero((belief > _LISTED) | ((away < 1000) & (belief > _LISTED / 3)))
    # Of each name, the likeliest reading for one journey: the town rather than its province.
    is_province = np.isin(places.kind[named.place], (Kind.DISTRICT, Kind.REGION))
    fit = belief / (1 + (away / 1000) ** 2) / np.where(is_province, 4, 1)
    clue = clue[np.argsort(-fit[clue], kind="stable")]
    clue = clue[first_of_each(named.first_word[clue])]
    clue = clue[np.argsort(named.first_word[clue])]
    row, point = named.row[clue], places.point[named.place[clue]]
    is_apart = np.ones(len(clue), bool)
    is_apart[1:] = (np.diff(row) > 0) | (
        np.linalg.norm(np.diff(point, axis=0), axis=1) > 2 * reach_km(places.extent_km[named.place[clue[1:]]])
    )
    clue, row = clue[is_apart], row[is_apart]
    slot = np.arange(len(row)) - np.searchsorted(row, row)
    listed[row[slot < MOST_LISTED], slot[slot < MOST_LISTED]] = named.place[clue[slot < MOST_LISTED]]
    again = clue[named.is_repeated[clue]]
    listed[:, -1], listed[named.row[again], -1] = -1, named.place[again]
    return listed


@inlined
def reach_km(extent_km: Array) -> Array:
    """How far from a place's point an item may lie and still be called by its name."""
    return 1.5 * extent_km + 8


@kernel
def _compare(
    row: Array, candidate_point: Array, candidate_place: Array, first: Array, place: Array, belief: Array,
    point: Array, extent_km: Array, kind: Array, parents: Array, members: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Each candidate's scores and the clue that fits it best; and whether each clue holds any candidate."""
    scores = np.zeros((len(row), _WIDTH), np.float32)
    closest, holds_any = np.empty(len(row), np.int64), np.zeros(len(place), np.bool_)
    for candidate in range(len(row)):
        score, own = scores[candidate], candidate_place[candidate]
        closest[candidate], best_fit = -1, 0.0
        for clue in range(first[row[candidate]], first[row[candidate] + 1]):
            named, trust, extent = place[clue], belief[clue], extent_km[place[clue]]
            squared = squared_km(candidate_point, candidate, point, named)
            for step, reach in enumerate(_REACHES_KM):
                near = trust * closeness(squared / reach**2) * min(reach / extent, 1)
                score[2 * step] += near
                score[2 * step + 1] = max(score[2 * step + 1], near)
            if own >= 0 and members[named] > 0:
                inside = own == named or holds(parents, named, own)
            else:
                inside = squared < reach_km(extent) ** 2
            tier = min(kind[named], 3) if kind[named] < _LANDMARK else 0
            if inside:
                holds_any[clue] = True
                score[_IN_TIER + tier] = max(score[_IN_TIER + tier], trust)
                fit = 10 if own == named else trust / (1 + extent) ** 0.25
                if fit > best_fit:
                    closest[candidate], best_fit = clue, fit
            spans = own >= 0 and members[own] == 0 and max(extent**2, squared / 2) < extent_km[own] ** 2
            if spans or (own >= 0 and holds(parents, own, named)):
                score[_FINER] = max(score[_FINER], trust)
            elif not inside:
                slot = _AREA_ELSEWHERE if tier > 0 else _TOWN_ELSEWHERE
                score[slot] = max(score[slot], trust)
    return scores, closest, holds_any
