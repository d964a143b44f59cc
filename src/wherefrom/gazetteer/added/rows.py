"""The tables that an added gazetteer keeps. They hold what the files said; fame is worked out on merging."""

from typing import Literal, NamedTuple

import polars as pl

Part = Literal["own", "geonames", "alternates"]

_PLACE = {
    "name": pl.String(),
    "alternates": pl.List(pl.String),
    "latitude": pl.Float64(),
    "longitude": pl.Float64(),
    "population": pl.Int64(),
}
SCHEMAS: dict[Part, pl.Schema] = {
    "own": pl.Schema({**_PLACE, "extent_km": pl.Float64()}),
    "geonames": pl.Schema(
        {"geonames_id": pl.Int32(), **_PLACE, "feature": pl.String(), "country_code": pl.String()}
    ),
    "alternates": pl.Schema({"geonames_id": pl.Int32(), "name": pl.String()}),
}


class Batch(NamedTuple):
    """Rows with the columns that `SCHEMAS` gives their part, and messages about those left out."""

    part: Part
    rows: pl.DataFrame
    problems: list[str]
