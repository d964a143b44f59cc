"""The pixel stage: a row's own shortlist, together with the places that its picture suggests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, Runs
from wherefrom.fusion.candidates import NO_CHANCE, RANKED_RADII_KM, Ranking, best_of_each_row, score
from wherefrom.fusion.network import probability, shipped_networks
from wherefrom.fusion.pixels.features import MATCH, OWN, SCENE, PixelCandidates, SceneScorer
from wherefrom.fusion.pixels.picture_index import Matches, PictureIndex
from wherefrom.fusion.reasons import Reasons, Why
from wherefrom.fusion.stage import (
    SEARCHED_PICTURE,
    Answers,
    Conclusion,
    Context,
    Networks,
    Stage,
    extent_km,
    least_radius_km,
)
from wherefrom.vision.networks import NetworkFiles
from wherefrom.vision.place_prompts import place_prompts_of

_PIXELS = "pixels"
_SAME_SCENE_SQUARES = 9  # unrelated pictures reach 7
_MATCH_KM, _SCENE_KM = 25.0, 300.0
_CLOSE_LIKENESS = 0.8
_FAIR_SCENE = 0.3  # the chance around the position
_EVERYDAY = 1.0  # a logit
_TEXT_BONUS, _CERTAINTY = 0.25, 5.0  # as scores
_SAME_PLACE_KM, _CLEAR_SHARE = 30.0, 0.6
# The least radii without text. Even the surest likeness is often the next valley or skyline.
_SAME_VIEW_KM, _LOOKALIKE_KM = 1.0, 50.0
_LIKELY = 0.45  # the chance of being within 500 km, for an answer from a picture alone
# Taken off the logits of a picture alone: one owner's pictures mislead alike, and would confirm each other.
_CORRELATION_DISCOUNT = np.float32(0.7)
_AT_ONCE = 256  # pictures, each of whose frames has a score for every spot


@dataclass(frozen=True)
class QueryEmbeddings:
    row: Array  # those that have a picture
    frames: Runs
    matches: Matches

    @classmethod
    def of(cls, items: pl.DataFrame, network: NetworkFiles, indexes: Sequence[PictureIndex]) -> Self | None:
        """None if no picture can be read."""
        from wherefrom.vision.features import embedded  # image libraries are slow to load

        named = items["path"].is_not_null().arg_true().to_numpy().astype(np.int64)
        vectors = list(embedded(items["path"].gather(named).to_list(), network))
        row = named[[each is not None for each in vectors]]
        if not len(row):
            return None
        frames = Runs.of([each for each in vectors if each is not None])
        return cls(row, frames, Matches.of(items[row], frames, indexes))

    def take(self, which: Array) -> Self:
        return type(self)(self.row[which], self.frames.take(which), self.matches.take(which))


@dataclass(frozen=True)
class PixelStage(Stage[PixelCandidates]):
    context: Context
    scorer: SceneScorer
    seen: QueryEmbeddings

    name: ClassVar = "pixel"
    weights_file: ClassVar = Path(__file__).parents[2] / "data" / "pixel_weights.npz"
    calibration_inputs: ClassVar = (
        *("is_own_winner", "winner_3", "winner_6", "placeness", "scene_sure_8", "scene_sure_40", "scene_250"),
        *("match_0_3", "match_1_40", "own_match_0", "verified_40"),
    )

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        if context.image_network is None:
            return None
        scorer = _scorer(context.image_network)  # first, so that a bad network fails early
        seen = QueryEmbeddings.of(context.items, context.image_network, context.picture_indexes)
        return None if seen is None else cls(context, scorer, seen)

    def candidates(
        self, start: int, end: int, previous: Answers, networks: Networks
    ) -> Iterator[PixelCandidates]:
        low, high = np.searchsorted(self.seen.row, [start, end])
        for first in range(low, high, _AT_ONCE):
            seen = self.seen.take(np.arange(first, min(first + _AT_ONCE, high)))
            scenes, own = self.scorer.scenes(seen.frames), previous.take(seen.row)
            yield PixelCandidates.of(seen.row, own, self.scorer, scenes, seen.matches, self.context.area)

    def bonus(self, found: PixelCandidates, logits: Array, previous: Answers) -> Array:
        is_finer = _is_finer(found, score(logits))
        return np.asarray(_TEXT_BONUS * _is_text_answer(found, previous) + _CERTAINTY * is_finer)

    def explain(self, found: PixelCandidates, ranking: Ranking, previous: Answers) -> Conclusion:
        gazetteer, best, own = self.context.gazetteer, ranking.best, previous
        point, place = ranking.point[:, 0], ranking.place[:, 0]
        support = _support(point, place, found, self.scorer)
        stays = _is_text_answer(found, own)[best]
        is_likely = probability(ranking.logits[RANKED_RADII_KM.index(500.0), best]) >= _LIKELY
        # The text's reasons hold for a finer spot in the place that it named, but not for another place.
        is_inside = np.linalg.norm(point - own.point[:, 0], axis=1) < 1.5 * extent_km(
            gazetteer, own.place[:, 0]
        )
        is_suggested = found.features["text_6"][best] > 0.5 * found.features["winner_6"][best]
        text_holds = own.is_answered & (is_suggested | is_inside)
        is_answered = text_holds | (
            is_likely & (support.is_fair | own.is_answered | (found.proposer[best] == OWN))
        )
        seen = self._reasons(found.matches, support), np.ones(len(best), bool)
        answers = own.ranked(
            ranking,
            logits=np.maximum(
                ranking.listed_logits - _CORRELATION_DISCOUNT * ~text_holds[:, None, None], NO_CHANCE
            ),
            is_answered=is_answered,
            searched=np.full(len(best), SEARCHED_PICTURE),
            source=np.where(stays, own.source, _PIXELS),
            reasons=Reasons.chained((own.reasons, stays), seen, (own.reasons, text_holds & ~stays)),
        )
        adds_nothing = own.is_answered & ((stays & ~support.is_fair) | ~is_answered)
        unaided_km = np.where(support.is_verified, _SAME_VIEW_KM, _LOOKALIKE_KM)
        least_km = np.maximum(least_radius_km(gazetteer, place), unaided_km * ~text_holds)
        return Conclusion(
            answers, least_km, np.full(len(best), np.inf), extent_km(gazetteer, place), ~adds_nothing
        )

    def _reasons(self, matches: Matches, support: "_Support") -> Reasons:
        name = self.context.gazetteer.labels["estimated_place"].strings(support.place)
        row = np.flatnonzero(support.slot >= 0)
        for number, index in enumerate(self.context.picture_indexes):
            its = row[matches.picture_index[row, support.slot[row]] == number]
            name[its] = index.pictures.name.strings(matches.picture[its, support.slot[its]])
        kind = np.select(
            [support.slot < 0, support.is_verified], [Why.SCENE, Why.SAME_PICTURE], Why.SIMILAR_PICTURE
        )
        return Reasons.of(kind[:, None], name=name[:, None])


class _Support(NamedTuple):
    """For each row, the match and the place that speak most for its position."""

    slot: Array  # among the matches, or -1 if the place says more
    place: Array
    is_fair: Array
    is_verified: Array  # by local features


def _support(point: Array, place: Array, found: PixelCandidates, scorer: SceneScorer) -> _Support:
    rows, matches = np.arange(len(point)), found.matches
    away = np.linalg.norm(matches.point - point[:, None], axis=-1)
    is_same = matches.squares >= _SAME_SCENE_SQUARES
    likeness = np.where(away < _MATCH_KM, matches.similarity + is_same + (away == 0) / 20, -1)
    slot = likeness.argmax(axis=1)
    is_alike = likeness[rows, slot] >= np.maximum(matches.similarity[:, 0] - 0.02, _CLOSE_LIKENESS)

    squared = (point**2).sum(axis=1)[:, None] + (scorer.point**2).sum(axis=1) - 2 * point @ scorer.point.T
    around = found.scenes.chance * (squared < _SCENE_KM**2)
    is_scenic = (around.sum(axis=1) >= _FAIR_SCENE) & (found.scenes.everyday < _EVERYDAY)
    spot = (around + (scorer.place == place[:, None]) + found.scenes.chance * 1e-6).argmax(axis=1)
    is_verified = (is_same & (away < _MATCH_KM))[rows, slot]
    is_matched = is_verified | (is_alike & ~is_scenic) | (away[rows, slot] == 0)
    return _Support(np.where(is_matched, slot, -1), scorer.place[spot], is_alike | is_scenic, is_verified)


def _is_text_answer(found: PixelCandidates, own: Answers) -> Array:
    return np.asarray(found.features["is_own_winner"] * own.is_answered[found.candidates.row])


def _is_finer(found: PixelCandidates, scores: Array) -> Array:
    """Clear matches at the place that leads: they say where in it, which its gazetteer entry cannot."""
    leader = best_of_each_row(found.candidates.row, scores, 1)
    is_there = found.candidates.km_from(leader) < _SAME_PLACE_KM
    is_there &= (found.proposer[leader] == SCENE)[found.candidates.row]
    return np.asarray(is_there & (found.proposer == MATCH) & (found.features["match_0_3"] > _CLEAR_SHARE))


@cache
def _scorer(network: NetworkFiles) -> SceneScorer:
    return SceneScorer.of(place_prompts_of(network), shipped_networks(PixelStage.weights_file)["scenery"])
