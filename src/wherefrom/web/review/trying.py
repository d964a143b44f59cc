"""One text or photo: its candidates, and what each word contributed."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.maps.listing import listed_estimates
from wherefrom.models.inputs import Reader
from wherefrom.models.model import Model
from wherefrom.models.requests import Request
from wherefrom.sphere import great_circle_km

_WEIGHED = 40  # words
_SAME_PLACE_KM = 25.0
_PICTURE = "the picture"


def tried(model: Model, request: Request, text: str, photo: Path | None = None) -> dict[str, Any]:
    """A word's contribution is how much of the answer's chance is lost without it."""
    looks = bool(request.looking)
    request = replace(request, tracks=None, clock_offsets=None)
    if photo is not None:
        item = Reader().read(photo).items.with_columns(owner=pl.lit(None, pl.String))
        [read] = item.select("tags", "title", "description", "location", "city", "state", "country").rows()
        text = ", ".join(filter(None, [*read[0], *read[1:]]))
        if item["latitude"].count():
            return {"text": text, "answer": _answer(model.place(item)), "candidates": [], "words": []}
    separator = ", " if re.search("[,;\n]", text) else " "
    pieces = [
        each.strip() for each in re.split("[,;\n]" if separator == ", " else r"\s", text) if each.strip()
    ]
    path = str(photo) if photo and looks else None
    # The whole, then each part left out and alone.
    variants = [(text, path)]
    for at, piece in enumerate(pieces[:_WEIGHED]):
        variants += [(separator.join(pieces[:at] + pieces[at + 1 :]), path), (piece, None)]
    variants += [(text, None), ("", path)] * bool(path)
    items = pl.concat(
        model.text_item(each).with_columns(path=pl.lit(file, pl.String)) for each, file in variants
    )
    placed = model.place(items, **vars(request if path else replace(request, pixels=False, network=None)))
    answer, rows = _answer(placed), placed.to_dicts()
    if photo and not looks and answer["latitude"] is None:
        answer["evidence"] += "; start the review with --pixels to use the picture itself"
    chances = [_chance_near(answer, row) for row in rows]
    words = [
        {
            "word": word,
            "gain": chances[0] - chances[1 + 2 * at],
            "alone": rows[2 + 2 * at]["estimated_place"],
        }
        for at, word in enumerate(pieces[:_WEIGHED] + [_PICTURE] * bool(path))
    ]
    return {
        "text": text,
        "answer": answer,
        "candidates": json.loads(rows[0].get("alternatives", "[]")),
        "words": words,
    }


def _answer(placed: pl.DataFrame) -> dict[str, Any]:
    return {name: values[0] for name, values in listed_estimates(placed).items()}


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
