"""Answers as the columns that `locate` adds."""

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import positions
from wherefrom.fusion.candidates import RANKED_RADII_KM
from wherefrom.fusion.network import probability
from wherefrom.fusion.reasons import phrases, sentences
from wherefrom.fusion.stage import Answers
from wherefrom.gazetteer import Gazetteer

_NO_ANSWER = np.array(
    [
        "no text to go on",
        "nothing in the text points to a place",
        "neither the text nor the picture points to a place",
    ],
    object,
)
_LEAST_PROBABILITY = 0.02
_WIDEST_ALTERNATIVE_KM = 500.0


def estimates(answers: Answers, gazetteer: Gazetteer, *, always: bool, details: bool) -> pl.DataFrame:
    radius_km = answers.radius_km
    latitude, longitude = positions(answers.point[:, 0])
    shown = answers.is_answered | always
    place = _named(gazetteer, answers.place[:, 0], latitude, longitude, answers.place_radius_km, shown)
    name, *parts = (
        texts.gather(place, label)
        for label, texts in gazetteer.labels.columns.items()
        if details or label == "estimated_place"
    )

    def column(name: str, values: Array, otherwise: object = None) -> pl.Series:
        if values.dtype == object:
            return pl.Series(name, np.where(shown, values, np.array(otherwise, object)).tolist(), pl.String)
        return pl.Series(name, np.where(shown, values, np.nan), nan_to_null=True)

    return pl.DataFrame(
        [
            column("estimated_latitude", latitude.round(5)),
            column("estimated_longitude", longitude.round(5)),
            column("radius_km", _rounded_up(radius_km)),
            name,
            column("estimated_by", answers.source),
            column("evidence", sentences(answers.reasons), _NO_ANSWER[answers.searched]),
            column("place_radius_km", _rounded_up(answers.place_radius_km)),
            column("confidence", _confidence(answers)),
            *parts,
        ]
    )


def reasons(answers: Answers, *, always: bool) -> pl.Series:
    """Null where there is no answer."""
    kind = answers.reasons.kind * (answers.is_answered | always)[:, None]
    return phrases(answers.reasons._replace(kind=kind))


def alternatives(answers: Answers, gazetteer: Gazetteer, count: int) -> pl.Series:
    """Each row's likeliest places as JSON: circles that do not overlap, and the chance of each."""
    point, chances = answers.point[:, :count], probability(answers.logits[:, :count])
    is_listed = chances[..., RANKED_RADII_KM.index(_WIDEST_ALTERNATIVE_KM)] >= _LEAST_PROBABILITY
    is_listed &= answers.is_answered[:, None] | (answers.place[:, :count] >= 0)  # not the prior's guess
    apart = np.linalg.norm(point[:, :, None] - point[:, None], axis=-1)
    apart[~is_listed[:, None].repeat(count, axis=1) | np.eye(count, dtype=bool)] = np.inf
    widest = np.minimum(apart.min(axis=2) / 2, _WIDEST_ALTERNATIVE_KM)
    place = answers.place[:, :count]
    widest = np.where(
        place >= 0, np.minimum(widest, 5 * gazetteer.tables.places.extent_km[place] + 30), widest
    )
    # The smallest circle that holds nearly all of the chance that the widest would.
    radii = np.array(RANKED_RADII_KM)
    chances = np.maximum.accumulate(chances, axis=-1) * (radii <= widest[..., None])
    step = (chances >= 0.85 * chances.max(axis=-1, keepdims=True)).argmax(axis=-1)
    chance = np.take_along_axis(chances, step[..., None], axis=-1)[..., 0] * is_listed
    chance /= np.maximum(chance.sum(axis=1, keepdims=True), 1)

    row, slot = np.nonzero(chance >= _LEAST_PROBABILITY)
    (latitude, longitude), radius = positions(point[row, slot]), radii[step[row, slot]]
    # The first is the estimate, whose own figures are calibrated. The rest share what chance that leaves.
    first = _confidence(answers)
    left = np.minimum((1 - first) / np.maximum(chance[:, 1:].sum(axis=1), 1e-9), 1)
    confidence = np.where(slot == 0, first[row], np.floor(chance[row, slot] * left[row] * 1000) / 1000)
    place_radius = np.where(slot == 0, _rounded_up(answers.place_radius_km)[row], radius)
    named = _named(gazetteer, place[row, slot], latitude, longitude, place_radius, np.ones(len(row), bool))
    listed = pl.DataFrame({"row": row}).with_columns(
        place=gazetteer.labels["estimated_place"].gather(named),
        latitude=latitude.round(5),
        longitude=longitude.round(5),
        radius_km=radius,
        probability=np.floor(chance[row, slot].astype(np.float64) * 1000) / 1000,
        place_radius_km=place_radius,
        confidence=confidence,
    )
    text = pl.struct(pl.exclude("row")).struct.json_encode().str.join(",")
    rows = listed.group_by("row", maintain_order=True).agg(text.alias("json"))
    return (
        pl.repeat("[]", len(point), eager=True)
        .scatter(rows["row"], "[" + rows["json"] + "]")
        .alias("alternatives")
    )


def _named(
    gazetteer: Gazetteer, place: Array, latitude: Array, longitude: Array, radius_km: Array, shown: Array
) -> Array:
    place, unnamed = np.where(shown, place, -1), np.flatnonzero((place < 0) & shown)
    if len(unnamed):
        place[unnamed] = gazetteer.place_at(latitude[unnamed], longitude[unnamed], radius_km[unnamed])
    return place


def _confidence(answers: Answers) -> Array:
    return np.asarray(answers.confidence.astype(np.float64).round(2).clip(0.01, 0.99))


def _rounded_up(km: Array) -> Array:
    """To two figures, or three from 1,000 km."""
    step = 10.0 ** np.minimum(np.floor(np.log10(km)) - 1, 1)
    return np.asarray((np.ceil(km / step) * step).round(3))
