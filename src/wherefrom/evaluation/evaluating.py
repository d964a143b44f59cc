"""Scoring a model, or a table of estimates, against known positions."""

import os
from collections.abc import Mapping, Sequence

import polars as pl

from wherefrom.errors import InputError
from wherefrom.evaluation.predictions import matched_predictions
from wherefrom.evaluation.scores import Scores, score
from wherefrom.models.inputs import Ids, Reader, Source
from wherefrom.models.model import Model, load
from wherefrom.models.position_tags import strip_position_tags
from wherefrom.models.problems import logger
from wherefrom.sphere import geodesic_km

# Flickr's accuracy describes the geotag, so a photo that needs placing would not have it.
_HIDDEN_COLUMNS = ("latitude", "longitude", "accuracy")


def evaluate(
    truth: "Source | Sequence[Source]",
    *,
    model: Model | str | os.PathLike[str] | None = None,
    predictions: "Source | None" = None,
    always: bool = False,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "Source | Sequence[Source] | None" = None,
    only: "Ids | None" = None,
    without: "Ids | None" = None,
) -> Scores:
    """Hide every position in `truth`, place its rows, and score those that had one.

    Args:
        truth: A file or frame with positions, or a list of them.
        model: A model or its folder. Without one, the gazetteer alone is scored.
        predictions: Estimates to score instead, matched on `id`, or by row order where there are no ids.
        always: Give a best guess where there is no evidence.
        columns: Our column names mapped to those of `truth`.
        tag_separator: What separates tags in a cell, if not what it seems to be.
        positions, only, without: As for `Model.locate`.

    >>> truth = pl.DataFrame({"tags": ["lisboa", "IMG_0042"], "lat": [38.71, 1.5], "lon": [-9.14, 2.5]})
    >>> evaluate(truth).within_km[10]
    0.5
    """
    if predictions is not None and (model is not None or always):
        raise InputError("Predictions are scored as they are. Leave out the model and --always.")
    if isinstance(model, str | os.PathLike):
        model = load(model)
    items = (
        Reader(
            columns=columns,
            tag_separator=tag_separator,
            positions=positions,
            only=only,
            without=without,
            need_positions=True,
        )
        .read(truth)
        .items
    )
    known = items["latitude"].is_not_null()
    if not known.any():
        raise InputError("No row has a position to compare with. Give rows with a latitude and a longitude.")
    if not known.all():
        logger.warning(
            "Left out %s of %s rows for having no position.", f"{(~known).sum():,}", f"{len(known):,}"
        )
    if predictions is None:
        estimates = (model or Model()).place(_without_positions(items), always=always)
    else:
        estimates = matched_predictions(predictions, items["id"], (columns or {}).get("id"))
    items, estimates = items.filter(known), estimates.filter(known)
    error_km = geodesic_km(
        items["latitude"].to_numpy(),
        items["longitude"].to_numpy(),
        estimates["estimated_latitude"].to_numpy(),
        estimates["estimated_longitude"].to_numpy(),
    )
    return score(error_km, estimates["radius_km"].to_numpy())


def _without_positions(items: pl.DataFrame) -> pl.DataFrame:
    return strip_position_tags(items).with_columns(items[name].clear(len(items)) for name in _HIDDEN_COLUMNS)
