"""Ranks a row's own shortlist together with the places of its companions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.fusion.answers import NO_CHANCE, Answers, Verdict, shortlist
from wherefrom.fusion.calibration import doubts
from wherefrom.fusion.evidence import Candidates, best_of_each_row, closeness, row_offsets
from wherefrom.fusion.network import Features, Network, best_among, probability
from wherefrom.fusion.owner.companions import Companions
from wherefrom.fusion.owner.pairs import Pairs
from wherefrom.fusion.owner.telling import told
from wherefrom.fusion.ranker import RANKED_RADII_KM, is_plausible, merit
from wherefrom.fusion.text_pass import SHORTLIST
from wherefrom.gazetteer import Gazetteer
from wherefrom.kernels import Array, kernel
from wherefrom.sphere import squared_km

_COMPANIONS = 6
_REACHES_KM = (0.5, 2.0, 20.0, 200.0, 1000.0)
_CHANCE_STEPS = (0, 1, 3, 5, 6)  # the ranked radius that goes with each reach
_BACKING = ("own", "best_companion", "companions")
_SCALES, _KINDS = len(_REACHES_KM), len(_BACKING)
_SAME_DAY = 20 - np.log(86_400)  # as a nearness
_HEAD_START = 0.4  # in merit, of which a certainty has 5
_DRIFT_KM_A_DAY, _MOST_DRIFT_KM = 10.0, 500.0
_FAIR_COMPANION = 0.4  # its chance of being within 500 km
_TIMINGS = ("taken_nearness", "uploaded_nearness", "given", "bracket_km")
_DOUBTED = (
    *_TIMINGS,
    "is_own_winner",
    "its_given",
    "its_lean",
    "own_chance_3",
    "own_chance_6",
    "companions_20",
    "companions_200",
)


@dataclass(frozen=True)
class Conference:
    """The voices on some rows: each row's own shortlist, then its likeliest companions."""

    candidates: Candidates
    first: Array
    pairs: Pairs
    pair: Array  # or -1 for the row's own voices
    chances: Array
    features: Features

    @classmethod
    def of(cls, photo: Array, own: Answers, companions: Companions, network: Network) -> Self:
        photos = companions.photos
        pairs = companions.pairs(photo)
        logits, timings = (
            network(pairs.features),
            np.array([pairs.features[name] for name in _TIMINGS], np.float32),
        )
        soonest = dict(zip(_TIMINGS, best_among(timings, row_offsets(pairs.row, len(photo))), strict=True))
        heard = best_of_each_row(pairs.row, merit(logits) + 10 * pairs.features["by_the_clock"], _COMPANIONS)
        own_row, slot = np.nonzero(own.logits[:, :SHORTLIST, -1] > NO_CHANCE)
        voices = (
            (own_row, pairs.row[heard]),
            (own.point[own_row, slot], pairs.point[heard]),
            (
                own.place[own_row, slot],
                np.where(pairs.features["between"], -1, photos.place[pairs.other])[heard],
            ),
            (np.full(len(slot), -1), heard),
            (own.logits[own_row, slot], logits.T[heard]),
            (slot == 0, np.zeros(len(heard), bool)),
        )
        order = np.argsort(np.concatenate(voices[0]), kind="stable")
        row, point, place, pair, logits, is_winner = (np.concatenate(both)[order] for both in voices)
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
        return cls(Candidates(row, point, place, row), first, pairs, pair, chances, features)


@kernel
def _backing(first: Array, point: Array, chances: Array, is_own: Array) -> Array:
    """How far the row's other voices agree with each one."""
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


def by_owner(
    photo: Array, own: Answers, companions: Companions, gazetteer: Gazetteer, networks: Mapping[str, Network]
) -> Verdict:
    """`own` is what the first pass said of each `photo`."""
    heard = Conference.of(photo, own, companions, networks["companion"])
    logits = networks["owner_ranker"](heard.features, rivals=heard.first)
    # Geotagged photos of the same day are hard to beat, so anything else must do so clearly.
    is_plain = heard.features["its_by_the_clock"] * (heard.features["its_taken_nearness"] > _SAME_DAY)
    best, point, place, listed = shortlist(
        heard.candidates, logits, own.point.shape[1], _HEAD_START * is_plain
    )

    # The companion that speaks most for the winner, if any is near it.
    telling = heard.chances[:, RANKED_RADII_KM.index(500.0)] * (heard.pair >= 0)
    away = heard.candidates.km_from(best)
    telling = telling / (1 + away / 200) ** 2
    witness = best_of_each_row(
        heard.candidates.row, telling + (np.arange(len(telling)) == best[heard.candidates.row]) * telling, 1
    )
    has_witness = telling[witness] >= _FAIR_COMPANION
    stays = np.linalg.norm(point[:, 0] - own.point[:, 0], axis=1) < 0.3
    stays &= own.is_answered | ~has_witness
    place[:, 0] = np.where(stays, own.place[:, 0], place[:, 0])

    # A geotagged photo of the same day at the same spot says more than words that may have come from it.
    plain = best_of_each_row(heard.candidates.row, is_plain, 1)
    by_the_clock = (is_plain[plain] > 0) & (away[plain] < 0.3)
    reason, by = told(companions.photos, heard.pairs, heard.pair[np.where(by_the_clock, plain, witness)])
    by_text = stays & ~by_the_clock
    source, evidence = np.where(by_text, own.source, by), np.where(by_text, own.evidence, reason)
    is_answered = np.where(
        stays, own.is_answered, (own.is_answered | has_witness) & is_plausible(logits[:, best])
    )
    extent = gazetteer.tables.places.extent_km[place[:, 0]] * (place[:, 0] >= 0)
    return Verdict(
        Answers(point, place, listed, is_answered, own.searched, source, evidence),
        doubts(
            heard.candidates, heard.first, logits, best, {name: heard.features[name] for name in _DOUBTED}
        ),
        least_km=np.maximum(0.7 * extent, _drift_km(heard, best, is_plain, own)),
        most_km=np.minimum.reduceat(
            np.append(heard.pairs.within_km, np.inf)[heard.pair] + away, heard.first[:-1]
        ),
    )


def _drift_km(heard: Conference, best: Array, is_plain: Array, own: Answers) -> Array:
    """How far someone may well have gone since the photos that a row follows, whatever their habits."""
    same_day = (np.append(heard.pairs.least_km, 0)[heard.pair] * is_plain)[best]
    taken, uploaded = (heard.features[f"{clock}_nearness"][best] for clock in ("taken", "uploaded"))
    days = np.exp(_SAME_DAY - np.maximum(taken, uploaded)) * (taken > 0) * ~own.is_answered
    return np.asarray(np.maximum(same_day, np.minimum((days - 1) * _DRIFT_KM_A_DAY, _MOST_DRIFT_KM)))
