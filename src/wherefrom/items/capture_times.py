"""When each item was taken, as far as its time is evidence."""

from collections.abc import Sequence

import polars as pl

from wherefrom.items import FILE_NAME

IS_VIDEO = pl.col("path").str.contains(r"(?i)\.(?:mp4|mov|m4v|3gp|mts|m2ts|avi|mkv|webm|mpg|wmv)$")


def capture_times(items: pl.DataFrame, *, scanners: Sequence[str] = ()) -> pl.DataFrame:
    """`taken`, `utc_offset` and `slack_seconds`, which is how far `taken` may be out either way."""
    return items.select("taken", "utc_offset", slack_seconds=pl.lit(0, pl.Int64))


def device_names(items: pl.DataFrame) -> pl.Series:
    """What options that name a device are matched against."""
    return items.select(pl.coalesce("camera", FILE_NAME)).to_series()
