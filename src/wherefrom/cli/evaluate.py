"""`wherefrom evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell


def evaluate(
    truth: Annotated[list[str], typer.Argument(metavar="TRUTH", help="Tables with positions.")],
    model: options.ModelFolder = None,
    predictions: Annotated[
        str | None, typer.Option("--predictions", metavar="FILE", help="Score this table of estimates.")
    ] = None,
    always: options.Always = False,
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
    """Hide a table's positions, place its rows, and score them."""
    columns = options.column_mapping(column)

    from wherefrom.evaluation import evaluating
    from wherefrom.evaluation.report import PAGE_NAME
    from wherefrom.evaluation.summary import summary

    scores = evaluating.evaluate(
        truth,
        model=model,
        predictions=predictions,
        always=always,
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
