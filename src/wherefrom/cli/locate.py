"""`wherefrom locate` and `train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.output import tell
from wherefrom.pipeline.methods import DEFAULT_METHOD, METHODS

EXAMPLE = Path(__file__).with_name("example.csv")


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
    alternatives: Annotated[
        int,
        typer.Option("--alternatives", metavar="N", help="List the N likeliest places, with probabilities."),
    ] = 0,
    clock_offset: options.ClockOffsets = None,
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
    columns = options.column_mapping(column)

    from wherefrom.formats import check_target
    from wherefrom.model import Model, load
    from wherefrom.pipeline.inputs import Input, Reader
    from wherefrom.request import Request

    if output:
        check_target(output, overwrite=overwrite)
    request = Request(
        always=always,
        pixels=pixels,
        network=network,
        details=details,
        within=within,
        alternatives=alternatives,
        clock_offsets=options.clock_offsets(clock_offset),
    )
    locator = load(model) if model else Model()
    if text is None:
        reader = Reader(
            columns=columns,
            tag_separator=tag_separator,
            positions=positions,
            only=only,
            without=without,
            heeds_reviews=True,
        )
        parts = reader.parts(inputs or EXAMPLE)
    else:
        item = locator.text_item(text)
        parts = iter([Input(item.select("title"), item, None)])
    located = locator.locate_parts(parts, request, output, memory=memory, scratch=scratch, cluster=cluster)
    if output or not sys.stdout.isatty():
        located.write(output, overwrite=overwrite)
    else:
        from wherefrom.cli.output import show_estimate, show_estimates

        estimates = located.first_rows().select(request.columns)
        if text is None:
            show_estimates(located.first_items, estimates, located.rows)
        else:
            show_estimate(estimates)
    if output:
        tell(f"Placed {located.answered:,} of {located.rows:,} rows. Wrote {output}.")


def train(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Tables with positions, or - for standard input.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    method: Annotated[
        str, typer.Option("--method", metavar="NAME", help=f"One of: {', '.join(METHODS)}.")
    ] = DEFAULT_METHOD,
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
    texts = options.setting_texts(setting)

    from wherefrom import training
    from wherefrom.pipeline.methods import parse_settings
    from wherefrom.storage.atomic import check_folder, taking_turns

    settings = parse_settings(method, texts)
    check_folder(output, overwrite=overwrite or add)
    with taking_turns(output):
        model = training.train(
            inputs,
            method=method,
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
        model.save(output, overwrite=overwrite or add)
    tell(f"Wrote the {model.method} model {output}.")
