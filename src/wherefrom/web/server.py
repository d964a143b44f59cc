"""Opening a port, and what a request must pass before either server looks at it."""

import asyncio
import errno
import gc
import json
import math
import re
import socket
from ipaddress import ip_address
from typing import Any

import numpy as np
import uvicorn
from fastapi import HTTPException, Request
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wherefrom.errors import InputError

STALLED_SECONDS = 20
MAX_DEPTH = 64

_PORTS = range(65_536)
_SECONDS_TO_FINISH = 5  # for the requests under way, once told to stop
_LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
_PORT = re.compile(r":[0-9]*$")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # 1 and -1


def listen(host: str, port: int) -> socket.socket:
    """A bound, listening socket. Port 0 picks a free one."""
    if port not in _PORTS:
        raise InputError(f"--port must be from 0 to {_PORTS[-1]}, not {port}.")
    try:
        # IPv4 first: `localhost` is both, and more clients try 127.0.0.1.
        family, *_, where = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        sock = socket.create_server(where, family=family)
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None)
        if code in (errno.EADDRINUSE, errno.EACCES):
            fault = "is in use" if code == errno.EADDRINUSE else "is not open to this user"
            raise InputError(
                f"Port {port} {fault}. Choose another with --port, or any with --port 0."
            ) from None
        raise InputError(
            f"--host must be an address of this machine, such as 127.0.0.1, not {host!r}."
        ) from None
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a body waits 40 ms behind its headers
    return sock


def is_loopback(sock: socket.socket) -> bool:
    """Whether only this machine can reach it."""
    return ip_address(sock.getsockname()[0]).is_loopback


def host_name(sock: socket.socket) -> str:
    """The bound address, as a URL writes it."""
    host = sock.getsockname()[0]
    return f"[{host}]" if sock.family == socket.AF_INET6 else str(host)


def address(sock: socket.socket) -> str:
    return f"http://{host_name(sock)}:{sock.getsockname()[1]}"


class _TimedProtocol(HttpToolsProtocol):
    """Closes a connection that falls silent before its request is whole. Uvicorn would wait for ever."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def data_received(self, data: bytes) -> None:  # type: ignore[override]
        self._timer.cancel()
        self._start_timer()
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _start_timer(self) -> None:
        self._timer = self.loop.call_later(STALLED_SECONDS, self._close_unless_answering)

    def _close_unless_answering(self) -> None:
        if self.cycle is None or self.cycle.more_body or self.cycle.response_complete:
            self.transport.close()
        else:
            self._start_timer()


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_TimedProtocol,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, sock: socket.socket) -> None:
    """Answer until Ctrl-C or SIGTERM, which is raised again once the requests under way have ended."""
    gc.freeze()  # or each full collection walks all that is loaded, and holds up requests for 100 ms
    with sock:
        server_for(app).run([sock])


class Guard:
    """ASGI middleware that refuses other sites' requests, and bodies past a size."""

    def __init__(self, app: ASGIApp, *, sock: socket.socket, max_body_bytes: int) -> None:
        self._app, self._max_body_bytes = app, max_body_bytes
        # A site can point its own name at 127.0.0.1, but the browser still sends that name as the Host.
        self._hosts = {*_LOCAL_NAMES, host_name(sock)} if is_loopback(sock) else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_unsniffed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"x-content-type-options", b"nosniff")]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_sender(headers)
            self._check_size(int(headers.get("content-length", 0)))
            unread = [await self._whole_body(receive)]
        except HTTPException as error:
            await JSONResponse({"detail": error.detail}, error.status_code)(scope, receive, send_unsniffed)
            return

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] != "http.disconnect":
            await self._app(scope, receive_again, send_unsniffed)

    def _check_sender(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Any port will do: a tunnel changes it.
        if self._hosts is not None and _PORT.sub("", host) not in self._hosts:
            raise HTTPException(403, "This server answers only to localhost. The Host header names another.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from other sites' pages are refused.")

    def _check_size(self, size: int) -> None:
        if size > self._max_body_bytes:
            raise HTTPException(413, f"A request's body can have {self._max_body_bytes:,} bytes at most.")

    async def _whole_body(self, receive: Receive) -> Message:
        """As one message. A chunked body shows its size only as it comes."""
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            self._check_size(len(body))
            if not message.get("more_body"):
                return {"type": "http.request", "body": bytes(body)}
        return message


async def json_body(request: Request) -> Any:
    """The body's value, or a 400. A text in it may hold half of a surrogate pair, as JSON allows."""
    body = await request.body()
    if _is_too_deep(body):
        raise HTTPException(400, f"JSON can be nested {MAX_DEPTH} levels deep at most.")
    try:
        return _DECODER.decode(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"The body is not UTF-8, from byte {error.start:,}.") from None
    except json.JSONDecodeError as error:
        raise HTTPException(400, f"The body is not JSON. {error}.") from None
    except ValueError:
        raise HTTPException(400, "The body holds NaN, Infinity or a number that is too large.") from None


def _is_too_deep(body: bytes) -> bool:
    if body.count(b"[") + body.count(b"{") <= MAX_DEPTH:
        return False
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(_STEPS, _NOT_STRUCTURE), np.int8)
    is_quote = marks == ord('"')
    steps = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    return bool(steps.cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
