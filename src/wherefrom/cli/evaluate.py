"""`wherefrom evaluate`."""

import json
from typing import Annotated

import typer

from wherefrom.cli import options


def evaluate(
    truth: Annotated[str, typer.Argument(metavar="TRUTH", help="A table with positions.")],
    model: options.ModelFolder = None,
    predictions: Annotated[
        str | None, typer.Option("--predictions", metavar="FILE", help="Score this table of estimates.")
    ] = None,
    always: options.Always = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
) -> None:
    """Hide a table's positions, place its rows, and score them."""
    columns = options.column_mapping(column)

    from wherefrom.evaluation import evaluating
    from wherefrom.evaluation.summary import summary

    scores = evaluating.evaluate(
        truth,
        model=model,
        predictions=predictions,
        always=always,
        columns=columns,
        tag_separator=tag_separator,
    )
    typer.echo(json.dumps(scores.to_dict(), indent=2, allow_nan=False) if as_json else summary(scores))
