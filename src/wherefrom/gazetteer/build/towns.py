"""Towns, their names, and the region and district that each lies in."""

from string import ascii_lowercase

import polars as pl

from wherefrom.gazetteer.build.names import (
    NAME_LISTS,
    match_key,
    name_table,
    without_cjk_suffix,
    without_generic_words,
    without_qualifier,
)
from wherefrom.gazetteer.build.packages import geonames_file, labelled_towns, nearest, region_key
from wherefrom.gazetteer.schema import Kind, Role

_SAME_MEMBER_KM = 15.0
_SAME_DISTRICT_KM = 40.0
_REMOTE_KM, _VAST_AREA_KM = 60.0, 500.0
_SAME_TOWN_KM = 30.0
_SAME_TOWN_IN_REGION_KM = 150.0  # the other packages put a large town at the centre of its outskirts

_DISTRICT = ["district", "district_name"]
_NAME = pl.col("name")
_SPELLING = match_key(_NAME).alias("spelling")

CODE_OR_TRANSLITERATION = r"^(?:[A-Z0-9]{1,4}|[\x00-\x7f&&[^A-Z]]*)$"
# The post office squeezes names into 13 letters: N Hollywood, Mt Pleasant Ml.
_POSTAL_LENGTH = 13
_POSTAL_ABBREVIATION = r"(?i)\b(?:\w{1,2}|[^aeiouy ]+)\b|[^aeiouy ]{4}"
_MC_CAPITALS = {f"Mc{letter}": f"Mc{letter.upper()}" for letter in ascii_lowercase}


def with_geonames_areas(towns: pl.DataFrame) -> pl.DataFrame:
    """Add `region_name` and `district_name` where GeoNames gives them."""
    labels = nearest(towns, labelled_towns(), same=["country_code", "name"], within_km=_SAME_MEMBER_KM)
    towns = towns.hstack(labels.select("region_name", "district_name"))
    # The two packages hold dumps of different dates, so a region takes the name most of its towns give it.
    usual_name = pl.col("region_name").drop_nulls().mode().min().over("region")
    return towns.with_columns(region_name=pl.when(pl.col("region").is_not_null()).then(usual_name))


def with_district(towns: pl.DataFrame, postal: pl.DataFrame) -> pl.DataFrame:
    """Add `district`: GeoNames' own, or the post office's, or that of the nearest town in the region."""
    towns, postal = with_district_key(towns), with_district_key(postal).drop_nulls("district")
    towns = _with_nearest_district(towns, postal, ["region", match_key(pl.col("name"))], _SAME_MEMBER_KM)
    columns = ["region", "latitude", "longitude", *_DISTRICT]
    known = pl.concat([towns.select(columns), postal.select(columns)]).drop_nulls()
    # Where few towns have a district, the nearest one that does is probably across a border.
    coverage = pl.col("district").is_not_null().mean().over("region")
    covered = towns.filter(coverage >= 0.25)["region"].unique().implode()
    return _with_nearest_district(
        towns, known.filter(pl.col("region").is_in(covered)), ["region"], _SAME_DISTRICT_KM
    )


def with_district_key(towns: pl.DataFrame) -> pl.DataFrame:
    """Turn `district_name` into a key. US counties take their census name and number."""
    spelling = match_key(pl.col("district_name").str.replace(r"^City of (.+)", "$1 city"))
    counties = (
        pl.DataFrame(geonames_file("us_counties"))
        .rename({"name": "district_name"})
        .select("fips", region=region_key(pl.lit("US"), "state"), spelling=spelling, census="district_name")
        .unique(["region", "spelling"], keep="first", maintain_order=True)
    )
    in_us = pl.col("country_code") == "US"
    return (
        towns.with_columns(spelling=spelling)
        .join(counties, on=["region", "spelling"], how="left", maintain_order="left")
        .with_columns(
            district=pl.when(in_us)
            .then("fips:" + pl.col("fips"))
            .otherwise(pl.format("{}.{}", "region", "spelling")),
            district_name=pl.when(in_us).then("census").otherwise("district_name"),
        )
        .drop("spelling", "fips", "census")
    )


def _with_nearest_district(
    towns: pl.DataFrame, known: pl.DataFrame, same: list[str | pl.Expr], within_km: float
) -> pl.DataFrame:
    rows = towns["district"].is_null().arg_true()
    near = nearest(towns[rows], known, same=same, within_km=within_km)
    return towns.with_columns(towns[column].scatter(rows, near[column]) for column in _DISTRICT)


def with_english_names(towns: pl.DataFrame) -> pl.DataFrame:
    """Rename the few cities that GeoNames lists under their local name, which becomes an alternate."""
    renamed = NAME_LISTS["english_towns"]
    english = pl.format("{} {}", "country_code", "name").replace_strict(renamed, default=_NAME)
    return towns.with_columns(name=english, alternates=pl.col("alternates").list.concat(_NAME))


def town_names(towns: pl.DataFrame) -> pl.DataFrame:
    """Each town's own name, the alternates that people write, and their shortened forms."""
    primary = name_table(towns, "name", Role.PRIMARY)
    alternates = towns.select("key", "name", "alternates").explode("alternates")
    alternates = alternates.filter(
        pl.col("alternates") != _NAME, ~pl.col("alternates").str.contains(CODE_OR_TRANSLITERATION)
    )
    full = pl.concat([primary, name_table(alternates, "alternates", Role.ALTERNATE)])
    unqualified = name_table(primary, without_qualifier(_NAME), Role.SHORTENED)
    return pl.concat([full, unqualified, name_table(full, without_cjk_suffix(_NAME), Role.SHORTENED)])


def missing_towns(
    postal: pl.DataFrame,
    directory: pl.DataFrame,
    towns: pl.DataFrame,
    areas: pl.DataFrame,
    names: pl.DataFrame,
) -> pl.DataFrame:
    """The other packages' towns with no town of the same name nearby. Their populations are unknown."""
    candidates = pl.concat(
        [_postal_candidates(postal, areas), _directory_candidates(directory, towns, areas)], how="diagonal"
    ).with_columns(_SPELLING)
    positions = pl.concat(
        places.select("key", "region", "latitude", "longitude") for places in (towns, areas)
    )
    known = (
        names.filter(_NAME.str.contains("^[A-Za-zÀ-ž]"))
        .select("key", _SPELLING)
        .join(candidates, on="spelling", how="semi")
        .join(positions, on="key")
    )
    is_new = nearest(candidates, known, same=["spelling"], within_km=_SAME_TOWN_KM)["key"].is_null()
    is_new &= nearest(candidates, known, same=["region", "spelling"], within_km=_SAME_TOWN_IN_REGION_KM)[
        "key"
    ].is_null()
    # The middle of a vast postal area can be far from the town that it is named after.
    is_remote = nearest(candidates, towns, same=["country_code"], within_km=_REMOTE_KM)["key"].is_null()
    is_new &= (
        ~is_remote
        | nearest(candidates, known, same=["region", "spelling"], within_km=_VAST_AREA_KM)["key"].is_null()
    )
    return (
        candidates.filter(is_new)
        .unique(["country_code", "region", "spelling"], keep="first", maintain_order=True)
        .select("key", "name", "latitude", "longitude", "country_code", "region", "district")
        .with_columns(population=0, alternates=pl.lit([], pl.List(pl.String)))
    )


def _postal_candidates(postal: pl.DataFrame, areas: pl.DataFrame) -> pl.DataFrame:
    in_a_state = pl.col("region").is_in(areas["key"].implode())
    length = _NAME.str.len_chars()
    is_cut_short = (length <= _POSTAL_LENGTH) & (length.max().over("zip", _NAME.str.head(4)) > _POSTAL_LENGTH)
    is_spelt_out = pl.col("is_main_name") | ~(is_cut_short | _NAME.str.contains(_POSTAL_ABBREVIATION))
    return (
        with_district_key(postal.filter(in_a_state, is_spelt_out, pl.col("latitude") != 0))
        .sort(~pl.col("is_main_name"), maintain_order=True)
        .with_columns(_NAME.str.replace_many(_MC_CAPITALS), key=pl.format("zip:{}.{}", "zip", _SPELLING))
    )


def _directory_candidates(directory: pl.DataFrame, towns: pl.DataFrame, areas: pl.DataFrame) -> pl.DataFrame:
    """The directory mixes towns with districts, and misplaces some: keep those that GeoNames bears out."""
    area_spellings = areas.select("country_code", spelling=match_key(without_generic_words(_NAME)))
    candidates = (
        directory.filter(without_generic_words(_NAME) == _NAME)
        .with_columns(_SPELLING)
        .join(area_spellings, on=["country_code", "spelling"], how="anti", maintain_order="left")
    )
    # On top of a known town, it is that town under another spelling.
    candidates = candidates.filter(
        nearest(candidates, towns, same=["country_code"], within_km=1.0)["key"].is_null()
    )
    neighbours = nearest(candidates, towns, same=["country_code"], within_km=100.0)
    filed_under = areas.drop_nulls("iso").select(
        "iso", stated=pl.when(pl.col("kind") == Kind.REGION.value).then("key").otherwise("region")
    )
    return (
        candidates.hstack(neighbours.select("region", "district"))
        .join(filed_under, on="iso", maintain_order="left")
        .filter(pl.col("stated") == pl.col("region"))
    )
