"""A stage gathers candidates for some rows. Ranking them, and the radius, are the same for every stage."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.fusion.candidates import RANKED_RADII_KM, CandidateSet, Ranking, shortlist
from wherefrom.fusion.network import Features, Network, feature, probability
from wherefrom.fusion.reasons import MOST_REASONS, Reasons
from wherefrom.fusion.store.build import TermModel
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area, Limits
from wherefrom.items import ITEM_SCHEMA

if TYPE_CHECKING:
    from wherefrom.fusion.pixels.picture_index import PictureIndex
    from wherefrom.vision.networks import NetworkFiles

Networks: TypeAlias = Mapping[str, Network]
_Found = TypeVar("_Found", bound=CandidateSet)

SEARCHED_PICTURE = 2
MOST_LISTED = 7
CLEAR_KM = 100.0  # an answer with no wider a radius is not made worse by a later stage

# The network says how likely the error is to be below each of these.
ERROR_STEPS_KM = np.geomspace(0.05, 12_800, 19)
_LEVELS = np.linspace(0.83, 0.9, 8)[:, None]
_PRICE_OF_WIDTH = 0.02  # in chance, for each factor of e
_WRITTEN_KM = 25.0
_WIDE, _PRICE_OF_PLACE = ERROR_STEPS_KM > 20, 0.12
_RIVALS_BEYOND_KM = (3, 30, 300, 2000)


@dataclass(frozen=True, kw_only=True)
class Context:
    """The rows to place, and all else that a stage may go by."""

    items: pl.DataFrame
    gazetteer: Gazetteer
    area: Area | None = None  # that answers are limited to
    limits: Limits | None = None  # from the rows' own columns
    term_models: Sequence[TermModel] = ()
    given: pl.DataFrame = field(
        default_factory=ITEM_SCHEMA.to_frame
    )  # items with a position, and perhaps CIRCLE
    given_terms: TermModel | None = None  # learned from all such items, if several owners have them
    picture_indexes: "Sequence[PictureIndex]" = ()
    image_network: "NetworkFiles | None" = None  # if pictures are to be looked at
    tracks: pl.DataFrame | None = None
    # These three go by a part of a device's name.
    clock_offsets: Mapping[str, int] = field(default_factory=dict)
    carriers: Mapping[str, str] = field(default_factory=dict)
    scanners: Sequence[str] = ()
    home: Array | None = None  # a point

    @cached_property
    def owners_given(self) -> pl.DataFrame:
        """Those of `given` whose owners have rows to place."""
        return self.given.filter(
            self.given["owner"].is_in(self.items["owner"].unique().implode()).fill_null(False)
        )

    @cached_property
    def items_and_given(self) -> pl.DataFrame:
        return pl.concat(rows[ITEM_SCHEMA.names()] for rows in (self.items, self.owners_given))


class Answers(NamedTuple):
    """For each row, a shortlist of distinct spots with the winner first, and why it won."""

    point: Array
    place: Array
    logits: Array  # along the last axis, one for each of RANKED_RADII_KM
    radius_km: Array
    place_radius_km: Array
    confidence: Array
    is_answered: Array
    searched: Array  # 0 for nothing, 1 for a text, or SEARCHED_PICTURE
    listed: Array  # the separate places that its text names, as `listed_places` gives them
    source: Array  # of objects
    reasons: Reasons

    @classmethod
    def blank(cls, rows: int, listed: int) -> Self:
        return cls(
            np.zeros((rows, listed, 3), np.float32),
            np.zeros((rows, listed), np.int64),
            np.zeros((rows, listed, len(RANKED_RADII_KM)), np.float32),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(rows, bool),
            np.zeros(rows, np.int8),
            np.full((rows, MOST_LISTED), -1, np.int32),
            np.zeros(rows, object),
            Reasons.none(rows, MOST_REASONS),
        )

    def take(self, rows: Array | slice) -> Self:
        parts: list[Any] = [*(part[rows] for part in self[:-1]), self.reasons.take(rows)]
        return type(self)(*parts)

    def ranked(self, ranking: Ranking, **changes: Any) -> Self:
        """With the ranking's shortlist in place of its own."""
        listed: dict[str, Any] = {
            "point": ranking.point,
            "place": ranking.place,
            "logits": ranking.listed_logits,
        }
        return self._replace(**listed | changes)

    def put(self, rows: Array, others: "Answers") -> None:
        for part, other in zip((*self[:-1], *self.reasons), (*others[:-1], *others.reasons), strict=True):
            part[rows] = other


class Stage(Protocol[_Found]):
    name: ClassVar[str]  # its networks are f"{name}_ranker" and f"{name}_calibration"
    weights_file: ClassVar[Path]
    calibration_inputs: ClassVar[tuple[str, ...]]  # among the ranker's features

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        """Once every row has been through the stages before. None if there is nothing to do."""

    def candidates(self, start: int, end: int, previous: Answers, networks: Networks) -> Iterator[_Found]:
        """For those of the rows from `start` to `end` that it has something to say about."""

    def bonus(self, found: _Found, logits: Array, previous: Answers) -> Array | float:
        """Added to each candidate's score. From here on, `previous` holds only the rows of `found`."""
        return 0.0

    def explain(self, found: _Found, ranking: Ranking, previous: Answers) -> "Conclusion": ...

    def finish(self, answers: Answers) -> None:
        """Once every row has been through it. It may change them."""
        return


class Conclusion(NamedTuple):
    answers: Answers  # but for their radii and confidence
    least_km: Array  # bounds on the radius
    most_km: Array
    extent_km: Array  # of the winner's place, or 0
    is_new: Array | None = None  # where the stage adds something, if not everywhere


class StageResult(NamedTuple):
    rows: Array
    conclusion: Conclusion
    calibration_features: Features


def stage_results(
    stage: Stage[Any], start: int, end: int, previous: Answers, networks: Networks
) -> Iterator[StageResult]:
    """All but the radius."""
    for found in stage.candidates(start, end, previous, networks):
        earlier = previous.take(found.rows)
        logits = networks[f"{stage.name}_ranker"](found.features, found.offsets, found.absent)
        if found.prior_logits is not None:
            logits += found.prior_logits
        bonus = stage.bonus(found, logits, earlier)
        ranking = shortlist(found.candidates, logits, earlier.point.shape[1], bonus)
        shown = calibration_features(found, ranking, stage.calibration_inputs)
        yield StageResult(found.rows, stage.explain(found, ranking, earlier), shown)


def run_stage(stage: Stage[Any], start: int, end: int, answers: Answers, networks: Networks) -> None:
    """Replaces the answers of the rows from `start` to `end` that the stage adds to."""
    calibration = networks[f"{stage.name}_calibration"]
    for rows, (new, least_km, most_km, extent, is_new), shown in stage_results(
        stage, start, end, answers, networks
    ):
        new = new._replace(**circles(shown, calibration, least_km, most_km, extent)._asdict())
        answers.put(*((rows, new) if is_new is None else (rows[is_new], new.take(is_new))))


def least_radius_km(gazetteer: Gazetteer, place: Array) -> Array:
    """An item may be anywhere in a named place."""
    return np.asarray(0.7 * extent_km(gazetteer, place))


def extent_km(gazetteer: Gazetteer, place: Array) -> Array:
    return np.asarray(gazetteer.tables.places.extent_km[place] * (place >= 0))


class Circles(NamedTuple):
    radius_km: Array  # about the 90th percentile of the error
    place_radius_km: Array  # the same, if the place is the right one
    confidence: Array  # the chance of being within that


def calibration_features(found: CandidateSet, ranking: Ranking, more: Iterable[str]) -> Features:
    """Of each row's winner: its own chances, its rivals', and `more` of the ranker's features."""
    logits, best = ranking.logits, ranking.best
    away, chance = found.candidates.km_from(best), probability(logits[5])
    shown = {f"logit_{step}": logit for step, logit in enumerate(logits[:, best])}
    for km in _RIVALS_BEYOND_KM:
        shown[f"rival_{km}"] = np.sqrt(np.maximum.reduceat(chance * (away > km), found.offsets[:-1]))
    none = np.zeros(len(away), np.float32)
    return shown | {name: feature(found.features, name, found.absent, none)[best] for name in more}


def chances_within(logits: Array) -> Array:
    return np.maximum.accumulate(probability(logits), axis=0)


def radius_km(chances: Array, level: Array) -> Array:
    """The distances at which the chances reach each row of levels, interpolated on a log scale."""
    rows = np.arange(chances.shape[1])
    chances = np.vstack([np.zeros(len(rows)), chances, np.ones(len(rows))])
    steps = np.log([ERROR_STEPS_KM[0] / 2, *ERROR_STEPS_KM, FARTHEST_KM])
    above = (chances < level[:, None]).sum(axis=1)
    low, high = chances[above - 1, rows], chances[above, rows]
    return np.asarray(
        np.exp(steps[above - 1] + (level - low) / (high - low) * (steps[above] - steps[above - 1]))
    )


def chance_within(chances: Array, km: Array) -> Array:
    """Each row's chance at its own distance, interpolated on a log scale."""
    at = np.interp(np.log(km), np.log(ERROR_STEPS_KM), np.arange(len(ERROR_STEPS_KM)))
    below, rows = np.minimum(at.astype(np.int64), len(chances) - 2), np.arange(len(km))
    return np.asarray(chances[below, rows] + (at - below) * (chances[below + 1, rows] - chances[below, rows]))


def circles(
    shown: Features, calibration: Network, least_km: Array, most_km: Array, extent_km: Array
) -> Circles:
    """`least_km` and `most_km` bound the radius. `extent_km` is that of the named place, or 0."""
    chances = chances_within(calibration(shown))
    # Errors are either small or continental, so a point of chance either way can swing the 90th percentile a
    # hundredfold. A slightly lower one is taken where it is far smaller.
    radii = radius_km(chances, _LEVELS)
    best = (_LEVELS - _PRICE_OF_WIDTH * np.log(radii)).argmax(axis=0)
    radius = radii[best, np.arange(len(best))]
    # So is one down to the 80th that makes an answer worth writing, if its misses are near misses.
    near, fairly_near = (
        chance_within(chances, np.full(len(best), km)) for km in (_WRITTEN_KM, 4 * _WRITTEN_KM)
    )
    radius = np.where((near > 0.8) & (fairly_near > 0.93), np.minimum(radius, _WRITTEN_KM), radius).clip(
        least_km, most_km
    )

    # The place is right as far out as its name reaches or, with no name, as far as the chance grows quickly.
    gain = chances[_WIDE] - _PRICE_OF_PLACE * np.log(ERROR_STEPS_KM[_WIDE, None])
    reach = np.where(extent_km > 0, 1.5 * extent_km + 35, 1.5 * ERROR_STEPS_KM[_WIDE][gain.argmax(axis=0)])
    level = 0.9 * np.maximum(chance_within(chances, reach), 1e-6)
    place_radius = np.minimum(np.maximum(radius_km(chances, level[None])[0], 0.7 * extent_km), radius)
    confidence = chance_within(chances, place_radius)
    is_certain = (place_radius == most_km) & (confidence < _LEVELS[0])  # by more than the network is shown
    return Circles(radius, place_radius, np.where(is_certain, _LEVELS[0], confidence))
