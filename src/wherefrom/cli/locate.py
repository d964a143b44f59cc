"""`wherefrom locate` and `train`, and the two commands that place rows on request: `serve` and `review`."""

import sys
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wherefrom
from wherefrom.cli import options
from wherefrom.cli.output import show_estimate, show_estimates, tell

if TYPE_CHECKING:
    import polars as pl

EXAMPLE = Path(__file__).with_name("example.csv")
_METHODS = wherefrom.list_methods()


def locate(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Tables, folders, photos, videos, or - for standard input."),
    ] = None,
    text: Annotated[str | None, typer.Option("--text", metavar="TEXT", help="Place one text.")] = None,
    example: Annotated[bool, typer.Option("--example", help="Place a small bundled table.")] = False,
    model: options.ModelFolder = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="OUT", help="A file to write. Its ending picks the format."),
    ] = None,
    always: options.Always = False,
    pixels: options.Pixels = False,
    network: options.Network = None,
    details: options.Details = False,
    within: options.Within = None,
    independent: options.Independent = False,
    alternatives: Annotated[
        int,
        typer.Option("--alternatives", metavar="N", help="List the N likeliest places, with probabilities."),
    ] = 0,
    unknown_names: Annotated[
        Path | None,
        typer.Option("--unknown-names", metavar="FILE", help="List the names that it did not know here."),
    ] = None,
    home: options.Home = None,
    clock_offset: options.ClockOffsets = None,
    carrier: options.Carriers = None,
    scanner: options.Scanners = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    positions: options.Positions = None,
    only: options.Only = None,
    without: options.Without = None,
    memory: options.Memory = None,
    scratch: options.Scratch = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Add a position, a radius and the evidence to every row."""
    if sum([bool(inputs), text is not None, example]) != 1:
        raise typer.BadParameter("give exactly one of INPUT, --text and --example")
    columns, devices = options.column_mapping(column), options.devices(clock_offset, carrier, scanner)
    locator = wherefrom.load(model) if model else wherefrom.Model()
    located = locator.locate_batches(
        (inputs or EXAMPLE) if text is None else _series_of(text),
        output=output,
        overwrite=overwrite,
        unknown_names=unknown_names,
        always=always,
        pixels=pixels,
        network=network,
        details=details,
        within=within,
        independent=independent,
        alternatives=alternatives,
        home=home,
        **devices,
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        only=only,
        without=without,
        memory=memory,
        scratch=scratch,
        cluster=cluster,
    )
    if output or not sys.stdout.isatty():
        located.write(output, overwrite=overwrite)
    elif text is None:
        show_estimates(located.preview().to_dicts(), located.rows)
    else:
        show_estimate(located.preview().row(0, named=True))
    if output:
        tell(f"Placed {located.answered:,} of {located.rows:,} rows. Wrote {output}.")
    if unknown_names:
        deque(located.frames, maxlen=0)  # a preview takes only the first rows
        tell(f"Wrote {unknown_names}. Fill in the positions, then: wherefrom gazetteer add {unknown_names}")


def _series_of(text: str) -> "pl.Series":
    import polars as pl

    return pl.Series(
        [text.encode(errors="replace").decode()]
    )  # a command line can hold bytes that are not text


def train(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Tables with positions, or - for standard input.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    method: Annotated[
        str, typer.Option("--method", metavar="NAME", help=f"One of: {', '.join(_METHODS)}.")
    ] = _METHODS[0],
    pixels: options.Pixels = False,
    network: options.Network = None,
    setting: options.Settings = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    positions: options.Positions = None,
    only: options.Only = None,
    without: options.Without = None,
    add: Annotated[bool, typer.Option("--add", help="Add the rows to the model that -o names.")] = False,
    memory: options.Memory = None,
    scratch: options.Scratch = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn a model from rows that have a position."""
    columns = options.column_mapping(column)
    settings = wherefrom.parse_settings(method, options.setting_texts(setting))
    model = wherefrom.train(
        inputs,
        method=method,
        output=output,
        overwrite=overwrite or add,
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        only=only,
        without=without,
        pixels=settings.pop("pixels", False) or pixels,
        network=network,
        add_to=output if add else None,
        memory=memory,
        scratch=scratch,
        cluster=cluster,
        **settings,
    )
    tell(f"Wrote the {model.method} model {output}.")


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
    independent: options.Independent = False,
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
        independent=independent,
        home=home,
        **devices,
    )
