"""Turns the catalogue of places into the arrays that `locate` maps."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.gazetteer.catalogue import catalogue
from wherefrom.gazetteer.fame import weighed_places
from wherefrom.gazetteer.kinds import Kind, Role, second_name_penalty
from wherefrom.gazetteer.lexicon import lexicon
from wherefrom.gazetteer.nearby import town_grid
from wherefrom.gazetteer.photo_density import photo_density
from wherefrom.gazetteer.tables import Lexicon, Names, Places, Tables
from wherefrom.grid import cells_of
from wherefrom.kernels import groups_of, offsets
from wherefrom.keys import KeyIndex
from wherefrom.storage.records import write_record
from wherefrom.text.words import name_words

STEPS = 4
_BUSIEST = 3
_SPOT_LEVEL = 8
_NAMESAKE = 1.0  # in fame: a town much less known than its area did not give it the name
_NAMES_AT_ONCE = 100_000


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
    labels = _labels(place_rows)
    pl.concat([labels, labels.clear(1)], rechunk=True).write_ipc(folder / "labels.arrow")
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


def _spellings(rows: pl.DataFrame, known: Lexicon) -> pl.DataFrame:
    words = name_words(rows["name"])
    rarest = np.full(rows.height, np.inf, np.float32)
    np.minimum.at(rarest, groups_of(words.first), known.english[known.keys.lookup(words.keys)])
    opening = words.letters[
        np.minimum(words.letter[words.first[:-1], None] + np.arange(3), len(words.letters) - 1)
    ]
    spelled = rows.drop("name").with_columns(
        key=words.row_keys,
        words=np.diff(words.first).astype(np.uint8),
        penalty=second_name_penalty(rows["role"].to_numpy()) + rows["role"].to_numpy() / 100,
        rarest_word=rarest,
        opening=opening @ np.array([1, 1 << 21, 1 << 42]),
    )
    return spelled.filter(np.diff(words.letter[words.first]) > 1)


def _indexed_names(rows: pl.DataFrame, places: Places, known: Lexicon) -> Names:
    rows = (
        pl.concat(_spellings(part, known) for part in rows.iter_slices(_NAMES_AT_ONCE))
        .group_by("key", "place")
        .agg(pl.col("role").get(pl.col("penalty").arg_min()), pl.col("words", "rarest_word", "opening").max())
    )
    place = rows["place"].to_numpy()
    fame = places.fame[place] - second_name_penalty(rows["role"].to_numpy())
    # An area named after a town in it, like Kyoto, is no rival to the town, and comes just after it.
    towns = rows.select("key", place=places.parents[place], town_fame=fame).explode("place")
    towns = towns.group_by("key", "place").agg(pl.col("town_fame").max())
    rows = rows.with_columns(fame=fame).join(towns, on=["key", "place"], how="left")
    is_namesake = (pl.col("role") != Role.PRIMARY) & (pl.col("town_fame") > pl.col("fame") - _NAMESAKE)
    rows = rows.with_columns(
        order=-pl.when(is_namesake).then(pl.col("town_fame") - 0.01).otherwise("fame"),
        photos=pl.when(is_namesake).then(1e-9).otherwise(10 ** pl.col("fame")),
    )
    # Nor are namesakes in one spot rivals, such as a park and the village at its gate.
    block = cells_of(places.latitude, places.longitude)[rows["place"].to_numpy()] >> 2 * _SPOT_LEVEL
    rows = rows.with_columns(block=block).sort("key", "order", "place")
    rows = rows.with_columns(pl.col("photos") * pl.struct("key", "block").is_first_distinct())
    first_opening = pl.col("opening").sort_by("role", "key").first().over("place")
    rows = rows.with_columns(starts_alike=pl.col("opening") == first_opening)
    keys, bearers = np.unique(rows["key"].to_numpy(), return_counts=True)
    first = offsets(bearers)
    return Names(
        keys=KeyIndex.of(keys),
        first=first,
        place=rows["place"].to_numpy(),
        role=rows["role"].to_numpy(),
        starts_alike=rows["starts_alike"].to_numpy(),
        fame=np.log10(np.add.reduceat(rows["photos"].to_numpy(), first[:-1])),
        words=np.maximum.reduceat(rows["words"].to_numpy(), first[:-1]),
        rarest_word=rows["rarest_word"].to_numpy()[first[:-1]],
    )


def _labels(places: pl.DataFrame) -> pl.DataFrame:
    def name_of(parent: str, kind: Kind) -> pl.Expr:
        inherited = pl.col("name").gather(pl.when(pl.col(parent) >= 0).then(parent))
        return pl.when(pl.col("kind") == kind).then("name").otherwise(inherited)

    name, region, country = pl.col("name"), pl.col("place_region"), pl.col("place_country")
    return places.with_columns(
        place_region=name_of("region", Kind.REGION), place_country=name_of("country", Kind.COUNTRY)
    ).select(
        estimated_place=pl.concat_str(
            name,
            pl.when(pl.col("town") != name).then("town"),
            pl.when(pl.col("town").is_null() & (region != name) & (region != country)).then(region),
            pl.when(country != name).then(country),
            separator=", ",
            ignore_nulls=True,
        ),
        place_id="id",
        place_town=pl.when(pl.col("kind") == Kind.TOWN).then(name).otherwise("town"),
        place_region=region,
        place_country=country,
    )
