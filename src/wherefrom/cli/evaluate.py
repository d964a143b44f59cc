"""`wherefrom evaluate`, `compare` and `split`."""

import json
from dataclasses import replace
from enum import StrEnum
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.output import tell
from wherefrom.pipeline.methods import METHODS

if TYPE_CHECKING:
    import polars as pl

    from wherefrom.formats import Table


_METHOD_HELP = (
    "Repeatable, or with commas. tavares or irisa runs a whole paper beside fusion. "
    f"Default: all of {', '.join(METHODS)}; the visual runs only if the rows have pictures or features."
)


class Hide(StrEnum):
    DAYS = "days"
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
    hide: Annotated[
        Hide | None,
        typer.Option(
            "--hide", help="Which positions to hide at once. Default: days for a folder, or else all."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option("--seed", metavar="N", help="Decides which days are hidden together.")
    ] = 0,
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

    from wherefrom.evaluation import evaluate as evaluating
    from wherefrom.evaluation.evaluate import summary
    from wherefrom.evaluation.results import PAGE_NAME

    scores = evaluating.evaluate(
        truth,
        model=model,
        predictions=predictions,
        always=always,
        pixels=pixels,
        network=network,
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
    typer.echo(json.dumps(scores.to_dict(), indent=2, allow_nan=False) if as_json else summary(scores))
    if report:
        tell(f"Wrote {report / PAGE_NAME}.")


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

    from wherefrom.evaluation import compare as comparing
    from wherefrom.evaluation.report_tables import overview
    from wherefrom.evaluation.results import PAGE_NAME
    from wherefrom.formats.files import is_feature_file
    from wherefrom.storage.atomic import check_folder

    check_folder(output, overwrite=overwrite)
    inputs = sorted(inputs, key=is_feature_file, reverse=True)  # so that the last is a table
    train, test = (inputs, None) if test_ids else (inputs[:-1], inputs[-1])
    comparison = comparing.compare(
        train,
        test,
        methods=method or None,
        settings=settings,
        seed=seed,
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        test_ids=test_ids,
    )
    comparison.save(output, overwrite=overwrite)
    typer.echo(overview(comparison).as_text())
    tell(f"Wrote {output / PAGE_NAME}.")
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

    from wherefrom.errors import ProblemLog
    from wherefrom.evaluation.split import rows_to_test
    from wherefrom.formats import check_target, write_table
    from wherefrom.pipeline.sources import read_whole

    for target in (train, test):
        check_target(target, overwrite=overwrite)
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
    in_test = rows_to_test(frame, columns=columns, test_share=test_share, seed=seed)
    parts = {train: ~in_test, test: in_test}
    # If a part replaces the input it goes last, so that a failure loses no rows.
    for target in sorted(parts, key=lambda target: target.resolve() == Path(source).resolve()):
        part = frame.filter(parts[target])
        write_table(part, target, overwrite=overwrite, template=table and _rows_of(table, parts[target]))
        tell(f"Wrote {len(part):,} rows to {target}.")


def _rows_of(table: "Table", kept: "pl.Series") -> "Table":
    """So that a spreadsheet column of mixed types keeps them."""
    cells = {name: list(compress(column, kept)) for name, column in table.mixed_cells.items()}
    return replace(table, frame=table.frame.filter(kept), mixed_cells=cells)
