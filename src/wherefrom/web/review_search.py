"""The review page's look-ups: a search for a place, and a trial of one text or photo."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.sphere import great_circle_km
from wherefrom.maps.page import listed_estimates
from wherefrom.model import Model, locate
from wherefrom.pipeline.inputs import Reader
from wherefrom.request import Request

_MOST_PLACES = 8
_SMALLEST_KM = 0.1
_NUMBER = r"\s*([-+]?\d{1,3}(?:\.\d+)?)\s*"

_MOST_WORDS = 40
_SAME_PLACE_KM = 25.0
_PICTURE = "the picture"


def search_places(text: str) -> list[dict[str, Any]]:
    """For a name, a phrase such as `paris, texas`, or a latitude and a longitude."""
    if numbers := re.fullmatch(f"{_NUMBER}[,; ]{_NUMBER}", text):
        latitude, longitude = map(float, numbers.groups())
        is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
        return [_place(name_at(latitude, longitude), latitude, longitude, _SMALLEST_KM)] * is_on_earth
    index = gazetteer.load()
    places, bearers = index.tables.places, index.bearers(text.partition(",")[0])
    circles = (part[bearers].tolist() for part in (places.latitude, places.longitude, places.extent_km))
    found = list(map(_place, index.labels["estimated_place"].strings(bearers), *circles))
    best = locate(text)
    if best.latitude is not None and best.longitude is not None and best.place_radius_km is not None:
        guess = _place(best.place, best.latitude, best.longitude, best.place_radius_km)
        found.insert(0, next((each for each in found if each["place"] == best.place), guess))
    return [each for at, each in enumerate(found[: 2 * _MOST_PLACES]) if each not in found[:at]][
        :_MOST_PLACES
    ]


def name_at(latitude: float, longitude: float, radius_km: float = 0) -> str | None:
    name: str | None = gazetteer.load().describe(*np.array([[latitude], [longitude], [radius_km]], float))[
        "estimated_place"
    ][0]
    return name


def _place(place: str | None, latitude: float, longitude: float, radius_km: float) -> dict[str, Any]:
    radius_km = max(float(f"{radius_km:.2g}"), _SMALLEST_KM)
    return {
        "place": place,
        "latitude": round(latitude, 5),
        "longitude": round(longitude, 5),
        "radius_km": radius_km,
    }


def run_trial(model: Model, request: Request, text: str, photo: Path | None = None) -> dict[str, Any]:
    """The answer, its candidates, and how much of the answer's chance is lost without each word."""
    uses_pixels = request.pixels
    request = replace(request, tracks=None, clock_offsets=None, carriers=None, scanners=None)
    if photo is not None:
        item = Reader().read(photo).items.with_columns(owner=pl.lit(None, pl.String))
        [read] = item.select("tags", "title", "description", "location", "city", "state", "country").rows()
        text = ", ".join(filter(None, [*read[0], *read[1:]]))
        if item["latitude"].count():
            return {
                "text": text,
                "answer": _answer(model.place(item, reasons=True)),
                "candidates": [],
                "words": [],
            }
    separator = ", " if re.search("[,;\n]", text) else " "
    pieces = [
        each.strip() for each in re.split("[,;\n]" if separator == ", " else r"\s", text) if each.strip()
    ]
    path = str(photo) if photo and uses_pixels else None
    # The whole, then each part left out and alone.
    variants = [(text, path)]
    for at, piece in enumerate(pieces[:_MOST_WORDS]):
        variants += [(separator.join(pieces[:at] + pieces[at + 1 :]), path), (piece, None)]
    variants += [(text, None), ("", path)] * bool(path)
    items = pl.concat(
        model.text_item(each).with_columns(path=pl.lit(file, pl.String)) for each, file in variants
    )
    placed = model.place(items, **vars(request if path else replace(request, pixels=False, network=None)))
    answer, rows = _answer(placed), placed.to_dicts()
    if photo and not uses_pixels and answer["latitude"] is None:
        answer["evidence"] += "; start the review with --pixels to use the picture itself"
    chances = [_chance_near(answer, row) for row in rows]
    words = [
        {
            "word": word,
            "gain": chances[0] - chances[1 + 2 * at],
            "alone": rows[2 + 2 * at]["estimated_place"],
        }
        for at, word in enumerate(pieces[:_MOST_WORDS] + [_PICTURE] * bool(path))
    ]
    return {
        "text": text,
        "answer": answer,
        "candidates": json.loads(rows[0].get("alternatives", "[]")),
        "words": words,
    }


def _answer(placed: pl.DataFrame) -> dict[str, Any]:
    """The first row's."""
    listed = listed_estimates(placed.head(1))
    return {name: values[0] for name, values in listed.items() if name != "phrases_at"}


def _chance_near(answer: dict[str, Any], row: dict[str, Any]) -> float:
    """A method without probabilities is sure of its one answer."""
    if answer["latitude"] is None or row["estimated_latitude"] is None:
        return 0.0
    only = {
        "latitude": row["estimated_latitude"],
        "longitude": row["estimated_longitude"],
        "probability": 1.0,
    }
    candidates = json.loads(row["alternatives"]) if "alternatives" in row else [only]
    position = answer["latitude"], answer["longitude"]
    return sum(
        (
            each["probability"]
            for each in candidates
            if great_circle_km(each["latitude"], each["longitude"], *position) < _SAME_PLACE_KM
        ),
        start=0.0,
    )
