"""`wherefrom review`."""

from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.locate import EXAMPLE
from wherefrom.cli.messages import tell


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

    from wherefrom.models.inputs import Reader
    from wherefrom.models.model import Model, load
    from wherefrom.models.requests import Request
    from wherefrom.web import serving
    from wherefrom.web.review.app import review_app
    from wherefrom.web.review.desk import Desk

    request = Request(
        always=always,
        pixels=pixels,
        network=network,
        within=within,
        clock_offsets=options.clock_offsets(clock_offset),
    )
    with serving.listen("127.0.0.1", port) as listening:
        reader = Reader(columns=columns, tag_separator=tag_separator)
        desk = Desk(inputs or [str(EXAMPLE)], reader, load(model) if model else Model(), request)
        app, address = review_app(desk, listening, private or [])
        print(address, flush=True)
        tell("Open that address to review. Decisions are saved as you go; Ctrl-C ends it.")
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serving.run(app, listening)
