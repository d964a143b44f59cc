"""What in a picture speaks for a position, in words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.fusion.pixels.scenery import Scenery, Scenes
from wherefrom.fusion.pixels.sight import Sight
from wherefrom.gazetteer import Gazetteer
from wherefrom.kernels import Array

SAME_SCENE_SQUARES = 9  # unrelated pictures reach 7
_MATCH_KM, _SCENE_KM = 25.0, 300.0
_CLOSE_LIKENESS = 0.8
_FAIR_SCENE = 0.3  # the chance around the position
_EVERYDAY = 1.0  # a logit


@dataclass(frozen=True)
class Witnesses:
    """For each row, the match and the place that speak most for its position."""

    sight: Sight
    slot: Array  # among the matches, or -1 if the place says more
    place: Array
    is_fair: Array
    is_verified: Array  # by local features

    @classmethod
    def of(cls, point: Array, place: Array, sight: Sight, scenery: Scenery, scenes: Scenes) -> Self:
        rows, matches = np.arange(len(point)), sight.matches
        away = np.linalg.norm(matches.point - point[:, None], axis=-1)
        is_same = matches.squares >= SAME_SCENE_SQUARES
        standing = np.where(away < _MATCH_KM, matches.similarity + is_same + (away == 0) / 20, -1)
        slot = standing.argmax(axis=1)
        is_alike = standing[rows, slot] >= np.maximum(matches.similarity[:, 0] - 0.02, _CLOSE_LIKENESS)

        squared = (
            (point**2).sum(axis=1)[:, None] + (scenery.point**2).sum(axis=1) - 2 * point @ scenery.point.T
        )
        around = scenes.chance * (squared < _SCENE_KM**2)
        is_scenic = (around.sum(axis=1) >= _FAIR_SCENE) & (scenes.everyday < _EVERYDAY)
        spot = (around + (scenery.place == place[:, None]) + scenes.chance * 1e-6).argmax(axis=1)
        is_verified = (is_same & (away < _MATCH_KM))[rows, slot]
        is_matched = is_verified | (is_alike & ~is_scenic) | (away[rows, slot] == 0)
        return cls(
            sight, np.where(is_matched, slot, -1), scenery.place[spot], is_alike | is_scenic, is_verified
        )

    def told(self, gazetteer: Gazetteer) -> Array:
        told = "the picture looks like " + gazetteer.labels["estimated_place"].strings(self.place)
        row, matches = np.flatnonzero(self.slot >= 0), self.sight.matches
        for number, album in enumerate(self.sight.albums):
            its = row[matches.album[row, self.slot[row]] == number]
            verb = np.where(self.is_verified[its], "shows the same scene as", "resembles")
            names = album.pictures.name.strings(matches.picture[its, self.slot[its]])
            told[its] = "the picture " + verb.astype(object) + " the geotagged " + names
        return np.asarray(told)
