"""The review page's routes. All lie under a token, and name files only by their row."""

import io
import json
import secrets
import socket
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.errors import InputError, WherefromError
from wherefrom.formats.media.walk import is_media, split_name
from wherefrom.maps.page import basemap, listed_estimates, page
from wherefrom.storage.decisions import ACCEPTED, REJECTED, Decision
from wherefrom.vision.frames import frames_of
from wherefrom.web.review_search import name_at, run_trial, search_places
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
