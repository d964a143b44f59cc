"""Finds the packaged place that an added one repeats: a namesake nearby, of a like kind."""

import numpy as np
import polars as pl

from wherefrom.gazetteer.kinds import Role
from wherefrom.gazetteer.tables import Tables
from wherefrom.kernels import Array, kernel
from wherefrom.sphere import points_km, squared_km


def twins_of(rows: pl.DataFrame, spelled: pl.DataFrame, packaged: Tables, slack_km: float) -> Array:
    """A packaged place or -1 for each row. `spelled` are the rows' names, with their `row`."""
    # GeoNames lists areas under formal names, such as Principality of Andorra, so any name of theirs counts.
    spelled = spelled.filter((spelled["role"] == Role.PRIMARY) | rows["is_area"].gather(spelled["row"]))
    names, places = packaged.names, packaged.places
    return _twins(
        spelled["row"].to_numpy(writable=True), names.keys.lookup(spelled["key"].to_numpy()),
        points_km(rows["latitude"].to_numpy(), rows["longitude"].to_numpy()),
        rows["extent_km"].to_numpy() + slack_km, rows["twin_kinds"].to_numpy(writable=True),
        names.first, names.place, places.kind, places.point, places.extent_km, places.members,
    )  # fmt: skip


@kernel
def _twins(
    row: Array, name: Array, added_point: Array, reach_km: Array, kinds: Array,
    first: Array, place: Array, kind: Array, point: Array, extent_km: Array, members: Array,
) -> Array:  # fmt: skip
    twin = np.full(len(kinds), -1, np.int32)
    for at in range(len(row)):
        this = row[at]
        for entry in range(first[name[at]], first[name[at] + 1] if name[at] >= 0 else 0):
            bearer = place[entry]
            # An area stands at its main town, which may be at one end of it.
            reach = reach_km[this] + extent_km[bearer] * (2 if members[bearer] else 1)
            is_near = squared_km(added_point, this, point, bearer) < reach**2
            if twin[this] < 0 and is_near and kinds[this] >> kind[bearer] & 1:
                twin[this] = bearer
    return twin
