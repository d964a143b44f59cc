"""A country, region or box that answers are limited to."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from wherefrom.core.kernels import Array, inlined, kernel
from wherefrom.core.sphere import great_circle_km, points_km, positions, squared_km
from wherefrom.errors import InputError
from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.schema import Kind

_ALLOWED = "a country, a region, an ISO code such as PT or US-TX, or WEST,SOUTH,EAST,NORTH in degrees"

_COUNTRY, _LANDMARK = int(Kind.COUNTRY), int(Kind.LANDMARK)


class Limits(NamedTuple):
    """For each row, where its own columns say that it lies."""

    stated: Array  # a column for each that may name an area: its place, or -1
    area: Array  # the smallest of them that has towns, or -1
    centre: Array  # of a circle that holds the row
    reach_km: Array  # infinite if nothing is stated

    @classmethod
    @lru_cache(maxsize=4)
    def none(cls, rows: int) -> Self:
        return cls(
            np.full((rows, 1), -1), np.full(rows, -1), np.zeros((rows, 3), np.float32), np.full(rows, np.inf)
        )

    def take(self, rows: Array | slice) -> Self:
        return type(self)(*(part[rows] for part in self))

    def hold(self, gazetteer: Gazetteer, row: Array, point: Array, place: Array) -> Array:
        """Whether each point, which is that place's or else has -1, is within its row's limits."""
        unnamed, place = np.flatnonzero((place < 0) & (self.area[row] >= 0)), place.astype(np.int64)
        place[unnamed] = gazetteer.town_at(*positions(point[unnamed]))
        places = gazetteer.tables.places
        return _hold(row, point, place, self.area, self.centre, self.reach_km, places.kind, places.parents)


@inlined
def lies_in(kind: Array, parents: Array, area: int, place: int) -> bool:
    """True too if the place's own area of that level is unknown, or a landmark's, which may straddle two."""
    if area < 0 or place < 0 or area == place:
        return True
    tier = np.int64(kind[area]) - 1
    if parents[place, tier] == area:
        return True
    is_unsure = kind[place] >= _LANDMARK or (parents[place, tier] < 0 and kind[place] < kind[area])
    return bool(is_unsure and kind[area] < _COUNTRY and parents[place, 2] == parents[area, 2])


@kernel
def _hold(
    row: Array, point: Array, place: Array, area: Array, centre: Array, reach_km: Array,
    kind: Array, parents: Array,
) -> Array:  # fmt: skip
    held = np.empty(len(row), np.bool_)
    for at in range(len(row)):
        is_near = squared_km(point, at, centre, row[at]) <= reach_km[row[at]] ** 2
        held[at] = is_near and lies_in(kind, parents, area[row[at]], place[at])
    return held


@dataclass(frozen=True)
class Area:
    gazetteer: Gazetteer
    place: int = -1
    box: tuple[float, ...] = ()  # west, south, east, north
    circle: tuple[Array, float] | None = None  # a point and a radius

    def holds(self, latitude: Array, longitude: Array) -> Array:
        if self.box:
            west, south, east, north = self.box
            width = 360 if east - west == 360 else (east - west) % 360
            return np.asarray((south <= latitude) & (latitude <= north) & ((longitude - west) % 360 <= width))
        if self.circle:
            return km_from(points_km(latitude, longitude), self.circle[0]) <= self.circle[1]
        place = self.gazetteer.place_at(latitude, longitude, np.zeros(len(latitude)))
        return np.asarray(self.places[place] & (place >= 0))

    def holds_points(self, points: Array) -> Array:
        return self.holds(*positions(points))

    @cached_property
    def places(self) -> Array:
        """Whether each of the gazetteer's places is inside."""
        places = self.gazetteer.tables.places
        if self.box:
            return self.holds(places.latitude, places.longitude)
        if self.circle:
            is_local = places.extent_km <= 2 * self.circle[1]
            return np.asarray((km_from(places.point, self.circle[0]) <= self.circle[1]) & is_local)
        inside: Array = (places.parents == self.place).any(axis=1)
        inside[self.place] = True
        return inside

    @cached_property
    def best_guess(self) -> tuple[float, float]:
        """Its most photographed town, or the middle of an area that has none."""
        places = self.gazetteer.tables.places
        if self.circle:
            latitude, longitude = positions(self.circle[0])
            return float(latitude), float(longitude)
        towns = np.flatnonzero(self.places & (places.kind == Kind.TOWN))
        if not len(towns) and not self.box:
            return float(places.latitude[self.place]), float(places.longitude[self.place])
        if not len(towns):
            west, south, east, north = self.box
            return (south + north) / 2, (west + (east - west) % 360 / 2 + 180) % 360 - 180
        town = towns[places.fame[towns].argmax()]
        return float(places.latitude[town]), float(places.longitude[town])

    @cached_property
    def width_km(self) -> float:
        """No two of its points are farther apart."""
        if self.box:
            west, south, east, north = self.box
            latitude, longitude = np.meshgrid(
                np.linspace(south, north, 9), np.linspace(west, east + 360 * (east < west), 9)
            )
            return float(
                great_circle_km(
                    latitude[..., None, None], longitude[..., None, None], latitude, longitude
                ).max()
            )
        places = self.gazetteer.tables.places
        away = great_circle_km(places.latitude[self.places], places.longitude[self.places], *self.best_guess)
        return float(max(2 * away.max() + 10, 1.5 * places.extent_km[self.place]))


def named_area(gazetteer: Gazetteer, text: str) -> Area:
    if re.fullmatch(r"[-+.,\d\s]+", text):
        return Area(gazetteer, box=_box(text))
    places, code = gazetteer.tables.places, text.strip().upper()
    if (coded := coded_place(gazetteer, code)) >= 0:
        return Area(gazetteer, coded)
    bearers = gazetteer.bearers(text)
    areas = bearers[(places.members[bearers] > 0) | (places.kind[bearers] == Kind.COUNTRY)]
    if not len(areas):
        raise InputError(f"within must be {_ALLOWED}, not {text!r}.")
    # Counties named after states do not count, but two large areas of one name do.
    areas = areas[places.kind[areas] >= min(places.kind[areas].max(), Kind.REGION)]
    areas = areas[~np.isin(places.parents[areas], areas).any(axis=1)]
    areas = areas[(places.kind[areas] >= Kind.COUNTRY) | (places.fame[areas] > places.fame[areas].max() - 1)]
    if len(areas) > 1:
        choices = gazetteer.labels_of(areas[:5]).select("place_id", "estimated_place").iter_rows()
        listed = "; ".join(f"{key.partition(':')[2]} for {label}" for key, label in choices)
        raise InputError(f"{text!r} names several areas. Give a box or one of these codes: {listed}.")
    return Area(gazetteer, int(areas[0]))


def km_from(points: Array, point: Array) -> Array:
    return np.asarray(np.linalg.norm(points - point, axis=-1))


def coded_place(gazetteer: Gazetteer, code: str) -> int:
    """The country or subdivision with this ISO code, or -1."""
    return gazetteer.iso_codes.get(_alpha_2().get(code, code) if len(code) == 3 else code, -1)


@cache
def _alpha_2() -> dict[str, str]:
    import pycountry

    return {country.alpha_3: country.alpha_2 for country in pycountry.countries}


def _box(text: str) -> tuple[float, ...]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise InputError(f"within must be {_ALLOWED}, not {text!r}.") from None
    if not (-90 <= south < north <= 90 and max(abs(west), abs(east)) <= 180 and west != east):
        raise InputError(
            f"A box is WEST,SOUTH,EAST,NORTH, with longitudes up to 180 and south below north, not {text!r}."
        )
    return west, south, east, north
