"""The candidates for rows that have a picture, and what text, scenes and matches say of each."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy  # its parts load on first use

from wherefrom import gazetteer
from wherefrom.core.kernels import Array, Runs, groups_of, kernel
from wherefrom.core.sphere import positions, squared_km
from wherefrom.fusion.candidates import (
    NO_CHANCE,
    RANKED_RADII_KM,
    SHORTLIST,
    Candidates,
    CandidateSet,
    closeness,
    row_offsets,
)
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.pixels.picture_index import Matches
from wherefrom.fusion.stage import Answers
from wherefrom.gazetteer.area import Area
from wherefrom.gazetteer.schema import PARENTS, Kind
from wherefrom.vision.place_prompts import PlacePrompts

_SHARPNESS = 100.0  # about what image-text networks multiply similarities by
_NEIGHBOURHOOD_KM = 300.0

OWN, SCENE, MATCH = range(3)  # who proposed a candidate

_SCENE_REACHES_KM = np.array([2, 8, 40, 250, 1000, 3000], np.float32)
_MATCH_REACHES_KM = (0.5, 3.0, 40.0, 400.0)
# A softness of similarities, and the similarity at which a lone match is as good as none.
_MATCH_SCALES = ((0.035, 0.74), (0.02, 0.86))
_SPOTS, _MATCHES = 10, 5
_NEAR_A_NAME_KM = (30.0, 500.0)


class Ingredients(NamedTuple):
    """A spot's score is a weighted sum: of the picture's similarity to some vectors, and of some numbers."""

    place: Array
    vectors: dict[str, Array]
    numbers: dict[str, Array]

    @classmethod
    def of(cls, prompts: PlacePrompts) -> Self:
        known = gazetteer.packaged_only().tables
        is_spot = np.isin(known.places.kind[prompts.place], (Kind.TOWN, Kind.LANDMARK))
        place, own = prompts.place[is_spot], prompts.vectors[is_spot]
        is_landmark = (known.places.kind[place] == Kind.LANDMARK).astype(np.float32)
        of_towns, point = own[is_landmark == 0], known.places.point[place]
        nearness = point @ point[is_landmark == 0].T / np.float32(_NEIGHBOURHOOD_KM**2)
        around = scipy.special.softmax(nearness, axis=1) @ of_towns
        vectors = {
            "town": own * (1 - is_landmark[:, None]),
            "landmark": own * is_landmark[:, None],
            "around": around,
            "any_town": np.outer(is_landmark, of_towns.mean(axis=0)),
            "any_landmark": np.outer(is_landmark, is_landmark @ own / is_landmark.sum()),
        }
        wider = own
        for level in ("country", "region"):
            parent = known.places.parents[place, PARENTS.index(level)]
            at = np.searchsorted(prompts.place, parent).clip(max=len(prompts.place) - 1)
            wider = vectors[level] = np.where(
                (prompts.place[at] == parent)[:, None], prompts.vectors[at], wider
            )
        fame = known.places.fame[place]
        numbers = {"is_landmark": is_landmark, "fame": fame, "landmark_fame": fame * is_landmark}
        return cls(place, {name: each * np.float32(_SHARPNESS) for name, each in vectors.items()}, numbers)


class Scenes(NamedTuple):
    chance: Array  # a row a picture, a column a spot
    everyday: Array  # a logit: how much more it looks like a cat, a meal or the like than like any spot


@dataclass(frozen=True)
class SceneScorer:
    """The towns and landmarks that pictures are held against."""

    place: Array
    point: Array
    usual: Array  # each one's chance before looking
    _vectors: Array
    _bias: Array
    _prompts: PlacePrompts

    @classmethod
    def of(cls, prompts: PlacePrompts, weights: Network) -> Self:
        """`weights` is one linear layer over the ingredients."""
        parts, weight = Ingredients.of(prompts), dict(zip(weights.inputs, weights.parameters, strict=False))
        vectors, bias = (
            np.sum([weight[name] * each for name, each in group.items()], axis=0)
            for group in (parts.vectors, parts.numbers)
        )
        point = gazetteer.packaged_only().tables.places.point[parts.place]
        return cls(parts.place, point, scipy.special.softmax(bias), vectors, bias, prompts)

    def scenes(self, frames: Runs) -> Scenes:
        """A video's frames vote, each by how much it shows of a place."""
        seen, opening = frames.rows.astype(np.float32), frames.first[:-1]
        subjects, places = (
            scipy.special.logsumexp(_SHARPNESS * seen @ each.T, axis=1) - np.log(len(each)) / 2
            for each in (self._prompts.subjects, self._prompts.vectors)
        )
        everyday = (subjects - places).astype(np.float32)
        vote = probability(-everyday) + np.float32(0.01)
        vote /= np.add.reduceat(vote, opening)[groups_of(frames.first)]
        chance = scipy.special.softmax(seen @ self._vectors.T + self._bias, axis=1) * vote[:, None]
        if len(chance) > len(opening):
            chance = np.add.reduceat(chance, opening)
        return Scenes(chance, np.add.reduceat(everyday * vote, opening))


@dataclass(frozen=True, kw_only=True)
class PixelCandidates(CandidateSet):
    proposer: Array
    scenes: Scenes
    matches: Matches

    @classmethod
    def of(
        cls,
        rows: Array,
        own: Answers,
        scorer: SceneScorer,
        scenes: Scenes,
        matches: Matches,
        area: Area | None,
    ) -> Self:
        """`own` is what the text says of the same rows."""
        allowed = np.ones(len(scorer.place), bool) if area is None else area.places[scorer.place]
        row, spot = _proposed_spots(own, scorer, scenes.chance * allowed)
        is_match = matches.similarity[:, :_MATCHES] > 0
        if area is not None:
            is_match[is_match] = area.holds(*positions(matches.point[:, :_MATCHES][is_match]))
        is_listed = own.logits[:, :SHORTLIST, -1] > NO_CHANCE
        listed, alike = np.nonzero(is_listed), np.nonzero(is_match)
        proposals = (
            (listed[0], row, alike[0]),
            (own.point[listed], scorer.point[spot], matches.point[alike]),
            (own.place[listed], scorer.place[spot], np.full(len(alike[0]), -1)),
            [np.full(len(each), kind) for kind, each in enumerate((listed[0], row, alike[0]))],
        )
        order = np.argsort(np.concatenate(proposals[0]), kind="stable")
        row, point, place, proposer = (np.concatenate(each)[order] for each in proposals)
        candidates, first = Candidates(row, point, place), row_offsets(row, len(is_listed))
        seen, usual = _masses(row, point, scenes.chance, scorer.usual, scorer.point, _SCENE_REACHES_KM)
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
        return cls(
            rows=rows,
            candidates=candidates,
            offsets=first,
            features=features,
            proposer=proposer,
            scenes=scenes,
            matches=matches,
        )


def _proposed_spots(own: Answers, scorer: SceneScorer, chance: Array) -> tuple[Array, Array]:
    """The likeliest of all, and the likeliest near each place that the text suggests."""
    rows = np.arange(len(chance))
    picks = [np.argpartition(-chance, _SPOTS, axis=1)[:, :_SPOTS]]
    for slot in range(SHORTLIST):
        near = _likeliest_near(
            chance, scorer.point, np.ascontiguousarray(own.point[:, slot]), np.array(_NEAR_A_NAME_KM)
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
        weight = matches.vote * np.exp((matches.similarity - neutral) / softness)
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
