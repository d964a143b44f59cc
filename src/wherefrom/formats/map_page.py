"""The limits of a map as an output. Drawing one needs the gazetteer, so that is done elsewhere."""

from typing import NoReturn

from wherefrom.errors import OutputError

MAX_ROWS = 500_000


def check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise OutputError(f"A map holds {MAX_ROWS:,} rows at most. Write .geojson or .parquet instead.")


def refuse(*_: object) -> NoReturn:
    raise OutputError("A map is for the estimates of locate. Write .csv or .parquet instead.")
