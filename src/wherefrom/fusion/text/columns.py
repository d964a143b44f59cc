"""The areas that a row's own columns state, such as its country and county."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of
from wherefrom.core.kernels import Array
from wherefrom.core.sphere import EARTH_RADIUS_KM, points_km, positions
from wherefrom.fusion.candidates import log1p, score
from wherefrom.fusion.stage import Answers, Networks
from wherefrom.fusion.text.stage import PRIOR, GivenTermsStage, TextCandidates, TextStage
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area, Limits, coded_place, km_from
from wherefrom.gazetteer.schema import Kind
from wherefrom.request import Circle
from wherefrom.text.words import name_words

AREA_COLUMNS = ("country", "state", "island", "county")  # widest first
_USUAL_KIND = {
    "country": Kind.COUNTRY,
    "state": Kind.REGION,
    "island": Kind.LANDMARK,
    "county": Kind.DISTRICT,
}
_GENERIC = re.compile(
    r"(?i)^(?:co|prov|dept|depto|dpto|edo)\.\s*"
    r"|\s+(?:co|cty|county|par|prov|province|dist|district|dept|pref|region|state|island|is)\.?$"
)
_LEAST_ISLAND_KM = 8.0  # in another column than `island`, a smaller landmark is no area
_WELL_KNOWN = 1.5  # in fame
_OUTLINE_POINTS = 128
_LIKELY = 0.3
_GRID = 20
_NEIGHBOURS = 4


class Outline(NamedTuple):
    """Points that stand for where an area's items lie."""

    point: Array
    margin_km: Array | float
    middle: Array

    @classmethod
    def around(cls, point: Array, least_km: float) -> Self:
        """Of an area that holds these points, however thickly each part is settled."""
        size = max(float(km_from(point, point.mean(axis=0)).mean()), least_km / 2)
        cell = np.floor(point / (size / 4)).astype(np.int64) @ np.array([1 << 40, 1 << 20, 1])
        point = point[np.unique(cell, return_index=True)[1]]
        middle = point.mean(axis=0)
        middle *= EARTH_RADIUS_KM / np.linalg.norm(middle)
        away = km_from(point, middle)
        margin = max(2 + size / 5, least_km - away.max())
        return cls(point[:: -(-len(point) // _OUTLINE_POINTS)], margin, middle)

    def radius_km(self, centres: Array) -> Array:
        """How far from each centre nearly all of it lies."""
        distinct, which = np.unique(centres, axis=0, return_inverse=True)
        away = km_from(distinct[:, None], self.point) + self.margin_km
        return np.asarray(np.quantile(away, 0.95, axis=1, method="higher")[which.ravel()])


@dataclass(frozen=True)
class StatedArea:
    """What some columns leave of the world."""

    gazetteer: Gazetteer
    stated: tuple[int, ...] = ()  # the place of each column so far, or -1
    place: int = -1  # the one that narrowed it last
    area: int = -1  # the smallest with towns of its own
    members: Array | None = None
    circle: Circle | None = None  # if no list of towns bounds it
    is_loose: bool = False  # whether that circle is from the table's rows

    @cached_property
    def outline(self) -> Outline:
        if self.is_loose and self.circle:
            return Outline(self.circle.point[None], self.circle.km, self.circle.point)
        point = self._ground
        least_km = 0.7 * float(self.gazetteer.tables.places.extent_km[self.place]) * (len(point) < 8)
        outline = Outline.around(point, least_km)
        if not self._holds(outline.middle[None])[0]:  # as in a crescent, or an archipelago
            outline = outline._replace(middle=point[km_from(point, outline.middle).argmin()])
        return outline

    @cached_property
    def bounds(self) -> Circle:
        if self.circle:
            return Circle(self.circle.point, self.circle.km * (1.5 if self.is_loose else 1))
        extent, middle = self.gazetteer.tables.places.extent_km[self.place], self.outline.middle
        return Circle(middle, 1.2 * float(max(km_from(self._ground, middle).max(), extent)) + 15)

    @cached_property
    def _ground(self) -> Array:
        """Its places and, for a part of a country, the land that is nearer to its towns than to others."""
        places = self.gazetteer.tables.places
        point: Array = places.point[self.members]
        if self.circle or places.kind[self.area] == Kind.COUNTRY:
            return point
        middle = point.mean(axis=0)
        across = np.linalg.svd(middle[None])[2][1:]
        steps = np.linspace(-1, 1, _GRID) * (1.5 * km_from(point, middle).max() + 40)
        grid = points_km(*positions(middle + np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) @ across))
        return np.concatenate([point, grid[self._holds(grid)]])

    def town(self, bearers: Array) -> tuple[int, float]:
        """The one town in it that has a name, or -1; and how far its municipality may reach."""
        places = self.gazetteer.tables.places
        assert self.members is not None
        at = np.searchsorted(self.members, bearers).clip(max=len(self.members) - 1)
        found = bearers[(self.members[at] == bearers) & (places.kind[bearers] == Kind.TOWN)]
        if not len(found) or (places.fame[found[1:]] > places.fame[found[0]] - 1).any():
            return -1, np.inf
        away = km_from(self._towns, places.point[found[0]])
        spacing = np.partition(away, min(_NEIGHBOURS, len(away) - 1))[: _NEIGHBOURS + 1].max()
        return int(found[0]), float(max(1.5 * places.extent_km[found[0]] + 10, spacing))

    @cached_property
    def _towns(self) -> Array:
        places = self.gazetteer.tables.places
        assert self.members is not None
        return np.asarray(places.point[self.members[places.kind[self.members] == Kind.TOWN]])

    def _holds(self, point: Array) -> Array:
        spots = positions(point)
        town = self.gazetteer.town_at(*spots)
        is_ours = (self.gazetteer.tables.places.parents[town] == self.area).any(axis=1) & (town >= 0)
        return np.asarray(is_ours & (self.gazetteer.country_at(*spots) >= 0))

    def narrowed(self, place: int, circle: Circle | None) -> Self | None:
        """None if the place lies outside. `circle` is what the table means by it, if that is more."""
        places, members, area = self.gazetteer.tables.places, self.members, self.area
        kind, is_loose = int(places.kind[place]), circle is not None
        if self.place >= 0 and _country(self.gazetteer, place) != _country(self.gazetteer, self.place):
            return None
        if circle is None and not places.members[place] and kind != Kind.COUNTRY:
            circle = Circle(places.point[place], 1.3 * float(places.extent_km[place]) + 3)
        if members is None:
            members = np.flatnonzero(places.parents[:, 2] == _country(self.gazetteer, place))
            members = members[(places.members[members] == 0) & (places.extent_km[members] < 50)]
            area = _country(self.gazetteer, place)
        if circle:
            inside = members[km_from(places.point[members], circle.point) <= circle.km]
        else:
            inside = members[places.parents[members, kind - 1] == place]
            area = place if kind < places.kind[area] else area
        if not len(inside) and self.place >= 0 and places.kind[self.place] != Kind.COUNTRY:
            return None
        is_narrower = self.place < 0 or len(inside) < len(members) or is_loose
        return replace(
            self,
            stated=(*self.stated, place),
            place=place if is_narrower else self.place,
            area=area,
            members=inside if len(inside) else np.array([place]),
            circle=circle if is_narrower else self.circle,
            is_loose=is_loose if is_narrower else self.is_loose,
        )


class StatedAreas(NamedTuple):
    items: pl.DataFrame  # with names in place of codes
    areas: list[StatedArea]  # the distinct ones
    which: Array  # of those, for each row
    limits: Limits
    town: Array  # that `city` names inside the area, or -1
    town_km: Array


class LimitedTextStage(TextStage):
    """The networks know the prior's guess only as a far-off city, so one inside an area must look like it."""

    def candidates(
        self, start: int, end: int, previous: Answers, networks: Networks
    ) -> Iterator[TextCandidates]:
        tables = self.context.gazetteer.tables
        for found in super().candidates(start, end, previous, networks):
            if found.query.area or found.query.limits:
                city, is_guess = tables.busiest[:1], self._is_guess(found)
                cell = cells_of(tables.places.latitude[city], tables.places.longitude[city])
                for step, share in enumerate(tables.photos.around(cell)):
                    found.features[f"photos_{step}"][is_guess] = log1p(share * 1e4)
            yield found

    def _is_guess(self, found: TextCandidates) -> Array:
        return np.asarray(np.array([each.name == PRIOR for each in self.sources])[found.proposer])

    def bonus(self, found: TextCandidates, logits: Array, previous: Answers) -> Array | float:
        area, limits = found.query.area, found.query.limits
        if area is None and limits is None:
            return 0.0
        row, place = found.candidates.row, found.candidates.place
        is_guess = self._is_guess(found)
        if area is None and limits is not None:
            is_guess &= np.isfinite(limits.reach_km[row])
        is_likely = (place >= 0) & (found.features["names_belief"] > _LIKELY)
        return np.asarray(-score(logits) * (is_guess & (np.bincount(row, is_likely)[row] > 0)))


class LimitedGivenTermsStage(LimitedTextStage, GivenTermsStage):
    pass


def stated_areas(
    items: pl.DataFrame, gazetteer: Gazetteer, loose: Mapping[int, Circle], within: Area | None = None
) -> StatedAreas | None:
    """None if no row has such a column. `loose` is as in `Collection`."""
    columns = [name for name in AREA_COLUMNS if name in items.columns]
    if all(items[name].null_count() == items.height for name in columns):
        return None
    areas, which = [StatedArea(gazetteer)], np.zeros(items.height, np.int64)
    for column in columns:
        earlier, values, bearers, which = _distinct(gazetteer, which, items[column])
        areas = [
            _narrowed(areas[at], column, value, named, loose, within)
            for at, value, named in zip(earlier, values, bearers, strict=True)
        ]
        place = np.array([each.stated[-1] for each in areas])
        labels = gazetteer.labels["estimated_place"].strings(place)
        spelt = [
            label.partition(",")[0] if label and (len(value) <= 3 or one not in named) else value
            for label, value, one, named in zip(labels, values, place, bearers, strict=True)
        ]
        items = items.with_columns(pl.Series(column, spelt, pl.String).gather(which))
    nowhere = Circle(np.zeros(3, np.float32), np.inf)
    circles = [each.bounds if each.place >= 0 else nowhere for each in areas]
    limits = Limits(
        np.array([each.stated for each in areas]),
        np.array([each.area for each in areas]),
        np.array([each.point for each in circles], np.float32),
        np.array([each.km for each in circles]),
    )
    earlier, _, bearers, which_town = _distinct(gazetteer, which, items["city"])
    towns = [
        areas[at].town(named) if len(named) and areas[at].place >= 0 else (-1, np.inf)
        for at, named in zip(earlier, bearers, strict=True)
    ]
    town, town_km = np.array(towns)[which_town].T
    return StatedAreas(items, areas, which, limits.take(which), town.astype(np.int64), town_km)


def _distinct(
    gazetteer: Gazetteer, group: Array, values: pl.Series
) -> tuple[list[int], list[str], list[Array], Array]:
    """The distinct pairs of a group and a value, the places that bear each value, and each row's pair."""
    number = values.rank("dense").fill_null(0).to_numpy()
    _, row, which = np.unique(group << 32 | number, return_index=True, return_inverse=True)
    names, texts = gazetteer.tables.names, values.gather(row)
    found = names.keys.lookup(name_words(texts.fill_null("")).row_keys)
    start, end = names.first[found] * (found >= 0), names.first[found + 1]
    bearers = [np.asarray(names.place[one:other]) for one, other in zip(start, end, strict=True)]
    return group[row].tolist(), texts.to_list(), bearers, which


def _narrowed(
    wider: StatedArea,
    column: str,
    value: str | None,
    bearers: Array,
    loose: Mapping[int, Circle],
    within: Area | None,
) -> StatedArea:
    """By one column's value. One that is unknown, ambiguous or elsewhere changes nothing."""
    places, fitting = wider.gazetteer.tables.places, []
    for place in _meanings(wider, column, value.strip(), bearers) if value else ():
        if area := wider.narrowed(place, loose.get(place)):
            fitting.append(area)
    usual = [each for each in fitting if places.kind[each.stated[-1]] == _USUAL_KIND[column]]
    # Of a district and the region around it that share a name, the region is the safer reading.
    around = {int(places.parents[each.stated[-1], 1]) for each in usual} - set(wider.stated)
    usual += [each for each in fitting if each.stated[-1] in around and column == "county"]
    fitting = usual or [each for each in fitting if places.kind[each.stated[-1]] < Kind.LANDMARK] or fitting
    if fitting:
        best = max(fitting, key=lambda each: 0 if each.members is None else len(each.members))
        is_one = all(
            km_from(places.point[each.stated[-1]], best.bounds.point) <= 1.5 * best.bounds.km
            for each in fitting
        )
        if is_one and (within is None or within.places[best.members].all()):
            return best
    return replace(wider, stated=(*wider.stated, -1))


def _meanings(wider: StatedArea, column: str, value: str, bearers: Array) -> list[int]:
    gazetteer, code = wider.gazetteer, value.upper()
    places = gazetteer.tables.places
    if column == "country" or "-" in code:
        codes = [code]
    elif wider.place >= 0 and len(code) <= 3:
        country = gazetteer.labels["place_id"].strings(np.array([_country(gazetteer, wider.place)]))[0][-2:]
        codes = [f"{country}-{code}", f"{country}-0{code}"]  # a spreadsheet drops the zero
    else:
        codes = []
    if coded := [place for each in codes if (place := coded_place(gazetteer, each)) >= 0]:
        return coded[:1]
    if not len(bearers):
        bearers = gazetteer.bearers(_GENERIC.sub("", value))
    kind = places.kind[bearers]
    if column == "country" and (kind == Kind.COUNTRY).any():
        return [int(bearers[kind == Kind.COUNTRY][0])]
    is_large = (column == "island") | (places.extent_km[bearers] >= _LEAST_ISLAND_KM)
    is_area = (kind == Kind.DISTRICT) | (kind == Kind.REGION) | ((kind == Kind.LANDMARK) & is_large)
    is_area &= places.parents[bearers, 2] >= 0
    if wider.place < 0:  # any other column may hold a town's quarter, or a place that is not listed
        is_sure = len(bearers) and len(value) > 3 and column != "county" and is_area[0]
        if not is_sure or kind[0] == Kind.DISTRICT or places.fame[bearers[0]] < _WELL_KNOWN:
            return []
        is_area &= places.fame[bearers] > places.fame[bearers[0]] - 1.5
    return [int(place) for place in bearers[is_area]]


def _country(gazetteer: Gazetteer, place: int) -> int:
    places = gazetteer.tables.places
    return place if places.kind[place] == Kind.COUNTRY else int(places.parents[place, 2])
