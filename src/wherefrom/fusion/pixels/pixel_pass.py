"""Ranks a row's own shortlist together with the places that its picture suggests."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from wherefrom.fusion.answers import NO_CHANCE, SEARCHED_PICTURE, Answers, Verdict, shortlist
from wherefrom.fusion.calibration import doubts
from wherefrom.fusion.evidence import best_of_each_row
from wherefrom.fusion.network import Network, probability
from wherefrom.fusion.pixels.scenery import Scenery
from wherefrom.fusion.pixels.sight import Sight
from wherefrom.fusion.pixels.telling import Witnesses
from wherefrom.fusion.pixels.viewing import MATCH, OWN, SCENE, Viewing
from wherefrom.fusion.ranker import RANKED_RADII_KM, merit
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area
from wherefrom.kernels import Array

PIXEL_WEIGHTS_FILE = Path(__file__).parents[2] / "data" / "pixel_weights.npz"
PIXELS = "pixels"

_HEAD_START, _CERTAINTY = 0.25, 5.0  # in merit
_SAME_PLACE_KM, _CLEAR_SHARE = 30.0, 0.6
# The least radii without text. Even the surest likeness is often the next valley or skyline.
_SAME_VIEW_KM, _LOOKALIKE_KM = 1.0, 50.0
_LIKELY = 0.45  # the chance of being within 500 km, for an answer from a picture alone
# Taken off the logits of a picture alone: one owner's pictures mislead alike, and would confirm each other.
_ECHO = np.float32(0.7)
_DOUBTED = (
    *("is_own_winner", "winner_3", "winner_6", "placeness", "scene_sure_8", "scene_sure_40", "scene_250"),
    *("match_0_3", "match_1_40", "own_match_0", "verified_40"),
)


def by_pixels(
    own: Answers,
    sight: Sight,
    scenery: Scenery,
    gazetteer: Gazetteer,
    area: Area | None,
    networks: Mapping[str, Network],
) -> tuple[Verdict, Array]:
    """`own` is what the text says of the rows of `sight`. Also returns where the picture adds nothing."""
    scenes = scenery.scenes(sight.frames)
    viewing = Viewing.of(own, scenery, scenes, sight.matches, area)
    candidates, logits = viewing.candidates, networks["pixel_ranker"](viewing.features, rivals=viewing.first)
    is_standing = viewing.features["is_own_winner"] * own.is_answered[candidates.row]
    head_start = _HEAD_START * is_standing + _CERTAINTY * _is_finer(viewing, merit(logits))
    best, point, place, listed = shortlist(candidates, logits, own.point.shape[1], head_start)

    witnesses = Witnesses.of(point[:, 0], place[:, 0], sight, scenery, scenes)
    stays = is_standing[best]
    is_likely = probability(logits[RANKED_RADII_KM.index(500.0), best]) >= _LIKELY
    # The text's reasons hold for a finer spot in the place that it named, but not for another place.
    extent_km = gazetteer.tables.places.extent_km
    is_inside = np.linalg.norm(point[:, 0] - own.point[:, 0], axis=1) < 1.5 * extent_km[own.place[:, 0]]
    is_suggested = viewing.features["text_6"][best] > 0.5 * viewing.features["winner_6"][best]
    text_holds = own.is_answered & (is_suggested | (is_inside & (own.place[:, 0] >= 0)))
    evidence = witnesses.told(gazetteer)
    evidence = np.where(stays, own.evidence + "; " + evidence, evidence)
    evidence = np.where(text_holds & ~stays, evidence + "; " + own.evidence, evidence)
    is_answered = text_holds | (
        is_likely & (witnesses.is_fair | own.is_answered | (viewing.proposer[best] == OWN))
    )
    answers = Answers(
        point,
        place,
        np.maximum(listed - _ECHO * ~text_holds[:, None, None], NO_CHANCE),
        is_answered,
        np.full(len(best), SEARCHED_PICTURE),
        np.where(stays, own.source, PIXELS),
        evidence,
    )
    extent = extent_km[place[:, 0]] * (place[:, 0] >= 0)
    shown = doubts(
        candidates, viewing.first, logits, best, {name: viewing.features[name] for name in _DOUBTED}
    )
    is_idle = own.is_answered & ((stays & ~witnesses.is_fair) | ~is_answered)
    unaided_km = np.where(witnesses.is_verified, _SAME_VIEW_KM, _LOOKALIKE_KM)
    least_km = np.maximum(0.7 * extent, unaided_km * ~text_holds)
    return Verdict(answers, shown, least_km, np.full(len(best), np.inf)), is_idle


def _is_finer(viewing: Viewing, standing: Array) -> Array:
    """Clear matches at the place that leads: they say where in it, which its gazetteer entry cannot."""
    leader = best_of_each_row(viewing.candidates.row, standing, 1)
    is_there = viewing.candidates.km_from(leader) < _SAME_PLACE_KM
    is_there &= (viewing.proposer[leader] == SCENE)[viewing.candidates.row]
    return np.asarray(is_there & (viewing.proposer == MATCH) & (viewing.features["match_0_3"] > _CLEAR_SHARE))
