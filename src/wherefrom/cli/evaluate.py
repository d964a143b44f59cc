"""`wherefrom evaluate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell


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

    from wherefrom.evaluation import evaluating
    from wherefrom.evaluation.report import PAGE_NAME
    from wherefrom.evaluation.summary import summary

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
