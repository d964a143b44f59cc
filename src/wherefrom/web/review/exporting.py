"""The reviewed rows as a file to download."""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from wherefrom.cells import as_text
from wherefrom.columns import names_to_free
from wherefrom.formats import write_table
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.models.placing import GIVEN
from wherefrom.models.reviewed import REVIEW
from wherefrom.web.review.desk import Desk

_PROTOCOL = "wherefrom: an estimate's uncertainty is the radius that holds 9 times in 10"


def exported(desk: Desk, ending: str, *, darwin_core: bool) -> bytes:
    rows, answers, table = desk.rows.frame, desk.answers(), desk.rows.table
    assert table is not None
    names = names_to_free(rows.columns, ESTIMATE_COLUMNS)
    rows, table = rows.rename(names), table.rename(names)
    frame = _with_darwin_core(rows, answers) if darwin_core else rows.with_columns(answers)
    if darwin_core and ending == "geojson":
        frame = frame.with_columns(answers[ESTIMATE_COLUMNS[:2]])
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, file := Path(folder, f"export.{ending}"), like=replace(table, is_for_sharing=True))
        return file.read_bytes()


def _with_darwin_core(rows: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Where the table has such a column already, only the rows that we placed are filled in."""
    source = pl.col("estimated_by")
    is_ours = (source != GIVEN).fill_null(False)
    status = pl.when(source == REVIEW).then(pl.lit("verified by data custodian"))
    terms = answers.select(
        decimalLatitude="estimated_latitude",
        decimalLongitude="estimated_longitude",
        geodeticDatum=pl.when(source.is_not_null()).then(pl.lit("EPSG:4326")),
        coordinateUncertaintyInMeters=pl.when(is_ours).then(
            (pl.col("radius_km") * 1000).round().cast(pl.Int64)
        ),
        georeferenceProtocol=pl.when(is_ours).then(pl.lit(_PROTOCOL)),
        georeferenceVerificationStatus=pl.when(is_ours).then(
            status.otherwise(pl.lit("requires verification"))
        ),
        georeferenceRemarks=pl.when(is_ours).then(
            pl.concat_str("estimated_place", "evidence", separator=": ", ignore_nulls=True)
        ),
    )
    filled = answers.select(is_ours).to_series()

    def merged(ours: pl.Series) -> pl.Series:
        if ours.name not in rows.columns:
            return ours
        theirs = rows[ours.name]
        if ours.dtype.is_numeric() and theirs.dtype.is_numeric():
            return ours.cast(pl.Float64).zip_with(filled, theirs.cast(pl.Float64))
        return ours.cast(pl.String).zip_with(filled, as_text(theirs))

    return rows.drop(ESTIMATE_COLUMNS, strict=False).with_columns(map(merged, terms))
