"""Which region and district each town lies in."""

import polars as pl

from wherefrom.gazetteer.packaged.geometry import nearest
from wherefrom.gazetteer.packaged.sources import geonames_file, labelled_towns, region_key
from wherefrom.gazetteer.packaged.spelling import match_key

_SAME_TOWN_KM = 15.0
_SAME_DISTRICT_KM = 40.0
_DISTRICT = ["district", "district_name"]


def with_geonames_areas(towns: pl.DataFrame) -> pl.DataFrame:
    """Add `region_name` and `district_name` where GeoNames gives them."""
    labels = nearest(towns, labelled_towns(), same=["country_code", "name"], within_km=_SAME_TOWN_KM)
    towns = towns.hstack(labels.select("region_name", "district_name"))
    # The two packages hold dumps of different dates, so a region takes the name most of its towns give it.
    usual_name = pl.col("region_name").drop_nulls().mode().min().over("region")
    return towns.with_columns(region_name=pl.when(pl.col("region").is_not_null()).then(usual_name))


def with_district(towns: pl.DataFrame, postal: pl.DataFrame) -> pl.DataFrame:
    """Add `district`: GeoNames' own, or the post office's, or that of the nearest town in the region."""
    towns, postal = with_district_key(towns), with_district_key(postal).drop_nulls("district")
    towns = _borrow_district(towns, postal, ["region", match_key(pl.col("name"))], _SAME_TOWN_KM)
    columns = ["region", "latitude", "longitude", *_DISTRICT]
    known = pl.concat([towns.select(columns), postal.select(columns)]).drop_nulls()
    # Where few towns have a district, the nearest one that does is probably across a border.
    coverage = pl.col("district").is_not_null().mean().over("region")
    covered = towns.filter(coverage >= 0.25)["region"].unique().implode()
    return _borrow_district(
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


def _borrow_district(
    towns: pl.DataFrame, known: pl.DataFrame, same: list[str | pl.Expr], within_km: float
) -> pl.DataFrame:
    rows = towns["district"].is_null().arg_true()
    lenders = nearest(towns[rows], known, same=same, within_km=within_km)
    return towns.with_columns(towns[column].scatter(rows, lenders[column]) for column in _DISTRICT)
