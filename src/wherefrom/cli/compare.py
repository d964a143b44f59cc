"""`wherefrom compare`."""

from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell
from wherefrom.models.methods import METHODS

_METHOD_HELP = (
    "Repeatable, or with commas. tavares or irisa runs a whole paper beside fusion. "
    f"Default: all of {', '.join(METHODS)}; the visual runs only if the rows have pictures or features."
)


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

    from wherefrom.evaluation import comparing
    from wherefrom.evaluation.report import PAGE_NAME
    from wherefrom.evaluation.report.measured import overview
    from wherefrom.formats.reading import is_feature_file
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
