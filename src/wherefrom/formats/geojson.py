"""GeoJSON, written only: a point for each estimate."""

from typing import IO

import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats.flat import json_lines, without_bytes
from wherefrom.formats.table import Table

_AXES = ("estimated_longitude", "estimated_latitude")


def write(frame: pl.DataFrame, stream: IO[bytes], like: Table) -> None:
    if not set(_AXES) <= set(frame.columns):
        raise OutputError(
            "GeoJSON is for estimates, and this table has none. Write .csv or .parquet instead."
        )
    axes = pl.col(_AXES).cast(pl.Float64)
    point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list(axes))
    features = pl.DataFrame([without_bytes(column) for column in frame]).select(
        type=pl.lit("Feature"),
        geometry=pl.when(pl.all_horizontal(axes.is_finite())).then(point),
        properties=pl.struct(pl.all()),
    )
    listed = json_lines(features).rstrip("\n").replace("\n", ",\n")
    stream.write(f'{{"type":"FeatureCollection","features":[\n{listed}\n]}}\n'.encode())
