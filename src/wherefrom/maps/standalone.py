"""A map in one HTML file."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

from wherefrom.columns import match_columns
from wherefrom.errors import InputError
from wherefrom.formats import Table
from wherefrom.items import ESTIMATE_COLUMNS, to_items
from wherefrom.maps.basemap import basemap
from wherefrom.maps.listing import listed_estimates, listed_items
from wherefrom.maps.page import page


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    rows = pl.concat(frames)
    latitude, longitude = (rows[name].to_numpy() for name in ESTIMATE_COLUMNS[:2])
    data = {
        "items": listed_items(_items(rows.drop(ESTIMATE_COLUMNS))),
        "estimates": listed_estimates(rows),
        "basemap": basemap(latitude, longitude, towns=5000, tolerance_degrees=0.02),
    }
    stream.write(page(Path(like.name).name or "Map", data).encode())


def _items(rows: pl.DataFrame) -> pl.DataFrame:
    """Only to label the rows by, so where no column has a known name, the first will do."""
    found = match_columns(rows.columns, {})
    labels = rows.select(header for name, header in found.items() if name not in ("latitude", "longitude"))
    try:
        return to_items(labels).frame
    except InputError:
        return to_items(rows.select(title=pl.first())).frame
