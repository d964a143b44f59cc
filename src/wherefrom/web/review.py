"""The review page's routes, its search for a place, and its trial of one text or photo."""

import io
import json
import os
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from wherefrom import gazetteer
from wherefrom.core.sphere import FARTHEST_KM, great_circle_km
from wherefrom.errors import InputError, WherefromError
from wherefrom.formats.media.walk import is_media, split_name
from wherefrom.maps.page import basemap, listed_estimates, page
from wherefrom.model import Model, locate, opened
from wherefrom.pipeline.inputs import Reader
from wherefrom.pipeline.reviews import ACCEPTED, REJECTED, Decision
from wherefrom.request import Request as LocateRequest
from wherefrom.vision.frames import frames_of
from wherefrom.web import server
from wherefrom.web.review_session import FileWriter, ReviewSession, export_rows
from wherefrom.web.server import Guard, address, json_body

MAX_BODY_BYTES = 128_000_000
_SIDES = {"small": 120, "large": 900}
_PRIVATE = {"Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY", "Cache-Control": "no-store"}

_Body = Annotated[Any, Depends(json_body)]
_Text = Annotated[str, Query(max_length=2000)]


class _Change(BaseModel):
    """The page sends the position that it showed, so that is what is kept, whatever was placed since."""

    model_config = ConfigDict(strict=True, extra="forbid")

    row: int
    state: Literal["accepted", "corrected", "rejected"] | None
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    radius_km: float | None = Field(None, gt=0, le=2 * FARTHEST_KM)
    place: str | None = Field(None, max_length=2000)
    evidence: str | None = Field(None, max_length=100_000)

    @model_validator(mode="after")
    def _has_position(self) -> Self:
        if self.state not in (None, REJECTED) and None in (self.latitude, self.longitude):
            raise ValueError("a latitude and a longitude are needed")
        return self

    def decision(self) -> Decision | None:
        if self.state is None or self.state == REJECTED:
            return self.state and Decision(self.state)
        evidence = self.evidence if self.state == ACCEPTED else None
        return Decision(self.state, self.latitude, self.longitude, self.radius_km, self.place, evidence)


def review_app(
    session: ReviewSession, listening: socket.socket, private: Sequence[str] = ()
) -> tuple[Guard, str]:
    """The application, and the page's address."""
    token = secrets.token_urlsafe(24)

    def check_token(key: str) -> None:
        if not secrets.compare_digest(key.encode(), token.encode()):
            raise HTTPException(403, "Open the address that wherefrom review printed when it started.")

    app = FastAPI(openapi_url=None, redirect_slashes=False, dependencies=[Depends(check_token)])
    for routes in (
        _viewing_routes(session),
        _decision_routes(session),
        _output_routes(session, FileWriter(session, private)),
    ):
        app.include_router(routes, prefix="/{key}")
    app.add_api_route("/", lambda: None, dependencies=[Depends(lambda: check_token(""))])

    @app.exception_handler(WherefromError)
    def explain(request: Request, error: WherefromError) -> Response:
        return _json({"detail": str(error)}, 400 if isinstance(error, InputError) else 500)

    return Guard(app, sock=listening, max_body_bytes=MAX_BODY_BYTES), f"{address(listening)}/{token}/"


def _viewing_routes(session: ReviewSession) -> APIRouter:
    routes = APIRouter()

    @routes.get("/")
    def show_page() -> Response:
        return HTMLResponse(page(session.title), headers=_PRIVATE)

    @routes.get("/items")
    def items() -> Response:
        return _json(session.listing())

    @routes.get("/basemap")
    def land_and_towns() -> Response:
        latitude, longitude = (
            session.estimates[f"estimated_{axis}"].to_numpy() for axis in ("latitude", "longitude")
        )
        return _json(basemap(latitude, longitude, towns=25_000, tolerance_degrees=0.004))

    @routes.get("/alternatives/{row}")
    def alternatives(row: int) -> Response:
        is_listed = "alternatives" in session.estimates.columns and row in range(session.estimates.height)
        return _json(json.loads(session.estimates["alternatives"][row]) if is_listed else [])

    @routes.get("/picture/{row}/{size}")
    def picture(row: int, size: Literal["small", "large"]) -> Response:
        if (path := session.file(row)) is None:
            raise HTTPException(404, "That row has no picture.")
        return Response(_jpeg(path, _SIDES[size]), media_type="image/jpeg", headers=_PRIVATE)

    @routes.get("/search")
    def search(text: _Text) -> Response:
        return _json(search_places(text))

    @routes.get("/name")
    def name(
        latitude: Annotated[float, Query(ge=-90, le=90)],
        longitude: Annotated[float, Query(ge=-180, le=180)],
        radius_km: Annotated[float, Query(ge=0)],
    ) -> Response:
        return _json(name_at(latitude, longitude, radius_km))

    @routes.get("/try")
    def try_text(text: _Text) -> Response:
        return _json(run_trial(session.model, session.request, text))

    @routes.post("/try")
    async def try_photo(request: Request, name: _Text) -> Response:
        if not is_media(name):
            raise InputError("That is not a photo or a video of a kind that can be read.")
        with tempfile.TemporaryDirectory() as folder:
            photo = Path(folder, "photo" + split_name(name)[1])
            photo.write_bytes(await request.body())
            return _json(await run_in_threadpool(run_trial, session.model, session.request, "", photo))

    return routes


def _decision_routes(session: ReviewSession) -> APIRouter:
    routes, changes = APIRouter(), TypeAdapter(list[_Change])

    @routes.post("/decisions")
    def decide(body: _Body) -> Response:
        try:
            session.decide({change.row: change.decision() for change in changes.validate_python(body)})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"A decision is malformed at {first['loc']}: {first['msg']}.") from None
        return _json(None)

    @routes.post("/update")
    def update() -> Response:
        session.update()
        return _json(listed_estimates(session.estimates))

    return routes


def _output_routes(session: ReviewSession, writer: FileWriter) -> APIRouter:
    routes = APIRouter()

    @routes.get("/export/{ending}")
    def export(ending: Literal["csv", "xlsx", "parquet", "geojson"], darwin_core: bool = False) -> Response:
        content = export_rows(session, ending, darwin_core=darwin_core)
        return Response(content, media_type="application/octet-stream", headers=_PRIVATE)

    @routes.post("/preview")
    def preview(unreviewed: bool = False, embed: bool = False) -> Response:
        return _json(writer.preview(unreviewed=unreviewed, embed=embed))

    @routes.post("/write")
    def write(preview: int) -> Response:
        if (done := writer.write(preview)) is None:
            raise HTTPException(409, "Something has changed since the preview. Look at it again.")
        return _json(done)

    @routes.post("/undo")
    def undo() -> Response:
        return _json(writer.undo())

    return routes


def _json(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), status, _PRIVATE, "application/json")


@lru_cache(maxsize=1024)
def _jpeg(path: str, side: int) -> bytes:
    """Encoded afresh, so that nothing but pixels leaves a file."""
    frames_of(path, side, most=1)[0].save(buffer := io.BytesIO(), "JPEG", quality=82)
    return buffer.getvalue()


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


def run_trial(model: Model, request: LocateRequest, text: str, photo: Path | None = None) -> dict[str, Any]:
    """The answer, its candidates, and how much of the answer's chance is lost without each word."""
    uses_pixels = request.pixels
    request = replace(
        request, tracks=None, clock_offsets=None, carriers=None, scanners=None, independent=True
    )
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


def review(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    model: Model | str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    private: Sequence[str] = (),
    port: int = 0,
    browser: bool = True,
    on_ready: Callable[[str], object] = print,
    **options: Any,
) -> None:
    """Show the review page until interrupted. `on_ready` is given its address.

    `options` are `always`, `pixels`, `network`, `within`, `independent`, `home`, `clock_offsets`, `carriers`
    and `scanners`, as for `locate`.
    """
    request, reader = LocateRequest(**options), Reader(columns=columns, tag_separator=tag_separator)
    paths = [os.fspath(each) for each in ([source] if isinstance(source, str | os.PathLike) else source)]
    with server.listen("127.0.0.1", port) as listening:
        app, address = review_app(ReviewSession(paths, reader, opened(model), request), listening, private)
        on_ready(address)
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run(app, listening)
