"""The answer for one text."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from wherefrom.items import ESTIMATE_COLUMNS


@dataclass(frozen=True)
class Alternative:
    """A circle, and the probability that the item was taken inside it."""

    place: str | None
    latitude: float
    longitude: float
    radius_km: float
    probability: float


@dataclass(frozen=True)
class Estimate:
    """Where something was taken. With no answer, the position, radius and place are None.

    Attributes:
        latitude: Degrees north, on WGS84.
        longitude: Degrees east.
        radius_km: The true position is this near 9 times in 10.
        place: A name as precise as the radius allows.
        source: The source of evidence that decided.
        evidence: The words behind the answer, or the reason that there is none.
        alternatives: The likeliest places, if they were asked for.
    """

    latitude: float | None
    longitude: float | None
    radius_km: float | None
    place: str | None
    source: str | None
    evidence: str | None
    alternatives: tuple[Alternative, ...] = ()

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of the columns that `locate` adds."""
        listed = tuple(Alternative(**each) for each in json.loads(row.get("alternatives", "[]")))
        fields: list[Any] = [*(row[name] for name in ESTIMATE_COLUMNS), listed]
        return cls(*fields)
