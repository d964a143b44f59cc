"""`wherefrom locate` and `train`."""

import sys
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
