"""Every place that the installed data packages know, as two tables."""

import polars as pl

from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.packaged.areas import administrative_areas, area_names
from wherefrom.gazetteer.packaged.countries import continents, countries, country_names
from wherefrom.gazetteer.packaged.demonyms import demonyms
from wherefrom.gazetteer.packaged.geometry import town_extent_km
from wherefrom.gazetteer.packaged.informal import informal_areas
from wherefrom.gazetteer.packaged.iso import iso_subdivisions
from wherefrom.gazetteer.packaged.landmarks import airports, landmarks
from wherefrom.gazetteer.packaged.membership import with_district, with_geonames_areas
from wherefrom.gazetteer.packaged.sources import directory_towns, geonames_towns, postal_towns
from wherefrom.gazetteer.packaged.spelling import with_variants
from wherefrom.gazetteer.packaged.towns import missing_towns, town_names, with_english_names

_CONTAINERS = ("district", "region", "country", "continent")


def catalogue() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the places and their names. This takes seconds, so keep the result.

    A place's number is its row. `district`, `region`, `country` and `continent` are the numbers of the
    places that contain it, or -1. `fame` and `town` are null but for landmarks.
    Names are as written, and a place may have one name in several roles.
    """
    towns = with_english_names(with_geonames_areas(geonames_towns()))
    postal, directory = postal_towns(), directory_towns()
    names = town_names(towns)
    towns = with_district(towns.drop("alternates"), postal)
    iso_names, subdivisions = iso_subdivisions()
    areas = administrative_areas(towns, directory, subdivisions, iso_names)
    names = pl.concat([names, area_names(areas, iso_names, towns, names)])

    added = missing_towns(postal, directory, towns, areas, names)
    informal, informal_names = informal_areas(towns, areas)
    names = pl.concat([names, town_names(added), informal_names, country_names()])
    towns = pl.concat([towns, added.drop("alternates")], how="diagonal_relaxed").with_columns(
        kind=Kind.TOWN.value, extent_km=town_extent_km(pl.col("population"))
    )
    nations = countries(towns)
    sights, sight_names, fame = (
        pl.concat(parts, how="diagonal_relaxed")
        for parts in zip(landmarks(towns, names), airports(towns), strict=True)
    )
    names = pl.concat([names, sight_names, demonyms()])
    local = pl.concat([towns, areas, informal, sights], how="diagonal_relaxed").join(
        nations.select("country_code", "continent", country="key"), on="country_code", maintain_order="left"
    )
    places = pl.concat([local, nations, continents(local)], how="diagonal_relaxed")
    return _numbered(places.join(fame, on="key", how="left", maintain_order="left"), with_variants(names))


def _numbered(places: pl.DataFrame, names: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replace the keys by which the parts refer to places with row numbers."""
    numbers = pl.int_range(places.height, dtype=pl.Int32, eager=True)

    def number(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(places["key"], numbers, default=-1).fill_null(-1)

    numbered_places = places.select(
        pl.coalesce("id", "key"),
        "name",
        "town",
        "fame",
        pl.col("kind").cast(pl.UInt8),
        "latitude",
        "longitude",
        pl.col("population").fill_null(0).cast(pl.Int64),
        pl.col("extent_km").cast(pl.Float32),
        pl.col("country_code").fill_null(""),
        *(number(column) for column in _CONTAINERS),
    )
    numbered_names = names.select(number("key").alias("place"), "name", "role").filter(pl.col("place") >= 0)
    return numbered_places, numbered_names
