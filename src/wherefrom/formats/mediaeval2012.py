"""MediaEval Placing 2012: one photo a line."""

import polars as pl

from wherefrom.formats.lines import LineLayout, from_epoch, split_at_spaces

_PHOTO = (
    r"(?P<owner>[^ /]+)/(?P<id>[0-9]+) : (?P<url>[^ ]*) : "
    r"GeoData\[longitude=(?P<longitude>[^ ]+) latitude=(?P<latitude>[^ ]+) accuracy=(?P<accuracy>[^ \]]*)\] :"
    r"(?P<tags>.*) : (?P<taken>-?[0-9]+|null) : (?P<uploaded>-?[0-9]+|null)"
)


def _cells(lines: pl.Series) -> pl.DataFrame:
    cells = lines.str.extract_groups(f"^{_PHOTO}$").struct.unnest()
    return cells.select(
        *("id", "owner", "url", "longitude", "latitude", "accuracy"),
        split_at_spaces(pl.col("tags")),
        *(from_epoch(pl.col(name), per_second=1000).alias(name) for name in ("taken", "uploaded")),
    )


PHOTOS = LineLayout(_PHOTO, "owner/id : URL : GeoData[...] : tags : taken : uploaded", _cells)
