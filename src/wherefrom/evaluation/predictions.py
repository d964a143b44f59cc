"""A table of estimates, from any system, lined up with the truth."""

import polars as pl

from wherefrom.columns import match_columns
from wherefrom.errors import InputError
from wherefrom.models.inputs import Reader, Source, read_whole
from wherefrom.models.placing import GIVEN
from wherefrom.problems import ProblemLog, logger

_AXES = ("latitude", "longitude")


def matched_predictions(source: Source, truth_ids: pl.Series, id_column: str | None) -> pl.DataFrame:
    """`estimated_latitude`, `estimated_longitude` and `radius_km` for each row of the truth."""
    predictions = _read(source, id_column)
    if not (truth_ids.count() and predictions["id"].count()):
        if len(predictions) != len(truth_ids):
            raise InputError(
                f"The truth has {len(truth_ids):,} rows and the predictions have {len(predictions):,}, so "
                "they cannot be matched by order. Give both an id column."
            )
        return predictions
    _refuse_repeats(truth_ids, "truth")
    _refuse_repeats(predictions["id"], "predictions")
    found = truth_ids.is_in(predictions["id"].drop_nulls().implode()).sum()
    if not found:
        raise InputError(
            f"The truth and the predictions have no id in common: the first are "
            f"{truth_ids.drop_nulls()[0]!r} and {predictions['id'].drop_nulls()[0]!r}. Check the files."
        )
    if found < len(truth_ids):
        logger.warning("Rows with no prediction, counted as misses: %s.", f"{len(truth_ids) - found:,}")
    return truth_ids.to_frame().join(predictions, on="id", how="left", maintain_order="left")


def _read(source: Source, id_column: str | None) -> pl.DataFrame:
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
        headers = match_columns(frame.columns, {"id": id_column} if id_column and id_column in frame else {})
        # The output of `locate` may hold the true position as well.
        if "estimated_latitude" in frame or "estimated_longitude" in frame:
            headers |= {axis: f"estimated_{axis}" for axis in _AXES}
        if not all(headers.get(axis) in frame.columns for axis in _AXES):
            raise InputError(
                "The predictions need the columns estimated_latitude and estimated_longitude, "
                "or else to be a run file: lines of id;latitude;longitude."
            )
        wanted = frame.select(frame[headers[name]].alias(name) for name in ("id", *_AXES) if name in headers)
        items = Reader().to_input(wanted, table, log).items
    if "estimated_by" in frame and (given := (frame["estimated_by"].cast(pl.String) == GIVEN).sum()):
        logger.warning(
            "Predictions that only repeat a given position, and flatter the scores: %s.", f"{given:,}"
        )
    radius = pl.lit(frame.get_column("radius_km", default=None)).cast(pl.String)
    return items.select(
        "id",
        estimated_latitude="latitude",
        estimated_longitude="longitude",
        radius_km=radius.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False),
    )


def _refuse_repeats(ids: pl.Series, owner: str) -> None:
    repeated = ids.filter(ids.is_duplicated()).drop_nulls()
    if len(repeated):
        raise InputError(
            f"The id {repeated[0]!r} is repeated in the {owner}, so rows cannot be matched. "
            "Make the ids unique, or remove them to match by row order."
        )
