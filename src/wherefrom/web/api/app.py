"""The routes."""

import asyncio
import socket
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from wherefrom.errors import InputError
from wherefrom.models import requests
from wherefrom.models.model import Model
from wherefrom.problems import ProblemLog
from wherefrom.web.api.answering import Answerer
from wherefrom.web.api.lanes import SMALL_BODY_BYTES, Lanes
from wherefrom.web.api.records import Record, keys_of
from wherefrom.web.api.schema import LOCATE_BODY, Answer, Health, Options, Refusal
from wherefrom.web.guards import MAX_DEPTH, Guard, json_body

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


def create_app(model: Model, sock: socket.socket) -> ASGIApp:
    """The API for that socket, with the model ready to answer."""
    answerer = Answerer(model._method, ProblemLog())
    answerer.warm()
    lanes, large_turn = Lanes(answerer), asyncio.Lock()

    async def answer(request: Request, asked: requests.Request, body_bytes: int) -> Response:
        # A large body waits as bytes, since its objects take many times the memory.
        async with large_turn if body_bytes > SMALL_BODY_BYTES else nullcontext():
            records = _records(await json_body(request))
            content = await lanes.answer(records, asked, body_bytes=body_bytes)
        return Response(content, media_type="application/json")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with answerer.log:
            yield
            lanes.close()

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
        openapi_extra={"requestBody": LOCATE_BODY},
    )
    async def locate(request: Request, options: Annotated[Options, Query()]) -> Response:
        """Add a position, a radius and the evidence to every item."""
        asked, body_bytes = requests.Request(**dict(options)), len(await request.body())
        return await _unless_abandoned(request, answer(request, asked, body_bytes))

    @app.get("/health", operation_id="health")
    async def health() -> Health:
        """Answers once the model is ready."""
        return Health(status="ok", version=app.version, method=model.method)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return Guard(app, sock=sock, max_body_bytes=MAX_BODY_BYTES)


async def _unless_abandoned(request: Request, answer: Coroutine[Any, Any, Response]) -> Response:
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


async def _refuse_input(_: Request, error: InputError) -> Response:
    return JSONResponse({"detail": str(error)}, 422)


async def _refuse_option(_: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    name, known = fault["loc"][-1], Options.model_fields
    advice = fault["msg"] if name in known else f"The options are {', '.join(known)}"
    return JSONResponse({"detail": f"The option {name!r} cannot be used. {advice}."}, 422)
