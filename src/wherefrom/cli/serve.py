"""`wherefrom serve`."""

from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell


def serve(
    model: options.ModelFolder = None,
    host: Annotated[
        str,
        typer.Option("--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="N", help="0 picks a free one.")] = 8000,
) -> None:
    """Answer POST /locate over HTTP."""
    from wherefrom.models.model import Model, load
    from wherefrom.web import serving
    from wherefrom.web.api.app import create_app

    with serving.listen(host, port) as sock:
        app = create_app(load(model) if model else Model(), sock)
        if not serving.is_loopback(sock):
            tell("Warning: there is no password. Anyone who can reach this machine can use the model.")
        address = serving.address(sock)
        tell(f"Serving at {address}, with documentation at {address}/docs. Ctrl-C stops it.")
        serving.run(app, sock)
