"""`wherefrom serve` and `review`."""

from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.locate import EXAMPLE
from wherefrom.cli.output import tell


def serve(
    model: options.ModelFolder = None,
    host: Annotated[
        str,
        typer.Option("--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option("--port", metavar="N", help="0 picks a free one.")] = 8000,
) -> None:
    """Answer POST /locate over HTTP."""
    from wherefrom.model import Model, load
    from wherefrom.web import server as serving
    from wherefrom.web.api import create_app

    with serving.listen(host, port) as sock:
        app = create_app(load(model) if model else Model(), sock)
        if not serving.is_loopback(sock):
            tell("Warning: there is no password. Anyone who can reach this machine can use the model.")
        address = serving.address(sock)
        tell(f"Serving at {address}, with documentation at {address}/docs. Ctrl-C stops it.")
        serving.run(app, sock)


def review(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Photo folders, tables, or a table of estimates from locate."),
    ] = None,
    example: Annotated[bool, typer.Option("--example", help="Review a small bundled table.")] = False,
    model: options.ModelFolder = None,
    always: options.Always = False,
    pixels: options.Pixels = False,
    network: options.Network = None,
    within: options.Within = None,
    clock_offset: options.ClockOffsets = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    private: options.Private = None,
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="Default: any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page.")] = True,
) -> None:
    """Check estimates on a map, and accept, correct or reject them."""
    if bool(inputs) == example:
        raise typer.BadParameter("give either INPUT or --example")
    columns = options.column_mapping(column)

    import threading
    import webbrowser

    from wherefrom.model import Model, load
    from wherefrom.pipeline.inputs import Reader
    from wherefrom.request import Request
    from wherefrom.web import server as serving
    from wherefrom.web.review import review_app
    from wherefrom.web.review_session import ReviewSession

    request = Request(
        always=always,
        pixels=pixels,
        network=network,
        within=within,
        clock_offsets=options.clock_offsets(clock_offset),
    )
    with serving.listen("127.0.0.1", port) as listening:
        reader = Reader(columns=columns, tag_separator=tag_separator)
        desk = ReviewSession(inputs or [str(EXAMPLE)], reader, load(model) if model else Model(), request)
        app, address = review_app(desk, listening, private or [])
        print(address, flush=True)
        tell("Open that address to review. Decisions are saved as you go; Ctrl-C ends it.")
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serving.run(app, listening)
