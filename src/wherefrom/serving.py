"""Running the HTTP API and the review page."""

import os
import threading
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wherefrom.errors import logger
from wherefrom.model import Model, load
from wherefrom.pipeline.inputs import Reader
from wherefrom.request import Request
from wherefrom.web import server


def serve(
    model: Model | str | os.PathLike[str] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Answer `POST /locate` until interrupted. `on_ready` is given the address."""
    from wherefrom.web.api import create_app

    with server.listen(host, port) as listening:
        app = create_app(_opened(model), listening)
        if not server.is_loopback(listening):
            logger.warning("there is no password. Anyone who can reach this machine can use the model.")
        on_ready(server.address(listening))
        server.run(app, listening)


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

    `options` are `always`, `pixels`, `network`, `within`, `home`, `clock_offsets`, `carriers` and `scanners`,
    as for `locate`.
    """
    from wherefrom.web.review import review_app
    from wherefrom.web.review_session import ReviewSession

    request, reader = Request(**options), Reader(columns=columns, tag_separator=tag_separator)
    paths = [os.fspath(each) for each in ([source] if isinstance(source, str | os.PathLike) else source)]
    with server.listen("127.0.0.1", port) as listening:
        app, address = review_app(ReviewSession(paths, reader, _opened(model), request), listening, private)
        on_ready(address)
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run(app, listening)


def _opened(model: Model | str | os.PathLike[str] | None) -> Model:
    if model is None:
        return Model()
    return model if isinstance(model, Model) else load(model)
