"""Landmarks, from the model-labelled tables in `gazetteer/landmarks`, and airports."""

from importlib.resources import files
from pathlib import Path

import polars as pl

from wherefrom.gazetteer.build.names import match_key, name_table
from wherefrom.gazetteer.build.packages import nearest
from wherefrom.gazetteer.schema import Kind, Role

LANDMARK_FOLDER = Path(__file__).parents[1] / "landmarks"

# From the tables' five grades to log10 of photos in a million. Cologne, as a whole, has about 2.6.
_FAME = {1: 1.0, 2: 1.4, 3: 1.9, 4: 2.4, 5: 2.9}
_SETTLEMENTS = {"town": 30.0, "neighbourhood": 3.0}  # and how near, in km, a town of that name is the same
SITE_KM = 5.0  # a smaller landmark is said to be in its town
_NUMBERS = ("latitude", "longitude", "extent_km")
_NAME = pl.col("name")


def landmark_rows() -> pl.DataFrame:
    """The tables as they are written."""
    tables = (
        pl.read_csv(file, separator="|", quote_char=None, infer_schema=False)
        for file in sorted(LANDMARK_FOLDER.glob("[!.]*.txt"))
    )
    return (
        pl.concat(tables)
        .rename({"country": "country_code"})
        .with_columns(
            pl.col(_NUMBERS).cast(pl.Float64), pl.col("fame").cast(int), pl.col("names").str.split(";")
        )
        .with_columns(name=pl.col("names").list.first())
    )


def landmarks(
    towns: pl.DataFrame, town_names: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """New places; names, of those and of known towns; and the fame of both."""
    rows = landmark_rows().with_columns(pl.col("fame").replace_strict(_FAME), spelling=match_key(_NAME))
    known = town_names.filter(_NAME.str.contains("^[A-Za-zÀ-ž]")).select("key", spelling=match_key(_NAME))
    wanted = pl.concat([rows["spelling"], rows.select(match_key(pl.col("town"))).to_series()])
    known = known.filter(pl.col("spelling").is_in(wanted.implode())).join(
        towns, on="key", maintain_order="left"
    )

    same = ["country_code", "spelling"]
    is_town = pl.coalesce(
        pl.when(pl.col("kind") == kind).then(nearest(rows, known, same=same, within_km=km)["key"])
        for kind, km in _SETTLEMENTS.items()
    )
    own_key = pl.format("landmark:{}.{}.{}", "country_code", match_key(pl.col("town")), "spelling")
    stated = nearest(rows.with_columns(spelling=match_key(pl.col("town"))), known, same=same, within_km=30.0)
    rows = _in_areas(rows, towns, stated).with_columns(
        key=pl.coalesce(is_town, own_key), is_new=is_town.is_null()
    )

    places = rows.filter("is_new").unique("key", keep="first", maintain_order=True)
    places = places.select(
        "key", "name", *_NUMBERS, "country_code", "region", "district",
        town=pl.when(pl.col("extent_km") < SITE_KM).then("town"),
        kind=pl.when(pl.col("kind") == "airport").then(Kind.AIRPORT.value).otherwise(Kind.LANDMARK.value),
    )  # fmt: skip
    role = pl.when(pl.col("names") == _NAME, "is_new").then(Role.PRIMARY.value).otherwise(Role.FAMILIAR.value)
    names = name_table(rows.explode("names"), pl.col("names").str.strip_chars(), role)
    return places, names, rows.group_by("key").agg(pl.col("fame").max())


def airports(towns: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Those with scheduled flights' codes, their names, and their fame."""
    rows = pl.read_csv((files("airportsdata") / "airports.csv").read_bytes(), infer_schema=False)
    is_large = _NAME.str.contains("International")
    rows = rows.filter(pl.col("iata") != "").select(
        "name",
        "iata",
        key=pl.format("iata:{}", "iata"),
        country_code="country",
        latitude=pl.col("lat").cast(pl.Float64),
        longitude=pl.col("lon").cast(pl.Float64),
        extent_km=2.0,
        kind=Kind.AIRPORT.value,
        fame=pl.when(is_large).then(0.9).otherwise(0.0),
    )
    # A few are listed under their town's bare name.
    rows = rows.filter(_NAME.str.contains("(?i)air|aer|field|flug|strip|base"))
    rows = rows.filter(pl.col("country_code").is_in(towns["country_code"].unique().implode()))
    plain = _NAME.str.replace(" (?:International|Regional|Municipal) Airport", " Airport")
    names = [
        name_table(rows, "name", Role.PRIMARY),
        name_table(rows, plain, Role.FAMILIAR),
        name_table(rows.filter(is_large), "iata", Role.CODE),
    ]
    return _in_areas(rows, towns).drop("iata", "fame"), pl.concat(names), rows.select("key", "fame")


def _in_areas(rows: pl.DataFrame, towns: pl.DataFrame, stated: pl.DataFrame | None = None) -> pl.DataFrame:
    """With the region and district of the stated town, or else of the nearest in the same country."""
    near = nearest(rows, towns, same=["country_code"], within_km=500.0)
    chosen = near if stated is None else stated
    return rows.with_columns(
        pl.when(chosen["key"].is_null()).then(near[area]).otherwise(chosen[area]).alias(area)
        for area in ("region", "district")
    )
