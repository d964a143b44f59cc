"""Turns the catalogue of places into the arrays that `locate` maps."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.catalogue import catalogue
from wherefrom.gazetteer.fame import weighed_places
from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.labels import append_labels
from wherefrom.gazetteer.lexicon import lexicon
from wherefrom.gazetteer.name_index import best_spellings, ranked_names, spellings, spots_of
from wherefrom.gazetteer.nearby import town_grid
from wherefrom.gazetteer.photo_density import photo_density
from wherefrom.gazetteer.tables import Lexicon, Names, Places, Tables
from wherefrom.keys import KeyIndex
from wherefrom.storage.records import write_record
from wherefrom.text.words import name_words

STEPS = 4
_BUSIEST = 3


def build_index(folder: Path, advance: Callable[[int], None]) -> None:
    place_rows, name_rows = catalogue()
    advance(1)
    words = _indexed_lexicon(lexicon())
    advance(1)
    photos = photo_density()
    places = weighed_places(place_rows, photos)
    advance(1)
    names = _indexed_names(name_rows, places, words)
    busiest = np.argsort(np.where(places.kind == Kind.TOWN, -places.fame, np.inf))[:_BUSIEST]
    write_record(folder / "tables", Tables(places, names, words, town_grid(places), photos, busiest))
    append_labels(folder / "labels", _with_area_names(place_rows))
    advance(1)


def _indexed_lexicon(rows: pl.DataFrame) -> Lexicon:
    frequencies = ("english", "highest", "second", "typical", "inflected")
    rows = (
        rows.with_columns(key=name_words(rows["word"]).row_keys)
        .group_by("key")
        .agg(
            pl.col(frequencies).max(),
            pl.col("language").get(pl.col("highest").arg_max()),
            pl.col("classes").bitwise_or(),
        )
        .sort("key")
    )
    columns = (np.pad(rows[name].to_numpy(), (0, 1)) for name in (*frequencies, "language", "classes"))
    return Lexicon(KeyIndex.of(rows["key"].to_numpy()), *columns)


def _indexed_names(rows: pl.DataFrame, places: Places, known: Lexicon) -> Names:
    entries = best_spellings(spellings(rows, known))
    first_opening = pl.col("opening").sort_by("role", "key").first().over("place")
    entries = entries.with_columns(starts_alike=pl.col("opening") == first_opening)
    place, spot = entries["place"].to_numpy(), spots_of(places.latitude, places.longitude)
    return ranked_names(entries, places.fame[place], spot[place], places.parents[place])


def _with_area_names(places: pl.DataFrame) -> pl.DataFrame:
    def name_of(parent: str, kind: Kind) -> pl.Expr:
        inherited = pl.col("name").gather(pl.when(pl.col(parent) >= 0).then(parent))
        return pl.when(pl.col("kind") == kind).then("name").otherwise(inherited)

    return places.with_columns(
        place_region=name_of("region", Kind.REGION), place_country=name_of("country", Kind.COUNTRY)
    )
