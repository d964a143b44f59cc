"""GeoJSON, written only: a point for each estimate."""

from collections.abc import Iterable
from typing import IO

import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats.flat import json_lines, without_bytes
from wherefrom.formats.table import Table

_AXES = ("estimated_longitude", "estimated_latitude")


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    stream.write(b'{"type":"FeatureCollection","features":[\n')
    before = ""
    for frame in frames:
        for rows in _features(frame).iter_slices(200_000):
            stream.write((before + json_lines(rows).rstrip("\n").replace("\n", ",\n")).encode())
            before = ",\n"
    stream.write(b"\n]}\n")


def _features(frame: pl.DataFrame) -> pl.DataFrame:
    if not set(_AXES) <= set(frame.columns):
        raise OutputError(
            "GeoJSON is for estimates, and this table has none. Write .csv or .parquet instead."
        )
    axes = pl.col(_AXES).cast(pl.Float64)
    point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list(axes))
    return pl.DataFrame([without_bytes(column) for column in frame]).select(
        type=pl.lit("Feature"),
        geometry=pl.when(pl.all_horizontal(axes.is_finite())).then(point),
        properties=pl.struct(pl.all()),
    )
