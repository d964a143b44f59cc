"""From the data packages' places to the arrays that `locate` maps."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.core.grid import Density, cells_of
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array
from wherefrom.core.sphere import great_circle_km, points_km
from wherefrom.gazetteer.build.areas import (
    administrative_areas,
    area_names,
    continents,
    countries,
    country_names,
    demonyms,
    informal_areas,
)
from wherefrom.gazetteer.build.landmarks import airports, landmarks
from wherefrom.gazetteer.build.lexicon import frequencies_by_language, languages_of, lexicon
from wherefrom.gazetteer.build.names import (
    best_spellings,
    former_names,
    indexed_spellings,
    ranked_names,
    spellings,
    spots_of,
    with_qualifiers,
    with_variants,
)
from wherefrom.gazetteer.build.packages import (
    directory_towns,
    geonames_towns,
    iso_subdivisions,
    postal_towns,
    town_extent_km,
)
from wherefrom.gazetteer.build.towns import (
    missing_towns,
    town_names,
    with_district,
    with_english_names,
    with_geonames_areas,
)
from wherefrom.gazetteer.index import append_labels, town_grid
from wherefrom.gazetteer.schema import PARENTS, Kind, Lexicon, Names, Places, Tables
from wherefrom.storage.arrays import write_record
from wherefrom.text.words import name_words

_CONTAINERS = ("district", "region", "country", "continent")

_PHOTOS = 1e6
_SHRINKAGE = 4e-4  # a block with a smaller share of the world's photos mostly follows the block around it
_TEMPERING = 0.8  # the photos counted lean towards a few rich countries
_EXTENT_SHARE = 0.9
_CROWD_LEVELS = (6, 8)
_BUSIEST = 3

PHOTO_DENSITY_FILE = Path(__file__).parents[2] / "data" / "photo_density.npz"
BLOCK_LEVEL = 6  # about 20 km
STEPS = 4


def build_index(folder: Path, advance: Callable[[int], None]) -> None:
    """Write the index into `folder`, calling `advance` after each of STEPS."""
    place_rows, name_rows = places_and_names()
    advance(1)
    words = _indexed_lexicon(lexicon())
    advance(1)
    photos = photo_density()
    places = _indexed_places(place_rows, photos)
    advance(1)
    former, qualified = former_names(place_rows, name_rows), with_qualifiers(place_rows, name_rows)
    more = [rows.select(name_rows.columns) for rows in (former, qualified)]
    names = _indexed_names(pl.concat([name_rows, *more]), places, words)
    spelt = indexed_spellings(place_rows, name_rows, former, qualified, places, words)
    busiest = np.argsort(np.where(places.kind == Kind.TOWN, -places.fame, np.inf))[:_BUSIEST]
    write_record(folder / "tables", Tables(places, names, words, spelt, town_grid(places), photos, busiest))
    append_labels(folder / "labels", _with_area_names(place_rows))
    advance(1)


def places_and_names() -> tuple[pl.DataFrame, pl.DataFrame]:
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
    sites, site_names, fame = (
        pl.concat(parts, how="diagonal_relaxed")
        for parts in zip(landmarks(towns, names), airports(towns), strict=True)
    )
    names = pl.concat([names, site_names, demonyms()])
    local = pl.concat([towns, areas, informal, sites], how="diagonal_relaxed").join(
        nations.select("country_code", "continent", country="key"), on="country_code", maintain_order="left"
    )
    places = pl.concat([local, nations, continents(local)], how="diagonal_relaxed")
    return _numbered(places.join(fame, on="key", how="left", maintain_order="left"), with_variants(names))


def photo_density() -> Density:
    """In blocks of about 20, 80 and 600 km."""
    with np.load(PHOTO_DENSITY_FILE) as saved:
        cells = saved["blocks"].astype(np.int64) << 2 * BLOCK_LEVEL
        return Density.of(cells, saved["owners"].astype(np.float64), (BLOCK_LEVEL, 8, 11))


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


def _indexed_places(places: pl.DataFrame, photos: Density) -> Places:
    """With the fame of each place, and each area moved to its most photographed town."""
    kind, parents = places["kind"].to_numpy(), places.select(PARENTS).to_numpy(order="c")
    latitude, longitude = (places[axis].to_numpy(writable=True) for axis in ("latitude", "longitude"))
    extent = places["extent_km"].to_numpy(writable=True)
    population = places["population"].to_numpy().astype(np.float32)
    cells, is_town = cells_of(latitude, longitude), kind == Kind.TOWN

    size = population + 300.0
    expected = size * _photos_a_head(cells, size * is_town, photos)
    expected = np.fmax(expected * (kind < Kind.LANDMARK), 10 ** places["fame"].to_numpy() / _PHOTOS)
    crowd = Density.of(cells[is_town], expected[is_town], _CROWD_LEVELS).around(cells).sum(axis=0)

    town, level = np.nonzero((parents >= 0) & is_town[:, None])
    area = parents[town, level]
    members = pl.DataFrame({"area": area, "town": town, "photos": expected[town], "crowd": crowd[town]})
    hub = pl.col("town").get((pl.col("photos") * pl.col("crowd")).arg_max())
    members = members.with_columns(hub=hub.over("area"))
    hubs = members["hub"].to_numpy()
    km = great_circle_km(latitude[town], longitude[town], latitude[hubs], longitude[hubs])
    covered = pl.col("photos").sqrt().cum_sum() / pl.col("photos").sqrt().sum()
    areas = (
        members.with_columns(km=km)
        .sort("area", "km", "town")
        .group_by("area")
        .agg(
            pl.col("hub").first(),
            pl.col("photos").sum(),
            pl.col("km").filter(covered >= _EXTENT_SHARE).first(),
        )
    )
    area, hubs, area_photos, area_km = (column.to_numpy() for column in areas.get_columns())
    latitude[area], longitude[area] = latitude[hubs], longitude[hubs]
    extent[area] = np.maximum(area_km, extent[area])
    expected[area] = area_photos
    languages = {code: languages_of(code) for code in places["country_code"].unique()}
    return Places(
        kind=kind,
        latitude=latitude,
        longitude=longitude,
        point=points_km(latitude, longitude),
        extent_km=extent,
        population=population,
        fame=np.log10(expected * _PHOTOS).astype(np.float32),
        parents=parents,
        members=np.bincount(members["area"].to_numpy(), minlength=len(kind)).astype(np.int32),
        languages=places["country_code"].replace_strict(languages, return_dtype=pl.UInt32).to_numpy(),
    )


def _photos_a_head(cells: Array, size: Array, photos: Density) -> Array:
    """Each block's share of photos over its share of people, drawn towards that of the larger block."""
    people = Density.of(cells, size, tuple(photos.levels)).around(cells) + 1e-9
    rate = np.ones(len(cells))
    for taken, living in zip(photos.around(cells)[::-1], people[::-1], strict=True):
        rate = (taken + _SHRINKAGE) / (living + _SHRINKAGE / rate)
    rate **= _TEMPERING
    return np.asarray(rate / (rate * size).sum())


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
    keys = KeyIndex.of(rows["key"].to_numpy())
    return Lexicon._make([keys, *columns, frequencies_by_language(keys)])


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
