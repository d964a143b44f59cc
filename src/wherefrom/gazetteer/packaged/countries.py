"""Countries and continents, and their names in the major languages."""

import math

import polars as pl
from babel import Locale

from wherefrom.gazetteer.kinds import Kind, Role
from wherefrom.gazetteer.packaged.geometry import footprints
from wherefrom.gazetteer.packaged.short_forms import COUNTRY_NAMES
from wherefrom.gazetteer.packaged.sources import geonames_file
from wherefrom.gazetteer.packaged.spelling import name_table

_LANGUAGES = (
    "en de fr es it pt pt_PT nl ca gl eu sv da no fi is et lv lt pl cs sk sl hr hu ro tr id vi "
    "ru uk bg sr el he ar fa hi th ja ko zh zh_Hant"
)
# Babel knows continents by their UN M49 numbers, and Antarctica as a country.
_M49 = {"AF": "002", "AS": "142", "EU": "150", "NA": "003", "OC": "009", "SA": "005"}
_DISSOLVED = ("AN", "CS")
# GeoNames lists no town there to take a position from.
_UNINHABITED = {"AQ": (-82.0, 0.0), "BV": (-54.42, 3.36), "HM": (-53.1, 73.52), "UM": (19.28, 166.65)}


def countries(towns: pl.DataFrame) -> pl.DataFrame:
    """One row a country, centred on its towns."""
    empty = pl.DataFrame(
        [(code, *position, 0) for code, position in _UNINHABITED.items()],
        schema=["country_code", "latitude", "longitude", "population"],
        orient="row",
    ).join(towns, on="country_code", how="anti", maintain_order="left")
    spread = footprints(pl.concat([towns.select(empty.columns), empty]), "country_code")
    return (
        _listed_countries()
        .join(spread.drop("population"), left_on="country_code", right_on="key", maintain_order="left")
        .with_columns(
            kind=Kind.COUNTRY.value,
            extent_km=pl.max_horizontal("extent_km", (pl.col("area_km2") / math.pi).sqrt()),
        )
    )


def continents(places: pl.DataFrame) -> pl.DataFrame:
    """One row a continent, centred on its towns."""
    spread = footprints(places.filter(pl.col("kind") == Kind.TOWN.value), "continent")
    return (
        _listed_continents()
        .join(spread.drop("population"), on="key", maintain_order="left")
        .with_columns(kind=Kind.CONTINENT.value)
    )


def country_names() -> pl.DataFrame:
    """The names of countries and continents."""
    listed = pl.concat([_listed_countries(), _listed_continents()], how="diagonal")
    territories = [Locale.parse(language).territories for language in _LANGUAGES.split()]
    rows = [
        (key, name)
        for key, code in listed.select("key", pl.coalesce("m49", "country_code")).iter_rows()
        for name in (*(names.get(code) for names in territories), *COUNTRY_NAMES.get(code, ()))
    ]
    alternates = pl.DataFrame(rows, schema=["key", "name"], orient="row").unique(maintain_order=True)
    spelt_out = pl.col("name").str.replace(" & ", " and ")
    return pl.concat(
        [name_table(listed, "name", Role.PRIMARY), name_table(alternates, spelt_out, Role.ALTERNATE)]
    )


def _listed_countries() -> pl.DataFrame:
    return pl.DataFrame(
        {
            "key": f"iso3166-1:{code}",
            "name": country["name"].strip().removeprefix("The "),
            "country_code": code,
            "population": country["population"],
            "area_km2": float(country["areakm2"]),
            "continent": f"continent:{country['continentcode']}",
        }
        for code, country in geonames_file("countries").items()
        if code not in _DISSOLVED
    )


def _listed_continents() -> pl.DataFrame:
    listed = geonames_file("continents")
    return pl.DataFrame(
        {
            "key": f"continent:{code}",
            "name": listed[code]["name"],
            "population": listed[code]["population"],
            "m49": m49,
        }
        for code, m49 in _M49.items()
    )
