"""The owner stage: a row's own shortlist, together with the places of its owner's other photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from wherefrom.core.kernels import Array, kernel
from wherefrom.core.sphere import positions, squared_km
from wherefrom.errors import InputError
from wherefrom.fusion.candidates import (
    NO_CHANCE,
    RANKED_RADII_KM,
    SHORTLIST,
    Candidates,
    CandidateSet,
    Ranking,
    best_of_each_row,
    closeness,
    is_plausible,
    row_offsets,
    score,
)
from wherefrom.fusion.network import WEIGHTS_FILE, best_among, probability
from wherefrom.fusion.owner.neighbours import Companions, Pairs
from wherefrom.fusion.owner.photos import NOBODY, TRACK, Photos
from wherefrom.fusion.reasons import Clock, Reasons, Why, is_worth_stating
from wherefrom.fusion.stage import Answers, Conclusion, Context, Networks, Stage, least_radius_km

_MOST_ON_A_TRACK = 50  # owners
_COMPANIONS = 6
_REACHES_KM = (0.5, 2.0, 20.0, 200.0, 1000.0)
_CHANCE_STEPS = (0, 1, 3, 5, 6)  # the ranked radius that goes with each reach
_BACKING = ("own", "best_companion", "companions")
_SCALES, _KINDS = len(_REACHES_KM), len(_BACKING)
_SAME_DAY = 20 - np.log(86_400)  # as a nearness
_TIME_BONUS = 0.4  # as a score, of which a certainty has 5
_DRIFT_KM_A_DAY, _MOST_DRIFT_KM = 10.0, 500.0
_FAIR_COMPANION = 0.4  # its chance of being within 500 km
_TIMINGS = ("taken_nearness", "uploaded_nearness", "given", "bracket_km")


@dataclass(frozen=True, kw_only=True)
class OwnerCandidates(CandidateSet):
    """Each row's own shortlist, then its likeliest companions."""

    pairs: Pairs
    pair: Array  # or -1 for the row's own
    chances: Array


@dataclass(frozen=True)
class OwnerStage(Stage[OwnerCandidates]):
    context: Context
    companions: Companions

    name: ClassVar = "owner"
    weights_file: ClassVar = WEIGHTS_FILE
    calibration_inputs: ClassVar = (
        *(*_TIMINGS, "is_own_winner", "its_given", "its_lean"),
        *("own_chance_3", "own_chance_6", "companions_20", "companions_200"),
    )

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        """The photos just placed come first, then their owners' geotagged ones and tracks."""
        if context.items["owner"].null_count() == context.items.height:
            return None
        placed = Photos.placed(context.items, previous)
        owners = np.unique(placed.owner[placed.owner != NOBODY])
        parts = [placed, *(Photos.geotagged(each.history, owners) for each in context.term_models)]
        if context.tracks is not None:
            if len(owners) > _MOST_ON_A_TRACK:
                raise InputError(
                    f"A track applies to every owner in the input, so there can be "
                    f"{_MOST_ON_A_TRACK} at most."
                )
            parts += [Photos.tracked(context.tracks, owner) for owner in owners]
        photos = Photos.joined(parts).with_clocks_set(context.clock_offsets)
        if context.area is not None:
            photos = photos._replace(can_lead=photos.can_lead & context.area.holds(*positions(photos.point)))
        return cls(context, Companions(photos))

    def candidates(
        self, start: int, end: int, previous: Answers, networks: Networks
    ) -> Iterator[OwnerCandidates]:
        companions, network = self.companions, networks["companion"]
        if not len(photo := start + companions.followers(start, end)):
            return
        own = previous.take(photo)
        photos = companions.photos
        pairs = companions.pairs(photo)
        logits, timings = (
            network(pairs.features),
            np.array([pairs.features[name] for name in _TIMINGS], np.float32),
        )
        soonest = dict(zip(_TIMINGS, best_among(timings, row_offsets(pairs.row, len(photo))), strict=True))
        kept = best_of_each_row(pairs.row, score(logits) + 10 * pairs.features["by_the_clock"], _COMPANIONS)
        own_row, slot = np.nonzero(own.logits[:, :SHORTLIST, -1] > NO_CHANCE)
        listed = (
            (own_row, pairs.row[kept]),
            (own.point[own_row, slot], pairs.point[kept]),
            (
                own.place[own_row, slot],
                np.where(pairs.features["between"], -1, photos.place[pairs.other])[kept],
            ),
            (np.full(len(slot), -1), kept),
            (own.logits[own_row, slot], logits.T[kept]),
            (slot == 0, np.zeros(len(kept), bool)),
        )
        order = np.argsort(np.concatenate(listed[0]), kind="stable")
        row, point, place, pair, logits, is_winner = (np.concatenate(both)[order] for both in listed)
        first, chances, is_own = row_offsets(row, len(photo)), probability(logits), pair < 0
        backing = _backing(first, point, chances, is_own)
        labels = (f"{kind}_{reach:g}" for reach in _REACHES_KM for kind in _BACKING)
        features = {
            **{f"logit_{step}": (logit + 8).clip(0, 14) for step, logit in enumerate(logits.T)},
            **{f"own_chance_{step}": probability(own.logits[:, 0, step])[row] for step in (1, 3, 6)},
            **dict(zip(labels, np.sqrt(backing), strict=True)),
            **{name: values[row] for name, values in soonest.items()},
            "is_own": is_own,
            "is_own_winner": is_winner,
            **{
                f"its_{name}": np.append(pairs.features[name], False)[pair]
                for name in ("given", "between", "by_the_clock", "lean", "taken_nearness")
            },
        }
        yield OwnerCandidates(
            rows=photo,
            candidates=Candidates(row, point, place),
            offsets=first,
            features=features,
            pairs=pairs,
            pair=pair,
            chances=chances,
        )

    def bonus(self, found: OwnerCandidates, logits: Array, previous: Answers) -> Array:
        """Geotagged photos of the same day are hard to beat, so anything else must do so clearly."""
        return _TIME_BONUS * _is_plain(found)

    def explain(self, found: OwnerCandidates, ranking: Ranking, previous: Answers) -> Conclusion:
        own, best, point, place, row = (
            previous,
            ranking.best,
            ranking.point,
            ranking.place,
            found.candidates.row,
        )
        # The companion that speaks most for the winner, if any is near it.
        support = found.chances[:, RANKED_RADII_KM.index(500.0)] * (found.pair >= 0)
        away = found.candidates.km_from(best)
        support = support / (1 + away / 200) ** 2
        leader = best_of_each_row(row, support + (np.arange(len(support)) == best[row]) * support, 1)
        has_leader = support[leader] >= _FAIR_COMPANION
        stays = np.linalg.norm(point[:, 0] - own.point[:, 0], axis=1) < 0.3
        stays &= own.is_answered | ~has_leader
        place[:, 0] = np.where(stays, own.place[:, 0], place[:, 0])

        # A geotagged photo of the same day at the same spot says more than words that may have come from it.
        is_plain = _is_plain(found)
        plain = best_of_each_row(row, is_plain, 1)
        by_the_clock = (is_plain[plain] > 0) & (away[plain] < 0.3)
        reasons, source = self._reasons(found.pairs, found.pair[np.where(by_the_clock, plain, leader)])
        by_text = stays & ~by_the_clock
        is_led = (own.is_answered | has_leader) & is_plausible(ranking.logits[:, best])
        answers = own.ranked(
            ranking,
            is_answered=np.where(stays, own.is_answered, is_led),
            source=np.where(by_text, own.source, source),
            reasons=Reasons.chained((own.reasons, by_text), (reasons, ~by_text)),
        )
        least_km = least_radius_km(self.context.gazetteer, place[:, 0])
        reach_km = np.append(found.pairs.within_km, np.inf)[found.pair] + away
        return Conclusion(
            answers,
            np.maximum(least_km, _drift_km(found, best, is_plain, own)),
            np.minimum.reduceat(reach_km, found.offsets[:-1]),
        )

    def _reasons(self, pairs: Pairs, pair: Array) -> tuple[Reasons, Array]:
        if not len(pairs.row):
            return Reasons.of(np.full((len(pair), 1), Why.ESTIMATE)), np.full(len(pair), "owner", object)
        photos, other = self.companions.photos, pairs.other[pair]
        gaps, is_track = (pairs.taken_gap[pair], pairs.uploaded_gap[pair]), photos.device[other] == TRACK
        kind = np.where(
            is_track, Why.TRACK, Why.ESTIMATE + photos.is_given[other] + pairs.features["between"][pair]
        )
        is_stated = [
            pairs.features[f"has_{name}"][pair] & is_worth_stating(gap)
            for name, gap in zip(("taken", "uploaded"), gaps, strict=True)
        ]
        taken = np.where(pairs.features["taken_is_a_date"][pair], Clock.DATE, Clock.TAKEN)
        clock, gap = np.select(is_stated, [taken, Clock.UPLOADED]), np.select(is_stated, gaps)
        reasons = Reasons.of(kind[:, None], number=gap[:, None], total=clock[:, None])
        return reasons, np.array(["owner", "track"], object)[is_track.astype(int)]


def _is_plain(found: OwnerCandidates) -> Array:
    return np.asarray(found.features["its_by_the_clock"] * (found.features["its_taken_nearness"] > _SAME_DAY))


@kernel
def _backing(first: Array, point: Array, chances: Array, is_own: Array) -> Array:
    """How far the row's other candidates agree with each one."""
    backing = np.zeros((_SCALES * _KINDS, len(point)), np.float32)
    for row in range(len(first) - 1):
        for this in range(first[row], first[row + 1]):
            for other in range(first[row], first[row + 1]):
                squared = squared_km(point, this, point, other)
                for scale in range(0 if other == this else _SCALES):
                    agrees = chances[other, _CHANCE_STEPS[scale]] * closeness(
                        squared / _REACHES_KM[scale] ** 2
                    )
                    slot = scale * _KINDS + (not is_own[other])
                    backing[slot, this] = max(backing[slot, this], agrees)
                    backing[scale * _KINDS + 2, this] += agrees * (not is_own[other])
    return backing


def _drift_km(found: OwnerCandidates, best: Array, is_plain: Array, own: Answers) -> Array:
    """How far someone may well have gone since the photos that a row follows, whatever their habits."""
    same_day = (np.append(found.pairs.least_km, 0)[found.pair] * is_plain)[best]
    taken, uploaded = (found.features[f"{clock}_nearness"][best] for clock in ("taken", "uploaded"))
    days = np.exp(_SAME_DAY - np.maximum(taken, uploaded)) * (taken > 0) * ~own.is_answered
    return np.asarray(np.maximum(same_day, np.minimum((days - 1) * _DRIFT_KM_A_DAY, _MOST_DRIFT_KM)))
