"""`wherefrom evaluate`, `compare` and `split`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import wherefrom
from wherefrom.cli import options
from wherefrom.cli.output import tell

_REPORT_PAGE = "report.html"
_METHOD_HELP = (
    "Repeatable, or with commas. tavares or irisa runs a whole paper beside fusion. "
    f"Default: all of {', '.join(wherefrom.list_methods())}; "
    "the visual runs only if the rows have pictures or features."
)


class Hide(StrEnum):
    DAYS = "days"
    HALF = "half"
    ALL = "all"


def evaluate(
    truth: Annotated[
        list[str], typer.Argument(metavar="TRUTH", help="Tables or photo folders with positions.")
    ],
    model: options.ModelFolder = None,
    predictions: Annotated[
        str | None, typer.Option("--predictions", metavar="FILE", help="Score this table of estimates.")
    ] = None,
    always: options.Always = False,
    pixels: options.Pixels = False,
    network: options.Network = None,
    within: options.Within = None,
    independent: options.Independent = False,
    home: options.Home = None,
    clock_offset: options.ClockOffsets = None,
    carrier: options.Carriers = None,
    scanner: options.Scanners = None,
    hide: Annotated[
        Hide | None,
        typer.Option(
            "--hide", help="Hide days and bursts in turn (a folder's default), each half of the rows, or all."
        ),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Decides what is hidden together.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option("--report", metavar="DIR", help="Also write an HTML report and CSV files.")
    ] = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    positions: options.Positions = None,
    only: options.Only = None,
    without: options.Without = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Hide the positions of a table or a photo library, find them again, and score that."""
    columns = options.column_mapping(column)
    scores = wherefrom.evaluate(
        truth,
        model=model,
        predictions=predictions,
        always=always,
        pixels=pixels,
        network=network,
        within=within,
        independent=independent,
        home=home,
        **options.devices(clock_offset, carrier, scanner),
        hide=hide.value if hide else None,
        seed=seed,
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        only=only,
        without=without,
        report=report,
        overwrite=overwrite,
    )
    typer.echo(
        json.dumps(scores.to_dict(), indent=2, allow_nan=False) if as_json else wherefrom.summary(scores)
    )
    if report:
        tell(f"Wrote {report / _REPORT_PAGE}.")


def compare(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="TRAIN... TEST", help="Tables with positions. The last is the test."),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")
    ] = Path("comparison"),
    method: Annotated[list[str] | None, typer.Option("--method", metavar="NAME", help=_METHOD_HELP)] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="METHOD.NAME=VALUE", help="Change a method's setting. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same figures.")] = 0,
    test_ids: Annotated[
        Path | None,
        typer.Option("--test-ids", metavar="IDS", help="In place of TEST: test on the rows with these ids."),
    ] = None,
    positions: options.Positions = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train and score several methods, and write a report."""
    if test_ids is None and len(inputs) < 2:
        raise typer.BadParameter("give a training table and a test table, or name test rows with --test-ids")
    columns, settings = options.column_mapping(column), options.setting_texts(setting)
    comparison = wherefrom.compare_files(
        inputs,
        output,
        overwrite=overwrite,
        methods=method or None,
        settings=settings,
        seed=seed,
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        test_ids=test_ids,
    )
    typer.echo(wherefrom.summary(comparison))
    tell(f"Wrote {output / _REPORT_PAGE}.")
    if comparison.failures:
        tell(f"Error: left out for failing: {', '.join(comparison.failures)}.")
        raise typer.Exit(1)


def split(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A table, or - for standard input.")],
    train: Annotated[Path, typer.Option("--train", metavar="FILE", help="Where the training rows go.")],
    test: Annotated[Path, typer.Option("--test", metavar="FILE", help="Where the test rows go.")],
    test_share: Annotated[float, typer.Option("--test-share", help="The share of owners to test on.")] = 0.2,
    seed: Annotated[int, typer.Option("--seed", help="The same seed gives the same split.")] = 0,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Divide a table so that no owner is in both parts."""
    if train.resolve() == test.resolve():
        raise typer.BadParameter("--train and --test must be different files")
    columns = options.column_mapping(column)
    written = wherefrom.split_file(
        source, train, test, test_share=test_share, seed=seed, columns=columns, overwrite=overwrite
    )
    for target, rows in written.items():
        tell(f"Wrote {rows:,} rows to {target}.")
