"""`wherefrom serve` and `review`."""

from typing import Annotated

import typer

import wherefrom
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

    def announce(address: str) -> None:
        tell(f"Serving at {address}, with documentation at {address}/docs. Ctrl-C stops it.")

    wherefrom.serve(model, host=host, port=port, on_ready=announce)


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
    home: options.Home = None,
    clock_offset: options.ClockOffsets = None,
    carrier: options.Carriers = None,
    scanner: options.Scanners = None,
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

    def announce(address: str) -> None:
        print(address, flush=True)
        tell("Open that address to review. Decisions are saved as you go; Ctrl-C ends it.")

    columns, devices = options.column_mapping(column), options.devices(clock_offset, carrier, scanner)
    wherefrom.review(
        inputs or EXAMPLE,
        model=model,
        columns=columns,
        tag_separator=tag_separator,
        private=private or [],
        port=port,
        browser=browser,
        on_ready=announce,
        always=always,
        pixels=pixels,
        network=network,
        within=within,
        home=home,
        **devices,
    )
