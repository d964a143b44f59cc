"""The candidates for rows that have a picture, and what text, scenery and matches say of each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.fusion.answers import NO_CHANCE, Answers
from wherefrom.fusion.evidence import Candidates, closeness, row_offsets
from wherefrom.fusion.network import Features, probability
from wherefrom.fusion.pixels.matches import Matches
from wherefrom.fusion.pixels.scenery import Scenery, Scenes
from wherefrom.fusion.ranker import RANKED_RADII_KM
from wherefrom.fusion.text_pass import SHORTLIST
from wherefrom.gazetteer.area import Area
from wherefrom.kernels import Array, groups_of, kernel
from wherefrom.sphere import positions, squared_km

OWN, SCENE, MATCH = range(3)  # who proposed a candidate

_SCENE_REACHES_KM = np.array([2, 8, 40, 250, 1000, 3000], np.float32)
_MATCH_REACHES_KM = (0.5, 3.0, 40.0, 400.0)
# A softness of similarities, and the similarity at which a lone match is as good as none.
_MATCH_SCALES = ((0.035, 0.74), (0.02, 0.86))
_SPOTS, _MATCHES = 10, 5
_NEAR_A_NAME_KM = (30.0, 500.0)


@dataclass(frozen=True)
class Viewing:
    candidates: Candidates
    first: Array
    proposer: Array
    features: Features

    @classmethod
    def of(cls, own: Answers, scenery: Scenery, scenes: Scenes, matches: Matches, area: Area | None) -> Self:
        """`own` is what the text says of the same rows."""
        allowed = np.ones(len(scenery.place), bool) if area is None else area.places[scenery.place]
        row, spot = _proposed_spots(own, scenery, scenes.chance * allowed)
        is_match = matches.similarity[:, :_MATCHES] > 0
        if area is not None:
            is_match[is_match] = area.holds(*positions(matches.point[:, :_MATCHES][is_match]))
        is_voice = own.logits[:, :SHORTLIST, -1] > NO_CHANCE
        voices, alike = np.nonzero(is_voice), np.nonzero(is_match)
        proposals = (
            (voices[0], row, alike[0]),
            (own.point[voices], scenery.point[spot], matches.point[alike]),
            (own.place[voices], scenery.place[spot], np.full(len(alike[0]), -1)),
            [np.full(len(rows), kind) for kind, rows in enumerate((voices[0], row, alike[0]))],
        )
        order = np.argsort(np.concatenate(proposals[0]), kind="stable")
        row, point, place, proposer = (np.concatenate(each)[order] for each in proposals)
        candidates, first = Candidates(row, point, place, row), row_offsets(row, len(is_voice))
        seen, usual = _masses(row, point, scenes.chance, scenery.usual, scenery.point, _SCENE_REACHES_KM)
        text = _text_features(candidates, own)
        features = {
            "is_own_winner": np.arange(len(row)) == first[row],
            "is_own": proposer == OWN,
            "is_match": proposer == MATCH,
            "placeness": probability(-scenes.everyday / 2)[row],
            **text,
            **_scene_features(seen, usual),
            **_joint_features(text["text_5"], seen, usual, proposer == OWN, first),
            **_match_features(candidates, matches),
        }
        return cls(candidates, first, proposer, features)


def _proposed_spots(own: Answers, scenery: Scenery, chance: Array) -> tuple[Array, Array]:
    """The likeliest of all, and the likeliest near each place that the text suggests."""
    rows = np.arange(len(chance))
    picks = [np.argpartition(-chance, _SPOTS, axis=1)[:, :_SPOTS]]
    for slot in range(SHORTLIST):
        near = _likeliest_near(
            chance, scenery.point, np.ascontiguousarray(own.point[:, slot]), np.array(_NEAR_A_NAME_KM)
        )
        picks.append(np.where(own.logits[:, slot, -1:] > NO_CHANCE, near, -1))
    spot = np.sort(np.hstack(picks), axis=1)
    is_kept = (spot >= 0) & (chance[rows[:, None], spot] > 0) & (np.diff(spot, prepend=-1) > 0)
    return np.nonzero(is_kept)[0], spot[is_kept]


@kernel
def _likeliest_near(chance: Array, spots: Array, point: Array, reaches_km: Array) -> Array:
    best = np.full((len(point), len(reaches_km)), -1)
    for row in range(len(point)):
        for spot in range(len(spots)):
            squared = squared_km(point, row, spots, spot)
            for at, reach in enumerate(reaches_km):
                if squared < reach**2 and (
                    best[row, at] < 0 or chance[row, spot] > chance[row, best[row, at]]
                ):
                    best[row, at] = spot
    return best


def _text_features(candidates: Candidates, own: Answers) -> Features:
    row = candidates.row
    km = np.linalg.norm(own.point[row, :SHORTLIST] - candidates.point[:, None], axis=-1)
    chances = np.maximum.accumulate(probability(own.logits[row, :SHORTLIST]), axis=-1)
    inherited = (chances * _closeness(km[..., None] / np.array(RANKED_RADII_KM, np.float32))).max(axis=1)
    # The chance, by the text, that the truth is as far from its winner as this candidate is.
    ring = np.searchsorted(RANKED_RADII_KM, km[:, 0])
    as_far = 1 - np.pad(chances[:, 0], ((0, 0), (1, 0)))[np.arange(len(row)), ring]
    return {
        **{f"text_{step}": chance for step, chance in enumerate(inherited.T)},
        **{f"text_log_{step}": _log(inherited[:, step], 3e-3) for step in (1, 3, 5, 6)},
        **{f"winner_{step}": chances[:, 0, step] for step in (1, 3, 6)},
        "text_as_far": _log(as_far, 3e-3),
    }


def _joint_features(by_text: Array, seen: Array, usual: Array, is_own: Array, first: Array) -> Features:
    """Bayes' rule, which few rows would teach: the text's chances times the picture's odds."""
    row, opening = groups_of(first), first[:-1]
    lift = np.exp(np.log((seen[2:5] + 1e-4) / (usual[2:5] + 1e-4)).mean(axis=0))
    elsewhere = np.maximum(1 - np.add.reduceat(by_text * is_own, opening), 0.005)
    whole = np.add.reduceat(by_text * lift * is_own, opening) + elsewhere
    joint = np.minimum((by_text * lift + elsewhere[row] * seen[3]) / whole[row], 1)
    return {"joint": joint, "joint_log": _log(joint, 3e-3)}


def _scene_features(seen: Array, usual: Array) -> Features:
    return {
        **{f"scene_{reach:g}": np.sqrt(seen[at]) for at, reach in enumerate(_SCENE_REACHES_KM)},
        **{f"scene_log_{reach:g}": _log(seen[at], 1e-4) for at, reach in enumerate(_SCENE_REACHES_KM)},
        **{f"scene_sure_{_SCENE_REACHES_KM[at]:g}": -np.log(1.01 - seen[at]) for at in (1, 2, 3)},
        **{f"usual_{_SCENE_REACHES_KM[at]:g}": _log(usual[at], 1e-4) for at in (2, 4)},
    }


@kernel
def _masses(
    row: Array, point: Array, chance: Array, usual: Array, spots: Array, reaches_km: Array
) -> tuple[Array, Array]:
    """The chance within each reach of each point, after looking and before."""
    after, before = np.zeros((2, len(reaches_km), len(row)), np.float32)
    squared = np.empty(len(spots), np.float32)
    for at in range(len(row)):
        its_chance = chance[row[at]]
        for spot in range(len(spots)):
            squared[spot] = squared_km(point, at, spots, spot)
        for scale, reach in enumerate(reaches_km):
            seen = expected = np.float32(0)
            for spot in range(len(spots)):
                share = closeness(squared[spot] / (reach * reach))
                seen += share * its_chance[spot]
                expected += share * usual[spot]
            after[scale, at], before[scale, at] = seen, expected
    return after, before


def _match_features(candidates: Candidates, matches: Matches) -> Features:
    """Shares, since the more pictures a model has, the more alike the nearest is by chance."""
    row, features = candidates.row, {}
    km = np.linalg.norm(matches.point[row] - candidates.point[:, None], axis=-1)
    near = {reach: _closeness(km / reach) for reach in _MATCH_REACHES_KM}
    for number, (softness, neutral) in enumerate(_MATCH_SCALES):
        weight = matches.voice * np.exp((matches.similarity - neutral) / softness)
        share = (weight / (1 + weight.sum(axis=1, keepdims=True)))[row]
        for reach, nearness in near.items():
            features[f"match_{number}_{reach:g}"] = (share * nearness).sum(axis=1)
        features[f"own_match_{number}"] = (share * near[40.0] * matches.is_own[row]).sum(axis=1)
    verified = (np.log(np.maximum(matches.squares, 5) / 5).clip(max=1.5))[row]
    return features | {f"verified_{reach:g}": (verified * near[reach]).max(axis=1) for reach in (0.5, 40.0)}


def _closeness(share_of_reach: Array) -> Array:
    return np.asarray(np.maximum(1 - share_of_reach**2, 0) ** 2)


def _log(share: Array, floor: float) -> Array:
    return np.log1p(share / floor)
