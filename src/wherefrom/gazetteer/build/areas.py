"""Continents, countries, regions and districts, and well-known areas that govern nothing."""

import json
import math

import polars as pl
from babel import Locale

from wherefrom.gazetteer.build.names import (
    NAME_LISTS,
    match_key,
    name_table,
    region_codes,
    without_generic_words,
)
from wherefrom.gazetteer.build.packages import footprints, geonames_file, nearest, package_path, word_lists
from wherefrom.gazetteer.schema import Kind, Role

_LANGUAGES = (
    "en de fr es it pt pt_PT nl ca gl eu sv da no fi is et lv lt pl cs sk sl hr hu ro tr id vi "
    "ru uk bg sr el he ar fa hi th ja ko zh zh_Hant"
)
# Babel knows continents by their UN M49 numbers, and Antarctica as a country.
_M49 = {"AF": "002", "AS": "142", "EU": "150", "NA": "003", "OC": "009", "SA": "005"}
_DISSOLVED = ("AN", "CS")
# GeoNames lists no town there to take a position from.
_UNINHABITED = {"AQ": (-82.0, 0.0), "BV": (-54.42, 3.36), "HM": (-53.1, 73.52), "UM": (19.28, 166.65)}

_NAME = pl.col("name")
_CORE = match_key(without_generic_words(_NAME)).alias("core")
_IS_REGION = pl.col("kind") == Kind.REGION.value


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
        for name in (*(names.get(code) for names in territories), *NAME_LISTS["countries"].get(code, ()))
    ]
    alternates = pl.DataFrame(rows, schema=["key", "name"], orient="row").unique(maintain_order=True)
    spelt_out = pl.col("name").str.replace(" & ", " and ")
    return pl.concat(
        [name_table(listed, "name", Role.PRIMARY), name_table(alternates, spelt_out, Role.ALTERNATE)]
    )


def demonyms() -> pl.DataFrame:
    """Words such as `French`, as names of their countries."""
    countries = (
        json.loads(file.read_bytes()) for file in sorted(package_path("countryinfo", "data").glob("*.json"))
    )
    rows = [
        (f"iso3166-1:{country['ISO']['alpha2']}", word.strip())
        for country in countries
        for word in (country.get("demonym") or "").split(",")
    ]
    return name_table(pl.DataFrame(rows, schema=["key", "name"], orient="row"), "name", Role.DEMONYM)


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


def administrative_areas(
    towns: pl.DataFrame, directory: pl.DataFrame, subdivisions: pl.DataFrame, iso_names: pl.DataFrame
) -> pl.DataFrame:
    """One row a region or district, with its `iso` code and `type` where it has them."""
    areas = pl.concat([_areas_of(towns, Kind.REGION), _areas_of(towns, Kind.DISTRICT)], how="diagonal")
    by_name = _links_by_name(areas, subdivisions, iso_names)
    by_towns = _links_by_towns(towns, directory, subdivisions)
    by_both = by_name.join(by_towns, on=["key", "iso"], how="semi", maintain_order="left")
    links = _one_to_one(pl.concat([by_both, by_name, by_towns]))
    areas = (
        areas.join(links, on="key", how="left", maintain_order="left")
        .join(subdivisions.select("iso", "english", "type"), on="iso", how="left", maintain_order="left")
        .with_columns(geonames_name=_NAME, id="iso3166-2:" + pl.col("iso"))
        .with_columns(name=_display_name())
        .drop_nulls("name")
    )
    is_official = pl.col("iso").is_not_null() | pl.col("key").str.starts_with("fips:")
    return areas.filter(is_official | ~pl.col("key").is_in(_municipalities(towns).implode()))


def area_names(
    areas: pl.DataFrame, iso_names: pl.DataFrame, towns: pl.DataFrame, town_names: pl.DataFrame
) -> pl.DataFrame:
    """Every name of every area. A bare name that it shares with its main town counts as shortened."""
    keys = areas.select("key", "iso")
    full = pl.concat(
        [
            name_table(areas, "name", Role.PRIMARY),
            name_table(areas, without_generic_words(_NAME), Role.SHORTENED),  # ISO has Moscow for the oblast
            name_table(areas, "geonames_name", Role.ALTERNATE),
            name_table(keys.join(iso_names, on="iso", maintain_order="left_right"), "name", Role.ALTERNATE),
            _names_with_type(areas),
        ]
    )
    names = pl.concat([full, name_table(full, without_generic_words(_NAME), Role.SHORTENED)])
    names = names.unique(["key", "name"], keep="first", maintain_order=True)
    is_town = pl.struct("key", spelling=match_key(_NAME)).is_in(_main_town_names(towns, town_names).implode())
    is_town &= without_generic_words(_NAME) == _NAME
    codes = keys.join(region_codes(), on="iso", maintain_order="left_right")
    return pl.concat(
        [
            name_table(names, "name", pl.when(is_town).then(Role.SHORTENED.value).otherwise("role")),
            name_table(codes, "name", Role.CODE),
        ]
    )


def informal_areas(towns: pl.DataFrame, areas: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the areas and their names. They overlap the official ones, so no town points to them."""
    parts = pl.DataFrame(
        {"country_code": country, "names": names.split("|"), "iso": f"{country}-{code}"}
        for country, listed in word_lists("areas").items()
        for names, codes in listed.items()
        for code in codes.split()
    ).with_columns(name=pl.col("names").list.first())
    parts = parts.with_columns(area=pl.format("informal:{}.{}", "country_code", match_key(pl.col("name"))))
    owners = parts.join(areas.select("iso", "key"), on="iso", maintain_order="left").select("area", "key")
    members = pl.concat(
        towns.join(owners, left_on=level, right_on="key", maintain_order="left_right")
        for level in ("region", "district")
    )
    region = pl.when(pl.col("region").n_unique() == 1).then(pl.col("region").first())
    places = (
        footprints(members, "area")
        .join(members.group_by(key="area").agg(region), on="key", maintain_order="left")
        .join(
            parts.select("name", "names", "country_code", key="area").unique("key"),
            on="key",
            maintain_order="left",
        )
        .with_columns(
            kind=pl.when(pl.col("region").is_null()).then(Kind.REGION.value).otherwise(Kind.DISTRICT.value)
        )
    )
    role = pl.when(pl.col("names") == pl.col("name")).then(Role.PRIMARY.value).otherwise(Role.ALTERNATE.value)
    return places.drop("names"), name_table(places.explode("names"), "names", role)


def _display_name() -> pl.Expr:
    """GeoNames has the better English for regions, but for `State of Berlin`; the directory for districts."""
    is_plain = _IS_REGION & _NAME.str.starts_with(without_generic_words(_NAME))
    english = pl.when(~pl.col("english").str.contains(",")).then("english")
    return pl.when(is_plain).then(_NAME).otherwise(pl.coalesce(english, _NAME))


def _areas_of(towns: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    level = kind.name.lower()
    parents = ["country_code"] if kind is Kind.REGION else ["country_code", "region"]
    labels = towns.select(*parents, key=level, name=f"{level}_name").unique("key", keep="first")
    return (
        footprints(towns, level).join(labels, on="key", maintain_order="left").with_columns(kind=kind.value)
    )


def _links_by_name(areas: pl.DataFrame, subdivisions: pl.DataFrame, iso_names: pl.DataFrame) -> pl.DataFrame:
    """Areas and subdivisions that share a name, best first: the same level, then the same full name."""
    spelling = match_key(_NAME).alias("spelling")
    listed = iso_names.join(subdivisions.select("iso", "country_code", "parent"), on="iso")
    pairs = areas.select("key", "kind", "country_code", "population", _CORE, spelling).join(
        listed.with_columns(_CORE, spelling), on=["country_code", "core"]
    )
    return pairs.sort(
        pl.col("parent").is_null() != _IS_REGION,
        pl.col("spelling") != pl.col("spelling_right"),
        -pl.col("population"),
        "key",
        "iso",
    ).select("key", "iso")


def _links_by_towns(towns: pl.DataFrame, directory: pl.DataFrame, subdivisions: pl.DataFrame) -> pl.DataFrame:
    """Areas and subdivisions that hold nearly the same towns, whatever they are called."""
    same_towns = nearest(directory, towns, same=["country_code"], within_km=2.0)
    top_level = pl.col("iso").replace(
        subdivisions["iso"], subdivisions["parent"].fill_null(subdivisions["iso"])
    )
    links = []
    for level, iso in (("region", top_level), ("region", pl.col("iso")), ("district", pl.col("iso"))):
        overlap = directory.select(iso, key=same_towns[level]).drop_nulls().group_by("key", "iso").len()
        shared = pl.col("len")
        union = shared.sum().over("key") + shared.sum().over("iso") - shared
        links.append(overlap.filter(shared >= 3, shared > 0.7 * union).select("key", "iso").sort("key"))
    return pl.concat(links)


def _one_to_one(links: pl.DataFrame) -> pl.DataFrame:
    """Take the links in order, skipping those whose area or subdivision is already taken."""
    codes: dict[str, str] = {}
    taken: set[str] = set()
    for key, iso in links.iter_rows():
        if key not in codes and iso not in taken:
            codes[key] = iso
            taken.add(iso)
    return pl.DataFrame({"key": list(codes), "iso": list(codes.values())})


def _municipalities(towns: pl.DataFrame) -> pl.Series:
    """Districts that are just a town again: it has their name and most of their people."""
    largest = towns.drop_nulls("district").filter(
        2 * pl.col("population") >= pl.col("population").sum().over("district")
    )
    return largest.filter(match_key(without_generic_words(pl.col("district_name"))) == _CORE)["district"]


def _names_with_type(areas: pl.DataFrame) -> pl.DataFrame:
    """`Kyoto Prefecture`, `County Cork`, `State of Washington`: ISO lists the name and the type apart."""
    word = pl.col("type").str.extract(r"(?i)\b(state|province|prefecture|county|region|canton|department)$")
    bare = without_generic_words(_NAME)
    forms = [
        pl.format("{} {}", bare, word.str.to_titlecase()),
        pl.format("{} of {}", word.str.to_titlecase(), bare),
        pl.when(pl.col("country_code") == "IE", ~_IS_REGION).then("County " + bare),
        pl.when(pl.col("country_code") == "IE", ~_IS_REGION).then("Co. " + bare),
    ]
    return pl.concat(name_table(areas, form, Role.ALTERNATE) for form in forms)


def _main_town_names(towns: pl.DataFrame, town_names: pl.DataFrame) -> pl.Series:
    """Pairs of an area and a name of a town that holds a tenth of its people or more."""
    population = pl.col("population")
    main = pl.concat(
        towns.filter(10 * population >= population.sum().over(level)).select("key", area=level).drop_nulls()
        for level in ("region", "district")
    )
    return main.join(town_names, on="key").select(key="area", spelling=match_key(_NAME)).to_struct()
