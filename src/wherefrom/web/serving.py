"""Opening a port and answering on it."""

import asyncio
import errno
import gc
import socket
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wherefrom.errors import InputError

STALLED_SECONDS = 20

_PORTS = range(65_536)
_SECONDS_TO_FINISH = 5  # for the requests under way, once told to stop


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
