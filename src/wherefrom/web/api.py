"""The API's routes, and what its OpenAPI document says."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from typing import Annotated, Any

import fastapi
from fastapi import FastAPI, HTTPException, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from starlette.types import ASGIApp

from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.model import Model, opened
from wherefrom.request import MAX_ALTERNATIVES, Request
from wherefrom.web import server
from wherefrom.web.api_batches import SMALL_BODY_BYTES, Answerer, Record, RequestBatcher, keys_of
from wherefrom.web.server import MAX_DEPTH, Guard, json_body

_DATE = "A date such as `2019-05-31 14:30:00`, or seconds since 1970."
_DETAIL = "Only with `details`."
_PLACE_RADIUS = "How near the true position is if the named place is the right one."
_CONFIDENCE = "The chance, from 0 to 1, that the true position is within `place_radius_km`."

MAX_BODY_BYTES = 10_000_000
MAX_ITEMS = 10_000
MAX_KEYS = 1_000

_ABANDONED = 499  # never sent
_REFUSALS = {
    400: f"The body is not JSON in UTF-8, or is nested over {MAX_DEPTH} levels deep.",
    403: "The Host or Origin header is another site's.",
    413: f"Over {MAX_BODY_BYTES:,} bytes, {MAX_ITEMS:,} items or {MAX_KEYS:,} different keys.",
    422: "The body is not a list of objects, or an option cannot be used.",
}


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    always: bool = Field(False, description="Give a best guess where there is no evidence.")
    details: bool = Field(False, description="Add the place's gazetteer id, town, region and country.")
    within: str | SkipJsonSchema[None] = Field(
        None, max_length=200, description="Limit answers to a country, a region or `WEST,SOUTH,EAST,NORTH`."
    )
    home: str | SkipJsonSchema[None] = Field(
        None, max_length=200, description="Where the items' owners live: a town, or `LAT,LON`."
    )
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES, description="List this many likely places.")


class Item(BaseModel):
    """A photo or video. Every key is optional, usual synonyms are understood, and other keys come back."""

    model_config = ConfigDict(extra="allow")

    id: str | int | None = None
    owner: str | int | None = Field(None, description="An owner's items in one request inform each other.")
    title: str | None = None
    description: str | None = None
    tags: list[str] | str | None = Field(None, description="A list, or one text with separators.")
    machine_tags: list[str] | str | None = None
    taken: str | float | None = Field(None, description=_DATE)
    utc_offset: str | int | None = Field(None, description="Of `taken`: minutes east of UTC, or `+02:00`.")
    uploaded: str | float | None = Field(None, description=_DATE)
    camera: str | None = None
    location: str | None = None
    verbatim_location: str | None = None
    island: str | None = None
    water_body: str | None = None
    coordinates: str | None = Field(None, description="A position as it was written down.")
    city: str | None = None
    county: str | None = None
    state: str | None = None
    country: str | None = None
    hometown: str | None = Field(None, description="The owner's.")
    accuracy: int | None = Field(None, description="Flickr's, from 1 to 16.")
    path: str | None = Field(None, description="Read as text, and never opened.")
    folder: str | None = Field(None, description="Read as text, and never opened.")
    latitude: float | str | None = Field(None, description="A known position is kept, and is evidence.")
    longitude: float | str | None = None


class Alternative(BaseModel):
    place: str | None
    latitude: float
    longitude: float
    radius_km: float
    probability: float = Field(description="That the item is inside this circle.")
    place_radius_km: float = Field(description=_PLACE_RADIUS)
    confidence: float = Field(description=_CONFIDENCE)


class Answer(Item):
    """The item as it was sent, with its estimate. With no answer the position is null."""

    estimated_latitude: float | None
    estimated_longitude: float | None
    radius_km: float | None = Field(description="The true position is inside it 9 times in 10.")
    estimated_place: str | None
    estimated_by: str | None = Field(description="The source that decided, or `given`.")
    evidence: str | None = Field(description="The reasons for the answer, or for having none.")
    place_radius_km: float | None = Field(description=_PLACE_RADIUS)
    confidence: float | None = Field(description=_CONFIDENCE)
    place_id: str | None = Field(None, description=_DETAIL)
    place_town: str | None = Field(None, description=_DETAIL)
    place_region: str | None = Field(None, description=_DETAIL)
    place_country: str | None = Field(None, description=_DETAIL)
    alternatives: list[Alternative] | None = Field(None, description="Only with `alternatives`.")


class Health(BaseModel):
    status: str
    version: str
    method: str


class Refusal(BaseModel):
    detail: str


_LOCATE_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": "array", "items": Item.model_json_schema()},
            "example": [{"id": 1, "tags": ["lisboa", "tram 28"]}, {"id": 2, "title": "Paris, Texas"}],
        }
    },
}


def create_app(model: Model, sock: socket.socket) -> ASGIApp:
    """The API for that socket, with the model ready to answer."""
    answerer = Answerer(model._method, ProblemLog())
    answerer.warm()
    batcher, large_lock = RequestBatcher(answerer), asyncio.Lock()

    async def answer(request: fastapi.Request, asked: Request, body_bytes: int) -> Response:
        # A large body waits as bytes, since its objects take many times the memory.
        async with large_lock if body_bytes > SMALL_BODY_BYTES else nullcontext():
            records = _records(await json_body(request))
            content = await batcher.answer(records, asked, body_bytes=body_bytes)
        return Response(content, media_type="application/json")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with answerer.log:
            yield
            batcher.close()

    app = FastAPIOffline(
        title="wherefrom",
        summary="Says where a photo or video was taken, with a radius that can be trusted.",
        version=version("wherefrom"),
        lifespan=lifespan,
        redoc_url=None,
        # The default validator is a web service.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        exception_handlers={InputError: _refuse_input, RequestValidationError: _refuse_option},
    )

    @app.post(
        "/locate",
        operation_id="locate",
        response_model=list[Answer],
        response_description="The items, in order, with their estimates.",
        responses={code: {"model": Refusal, "description": text} for code, text in _REFUSALS.items()},
        openapi_extra={"requestBody": _LOCATE_BODY},
    )
    async def locate(request: fastapi.Request, options: Annotated[Options, Query()]) -> Response:
        """Add a position, a radius and the evidence to every item."""
        asked, body_bytes = Request(**dict(options)), len(await request.body())
        return await _unless_abandoned(request, answer(request, asked, body_bytes))

    @app.get("/health", operation_id="health")
    async def health() -> Health:
        """Answers once the model is ready."""
        return Health(status="ok", version=app.version, method=model.method)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return Guard(app, sock=sock, max_body_bytes=MAX_BODY_BYTES)


async def _unless_abandoned(request: fastapi.Request, answer: Coroutine[Any, Any, Response]) -> Response:
    """Cancel the answer if the client goes. Once the body is read, that is all there is to receive."""
    answering, leaving = asyncio.create_task(answer), asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: answering.cancel())
    try:
        await asyncio.wait([answering])
    finally:
        leaving.cancel()
    return Response(status_code=_ABANDONED) if answering.cancelled() else answering.result()


def _records(body: Any) -> list[Record]:
    if not isinstance(body, list):
        raise HTTPException(422, 'The body must be a list of items, such as [{"tags": ["lisboa"]}].')
    if len(body) > MAX_ITEMS:
        raise HTTPException(413, f"A request can have {MAX_ITEMS:,} items at most, not {len(body):,}.")
    for number, record in enumerate(body):
        if not isinstance(record, dict):
            raise HTTPException(422, f'Item {number} must be an object, such as {{"tags": ["lisboa"]}}.')
    if len(keys_of(body)) > MAX_KEYS:
        raise HTTPException(413, f"A request's items can have {MAX_KEYS:,} different keys at most.")
    return body


async def _refuse_input(_: fastapi.Request, error: InputError) -> Response:
    return JSONResponse({"detail": str(error)}, 422)


async def _refuse_option(_: fastapi.Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    name, known = fault["loc"][-1], Options.model_fields
    advice = fault["msg"] if name in known else f"The options are {', '.join(known)}"
    return JSONResponse({"detail": f"The option {name!r} cannot be used. {advice}."}, 422)


def serve(
    model: Model | str | os.PathLike[str] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Answer `POST /locate` until interrupted. `on_ready` is given the address."""
    with server.listen(host, port) as listening:
        app = create_app(opened(model), listening)
        if not server.is_loopback(listening):
            logger.warning("there is no password. Anyone who can reach this machine can use the model.")
        on_ready(server.address(listening))
        server.run(app, listening)
