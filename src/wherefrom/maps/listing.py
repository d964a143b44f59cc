"""Items and their estimates as the page takes them: a list for each column."""

from typing import Any

import polars as pl

from wherefrom.items import ESTIMATE_COLUMNS, FILE_NAME

_SHOWN_CHARACTERS = 160
_ESTIMATE_NAMES = ("latitude", "longitude", "radius", "place", "source", "evidence")


def listed_items(items: pl.DataFrame) -> dict[str, list[Any]]:
    """Of a path, only the file's name: the rest is private."""
    fields = pl.concat_str(
        "location", "city", "county", "state", "country", separator=", ", ignore_nulls=True
    )
    texts = items.select(
        "title",
        "description",
        name=pl.coalesce(FILE_NAME, "id"),
        tags=pl.col("tags").list.join(", "),
        fields=fields,
        folder=pl.col("folder").str.extract(r"^(.*)/"),
    ).select(pl.all().str.head(_SHOWN_CHARACTERS).fill_null(""))
    return texts.with_columns(
        items.select(owner=pl.col("owner").rank("dense").fill_null(0), taken=pl.col("taken").dt.epoch("s"))
    ).to_dict(as_series=False)


def listed_estimates(estimates: pl.DataFrame) -> dict[str, list[Any]]:
    return {
        short: estimates[name].to_list()
        for short, name in zip(_ESTIMATE_NAMES, ESTIMATE_COLUMNS, strict=True)
    }
