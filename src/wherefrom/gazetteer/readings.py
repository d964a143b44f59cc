"""The places that each name in a text could mean."""

from typing import NamedTuple

import numpy as np

from wherefrom.core.kernels import Array, kernel
from wherefrom.core.sphere import squared_km
from wherefrom.gazetteer.area import Limits, lies_in
from wherefrom.gazetteer.mentions import MAX_MENTIONS, Mentions
from wherefrom.gazetteer.schema import Kind, Tables, holds

MAX_READINGS = 128  # a row
_LIKELIEST = 4  # bearers of a name that are always read; the rest need another name's support
_HELD = 4
_NEAR_KM = 25.0
_NOTABLE = 1.5  # in fame
_COUNTRY = int(Kind.COUNTRY)


class Readings(NamedTuple):
    """A reading is a mention taken to mean one place."""

    first: Array  # offsets: the readings of each row
    mention: Array
    entry: Array  # in `Names.place`


def readings_of(
    mentions: Mentions, tables: Tables, allowed: Array, limits: Limits, in_columns: Array
) -> Readings:
    """`allowed` says which places may be meant, unless it is empty. `in_columns` is by mention."""
    names, places = tables.names, tables.places
    found = _read(
        mentions.first, mentions.name, mentions.dropped, allowed, in_columns, *limits,
        names.first, names.place, places.kind, places.fame, places.parents, places.point,
    )  # fmt: skip
    return Readings(*found)


@kernel
def _read(
    first: Array, name: Array, dropped: Array, allowed: Array, in_columns: Array,
    stated: Array, area: Array, centre: Array, reach_km: Array,
    first_entry: Array, place: Array, kind: Array, fame: Array, parents: Array, point: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """A name's likeliest bearers, and others that lie in or near a place that the row also names."""
    rows = len(first) - 1
    first_reading = np.zeros(rows + 1, np.int64)
    mentions, entries = np.empty(rows * MAX_READINGS, np.int64), np.empty(rows * MAX_READINGS, np.int64)
    anchors = np.empty(MAX_MENTIONS * _LIKELIEST, np.int64)
    anchor_names = np.empty(len(anchors), np.int64)
    meant = np.empty(np.diff(first).max() if rows else 0, np.int64)
    count = 0
    for row in range(rows):
        anchored, is_limited = 0, reach_km[row] < np.inf
        # The columns of areas come last in their field, and each means its area alone.
        meant[:] = -1
        for column in range(stated.shape[1] if is_limited else 0):
            is_found = stated[row, column] < 0
            for this in range(first[row + 1] - 1, first[row] - 1, -1):
                if is_found or not in_columns[this] or meant[this - first[row]] >= 0:
                    continue
                for entry in range(first_entry[name[this]], first_entry[name[this] + 1]):
                    if place[entry] == stated[row, column]:
                        meant[this - first[row]], is_found = entry, True
        for this in range(first[row], first[row + 1]):
            start = first_entry[name[this]]
            end = start if dropped[this] else min(first_entry[name[this] + 1], start + _LIKELIEST)
            for entry in range(start, end):
                if 0 < kind[place[entry]] <= _COUNTRY or fame[place[entry]] > _NOTABLE:
                    anchors[anchored], anchor_names[anchored] = place[entry], name[this]
                    anchored += 1
        for this in range(first[row], first[row + 1]):
            start, likely, held, in_country = first_entry[name[this]], 0, 0, 0
            if meant[this - first[row]] >= 0 and count - first_reading[row] < MAX_READINGS:
                mentions[count], entries[count] = this, meant[this - first[row]]
                count += 1
                continue
            for entry in range(start, start if dropped[this] else first_entry[name[this] + 1]):
                bearer = place[entry]
                if len(allowed) and not allowed[bearer]:
                    continue
                if is_limited and not (
                    squared_km(point, bearer, centre, row) <= reach_km[row] ** 2
                    and lies_in(kind, parents, area[row], bearer)
                ):
                    continue
                wanted, likely = likely < _LIKELIEST, likely + 1
                for at in range(0 if wanted else anchored):
                    anchor = anchors[at]
                    if wanted or anchor_names[at] == name[this]:
                        continue
                    if kind[anchor] == _COUNTRY:
                        wanted = in_country < 2 and holds(parents, anchor, bearer)
                        in_country += wanted
                    elif held < _HELD:
                        near = squared_km(point, anchor, point, bearer) < _NEAR_KM**2
                        wanted = near or holds(parents, anchor, bearer)
                        held += wanted
                if wanted and count - first_reading[row] < MAX_READINGS:
                    mentions[count], entries[count] = this, entry
                    count += 1
        first_reading[row + 1] = count
    return first_reading, mentions[:count], entries[:count]
