"""Takes out of an item's text what says nothing about where it was taken."""

import html
from collections.abc import Callable

import polars as pl

TAG_BREAK = "\x1f"
MAX_CHARACTERS = 10_000  # read from each field

PEOPLE_BRANCHES = (
    "people|persons?|personen|personnes|personas|persone|pessoas|mensen|who|faces?|names?"
    "|family|familie|famille|familia|famiglia|friends|pets"
)
_NOISE = "|".join(
    [
        r"</?[a-zA-Z][^<>]*>",
        r"(?:https?://|www\.)[^\s\x1f]+",
        # A branch of people's names in a keyword tree.
        rf"(?:^|[\x1f,;]) *(?i-u:{PEOPLE_BRANCHES}) *[|/>\\][^\x1f,;]*",
        # The names that cameras give to files, and their endings.
        r"(?i-u:\b_?(?:img[ap]?|mg|dsc[fn]?|dcp|pict?|cimg|pxl|gopr|mvi|vid|dji|sam|p)[-_ ]?[0-9]{3,})",
        r"(?i-u:\b_?(?:img|dsc[fn]?)[-_ ]?[0-9]*\b)",
        r"(?i-u:\.(?:jpe?g|png|tiff?|heic|gif|webp|cr[23]|nef|dng|arw|mp4|mov)\b)",
    ]
)
_ENTITY = r"&#?[0-9A-Za-z]{2,8};"


def cleaner(texts: pl.Expr) -> Callable[[pl.DataFrame], pl.Series]:
    """A function that gives those texts, cleaned. Each Polars query takes time, so it usually makes one."""
    cut = texts.str.slice(0, MAX_CHARACTERS)
    query = cut.str.replace_all(_NOISE, TAG_BREAK).alias("text"), cut.str.contains(_ENTITY).alias("escaped")

    def cleaned(rows: pl.DataFrame) -> pl.Series:
        found = rows.select(query)
        if not found["escaped"].any():
            return found["text"]
        written = rows.select(cut).to_series()
        entities = written.filter(found["escaped"]).str.extract_all(_ENTITY).explode().unique().to_list()
        written = written.str.replace_many(entities, [html.unescape(entity) for entity in entities])
        return written.str.replace_all(_NOISE, TAG_BREAK)

    return cleaned
