"""From a table of estimates, reviews and private zones to the photos that should get a position."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import great_circle_km
from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.formats.streams import decode
from wherefrom.geotag.editors import GeotagValues
from wherefrom.geotag.journal import Outcome
from wherefrom.items.columns import as_text, fold, match_columns, present, trimmed
from wherefrom.items.coordinates import AxisOrder, read_positions
from wherefrom.pipeline.locate import GIVEN
from wherefrom.pipeline.reviews import DECISION, REJECTED, REVIEW, FileDecisions, with_decisions
from wherefrom.pipeline.sources import InputSource, read_whole, shares

ZoneSource: TypeAlias = "str | os.PathLike[str] | Sequence[float]"
_FORM = "LAT,LON,KM with decimal points, as in 48.85,2.35,1.5"

HAS_POSITION = "it has a position"
IS_PRIVATE = "it is in a private zone"
_NEEDED = ("path", "estimated_latitude", "estimated_longitude", "radius_km")
_WIDEST_FOR_CITY_KM = 25


class Zone(NamedTuple):
    latitude: float
    longitude: float
    radius_km: float


def read_zones(sources: "Iterable[ZoneSource] | str | os.PathLike[str]") -> list[Zone]:
    """Each is three numbers, as text or not, or a file of such lines. A mistake is never passed over."""
    zones = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
            zones += _zones_in(Path(source))
        elif zone := _zone(source):
            zones.append(zone)
        else:
            raise InputError(f"A private zone is a file, or {_FORM}, not {str(source)!r}.")
    return zones


def is_inside(zones: Iterable[Zone], latitude: Array, longitude: Array) -> Array:
    inside = np.zeros(len(latitude), bool)
    for zone in zones:
        inside |= great_circle_km(latitude, longitude, zone.latitude, zone.longitude) <= zone.radius_km
    return inside


def _zones_in(file: Path) -> list[Zone]:
    zones = []
    for number, line in enumerate(decode(file.read_bytes(), str(file)).text.splitlines(), 1):
        if text := line.partition("#")[0].strip("\ufeff \t"):
            if not (zone := _zone(text)):
                raise InputError(f"{file}, line {number}: a private zone is {_FORM}, not {text!r}.")
            zones.append(zone)
    if not zones:
        raise InputError(f"{file} has no private zone. Give one a line: {_FORM}.")
    return zones


def _zone(source: ZoneSource) -> Zone | None:
    try:
        parts = re.split(r"[,;\t]", os.fspath(source)) if isinstance(source, str | os.PathLike) else source
        zone = Zone(*map(float, parts))
    except (TypeError, ValueError):
        return None
    is_sound = abs(zone.latitude) <= 90 and abs(zone.longitude) <= 180 and 0 < zone.radius_km < math.inf
    return zone if is_sound else None


class Row(NamedTuple):
    values: GeotagValues
    fingerprint: str | None


def wanted_rows(
    source: InputSource, max_radius_km: float, zones: Sequence[Zone], outcome: Outcome
) -> dict[Path, Row]:
    """The others are noted in `outcome`."""
    frame = _read_estimates(source)
    folder = Path(source).parent if isinstance(source, str | os.PathLike) else Path()
    decisions = FileDecisions()
    frame = _as_reviewed(frame, folder, decisions)
    is_private = is_inside(zones, frame["latitude"].to_numpy(), frame["longitude"].to_numpy())
    rows: dict[Path, Row] = {}
    for cells, is_in_zone in zip(frame.iter_rows(named=True), is_private, strict=True):
        if cells["path"] is None:
            continue
        path = Path(os.path.abspath(folder / cells["path"]))  # noqa: PTH100 (a link keeps its own sidecars)
        radius = cells["radius_km"]
        if cells["source"] == GIVEN:
            outcome.left_out[path] = HAS_POSITION
        elif cells["state"] == REJECTED:
            outcome.left_out[path] = "it was rejected in review"
        elif cells["source"] == REVIEW and cells["state"] is None and decisions.is_reset(str(path)):
            outcome.left_out[path] = "it was reset in review"
        elif cells["is_garbled"]:
            outcome.skipped[path] = "its estimate or radius in the table cannot be read"
        elif cells["latitude"] is None:
            outcome.left_out[path] = "it has no estimate"
        elif radius is None:
            outcome.left_out[path] = "its estimate has no radius"
        elif radius > max_radius_km and cells["state"] is None:
            outcome.left_out[path] = f"its radius is over {max_radius_km:g} km"
        elif is_in_zone:
            outcome.left_out[path] = IS_PRIVATE
        else:
            row = Row(GeotagValues(cells["latitude"], cells["longitude"], radius), cells["fingerprint"])
            if rows.setdefault(path, row) != row:
                outcome.skipped[path] = "the table has different rows for it"
    if pathless := frame["path"].null_count():
        logger.warning("Rows with no path: %s.", f"{pathless:,}")
    return {
        path: row for path, row in rows.items() if not (path in outcome.skipped or path in outcome.left_out)
    }


def with_names(rows: dict[Path, Row]) -> dict[Path, Row]:
    """With a city and a country, where the radius is small enough for each."""
    from wherefrom import gazetteer

    if not rows:
        return rows
    circles = [(values.latitude, values.longitude, values.radius_km) for values, _ in rows.values()]
    names = gazetteer.load().describe(*np.array(circles).T.copy())["place_town", "place_country"]
    named = {}
    for (path, row), (town, country) in zip(rows.items(), names.iter_rows(), strict=True):
        city = town if row.values.radius_km <= _WIDEST_FOR_CITY_KM else None
        named[path] = row._replace(values=replace(row.values, city=city, country=country))
    return named


def _as_reviewed(frame: pl.DataFrame, folder: Path, decisions: FileDecisions) -> pl.DataFrame:
    """A decision outranks the table, which may be older."""
    paths = frame["path"].to_list() if decisions.names else []
    found = {
        row: each for row, path in enumerate(paths) if path and (each := decisions.of(str(folder / path)))
    }
    if not found:
        return frame.with_columns(state=pl.lit(None, pl.String))
    decided = pl.col(DECISION).struct
    is_decided = decided.field("state").is_not_null()
    return with_decisions(frame, found).with_columns(
        *(
            pl.when(is_decided).then(decided.field(name)).otherwise(name)
            for name in ("latitude", "longitude", "radius_km")
        ),
        decided.field("state"),
        pl.col("is_garbled") & ~is_decided,
    )


def _read_estimates(source: InputSource) -> pl.DataFrame:
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
    headers = _headers(frame)
    if lacking := [name for name in _NEEDED if fold(name) not in headers]:
        raise InputError(
            f"{table.name if table else 'The table'} has no column {', '.join(lacking)}. "
            "Make the table with: wherefrom locate FOLDER -o estimates.csv"
        )
    return estimates_in(frame)


def _headers(frame: pl.DataFrame) -> dict[str, str]:
    headers = {fold(header): header for header in frame.columns}
    if path_header := match_columns(frame.columns, {}).get("path"):
        headers["path"] = path_header
    return headers


def has_estimates(frame: pl.DataFrame) -> bool:
    return {fold(name) for name in _NEEDED[1:]} <= _headers(frame).keys()


def estimates_in(frame: pl.DataFrame) -> pl.DataFrame:
    """The cells of a table from `locate`, which may have been through a spreadsheet."""
    headers = _headers(frame)

    def column(name: str) -> pl.Series:
        return (
            frame[headers[fold(name)]]
            if fold(name) in headers
            else pl.Series([None] * frame.height, dtype=pl.String)
        )

    north, east, radius = (column(name) for name in _NEEDED[1:])
    latitude, longitude, problems = read_positions(north, east, AxisOrder())
    radius_km = _radii(trimmed(radius), trimmed(north))
    is_garbled = (radius_km.is_null() & trimmed(radius).is_not_null()).to_numpy().copy()
    is_garbled[[problem.row for problem in problems]] = True
    place_radius_km = _radii(trimmed(column("place_radius_km")), trimmed(north))
    return pl.select(
        path=present(pl.lit(as_text(column("path")))),
        fingerprint=trimmed(column("fingerprint")),
        place=trimmed(column("estimated_place")),
        source=trimmed(column("estimated_by")).str.to_lowercase(),
        evidence=trimmed(column("evidence")),
        is_garbled=pl.Series(is_garbled),
        latitude=latitude,
        longitude=longitude,
        radius_km=radius_km,
        # Whoever narrows a radius by hand has narrowed the place's too.
        place_radius_km=pl.lit(place_radius_km).clip(upper_bound=pl.lit(radius_km)),
        confidence=pl.when(place_radius_km.is_not_null()).then(shares(column("confidence"))),
    )


def _radii(cells: pl.Series, latitudes: pl.Series) -> pl.Series:
    """Beside a latitude of 48.85, a radius of 1,250 is over a thousand km. Beside 48,85 it is not."""
    text = pl.lit(cells).str.strip_prefix("'").str.strip_suffix("km").str.replace_all(r"\s", "")
    for decimal, thousands in (".,", ",."):
        is_grouped = text.str.contains(rf"^[1-9]\d?[{thousands}]\d{{3}}(?:[{decimal}]\d*)?$")
        has_this_decimal = pl.lit(latitudes).str.contains(decimal, literal=True)
        text = (
            pl.when(has_this_decimal & is_grouped)
            .then(text.str.replace(thousands, "", literal=True))
            .otherwise(text)
        )
    radius = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.select(pl.when(radius.is_between(0, 40_000)).then(radius)).to_series()
