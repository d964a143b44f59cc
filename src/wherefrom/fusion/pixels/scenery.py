"""How much a picture looks like each well-known place."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp, softmax

from wherefrom import gazetteer
from wherefrom.fusion.network import Network, probability
from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.tables import PARENTS
from wherefrom.kernels import Array, Runs, groups_of
from wherefrom.vision.gallery import Gallery

SHARPNESS = 100.0  # about what image-text networks multiply similarities by
_NEIGHBOURHOOD_KM = 300.0


class Ingredients(NamedTuple):
    """A spot's score is a weighted sum: of the picture's similarity to some vectors, and of some numbers."""

    place: Array
    vectors: dict[str, Array]
    numbers: dict[str, Array]

    @classmethod
    def of(cls, gallery: Gallery) -> Self:
        known = gazetteer.packaged_only().tables
        is_spot = np.isin(known.places.kind[gallery.place], (Kind.TOWN, Kind.LANDMARK))
        place, own = gallery.place[is_spot], gallery.vectors[is_spot]
        is_landmark = (known.places.kind[place] == Kind.LANDMARK).astype(np.float32)
        of_towns, point = own[is_landmark == 0], known.places.point[place]
        nearness = point @ point[is_landmark == 0].T / np.float32(_NEIGHBOURHOOD_KM**2)
        around = softmax(nearness, axis=1) @ of_towns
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
            at = np.searchsorted(gallery.place, parent).clip(max=len(gallery.place) - 1)
            wider = vectors[level] = np.where(
                (gallery.place[at] == parent)[:, None], gallery.vectors[at], wider
            )
        fame = known.places.fame[place]
        numbers = {"is_landmark": is_landmark, "fame": fame, "landmark_fame": fame * is_landmark}
        return cls(place, {name: each * np.float32(SHARPNESS) for name, each in vectors.items()}, numbers)


class Scenes(NamedTuple):
    chance: Array  # a row a picture, a column a spot
    everyday: Array  # a logit: how much more it looks like a cat, a meal or the like than like any spot


@dataclass(frozen=True)
class Scenery:
    """The towns and landmarks that pictures are held against."""

    place: Array
    point: Array
    usual: Array  # each one's chance before looking
    _vectors: Array
    _bias: Array
    _gallery: Gallery

    @classmethod
    def of(cls, gallery: Gallery, weights: Network) -> Self:
        """`weights` is one linear layer over the ingredients."""
        parts, weight = Ingredients.of(gallery), dict(zip(weights.inputs, weights.parameters, strict=False))
        vectors, bias = (
            np.sum([weight[name] * each for name, each in group.items()], axis=0)
            for group in (parts.vectors, parts.numbers)
        )
        point = gazetteer.packaged_only().tables.places.point[parts.place]
        return cls(parts.place, point, softmax(bias), vectors, bias, gallery)

    def scenes(self, frames: Runs) -> Scenes:
        """A video's frames vote, each by how much it shows of a place."""
        seen, opening = frames.rows.astype(np.float32), frames.first[:-1]
        subjects, places = (
            logsumexp(SHARPNESS * seen @ each.T, axis=1) - np.log(len(each)) / 2
            for each in (self._gallery.subjects, self._gallery.vectors)
        )
        everyday = (subjects - places).astype(np.float32)
        vote = probability(-everyday) + np.float32(0.01)
        vote /= np.add.reduceat(vote, opening)[groups_of(frames.first)]
        chance = softmax(seen @ self._vectors.T + self._bias, axis=1) * vote[:, None]
        if len(chance) > len(opening):
            chance = np.add.reduceat(chance, opening)
        return Scenes(chance, np.add.reduceat(everyday * vote, opening))
