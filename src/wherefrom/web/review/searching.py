"""Places for the search box."""

import re
from typing import Any

import numpy as np

from wherefrom import gazetteer
from wherefrom.models.model import locate

_LISTED = 8
_SMALLEST_KM = 0.1
_NUMBER = r"\s*([-+]?\d{1,3}(?:\.\d+)?)\s*"


def found_places(text: str) -> list[dict[str, Any]]:
    """For a name, a phrase such as `paris, texas`, or a latitude and a longitude."""
    if numbers := re.fullmatch(f"{_NUMBER}[,; ]{_NUMBER}", text):
        latitude, longitude = map(float, numbers.groups())
        is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
        return [_found(name_at(latitude, longitude), latitude, longitude, _SMALLEST_KM)] * is_on_earth
    known = gazetteer.load()
    places, bearers = known.tables.places, known.bearers(text.partition(",")[0])
    circles = (part[bearers].tolist() for part in (places.latitude, places.longitude, places.extent_km))
    found = list(map(_found, known.labels["estimated_place"].strings(bearers), *circles))
    best = locate(text)
    if best.latitude is not None and best.longitude is not None and best.radius_km is not None:
        guess = _found(best.place, best.latitude, best.longitude, best.radius_km)
        found.insert(0, next((each for each in found if each["place"] == best.place), guess))
    return [each for at, each in enumerate(found[: 2 * _LISTED]) if each not in found[:at]][:_LISTED]


def name_at(latitude: float, longitude: float, radius_km: float = 0) -> str | None:
    name: str | None = gazetteer.load().describe(*np.array([[latitude], [longitude], [radius_km]], float))[
        "estimated_place"
    ][0]
    return name


def _found(place: str | None, latitude: float, longitude: float, radius_km: float) -> dict[str, Any]:
    radius_km = max(float(f"{radius_km:.2g}"), _SMALLEST_KM)
    return {
        "place": place,
        "latitude": round(latitude, 5),
        "longitude": round(longitude, 5),
        "radius_km": radius_km,
    }
