"""`wherefrom split`."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell

if TYPE_CHECKING:
    import polars as pl

    from wherefrom.formats import Table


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

    from wherefrom.evaluation.splitting import rows_to_test
    from wherefrom.formats import check_target, write_table
    from wherefrom.models.sources import read_whole
    from wherefrom.problems import ProblemLog

    for target in (train, test):
        check_target(target, overwrite=overwrite)
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
    in_test = rows_to_test(frame, columns=columns, test_share=test_share, seed=seed)
    parts = {train: ~in_test, test: in_test}
    # If a part replaces the input it goes last, so that a failure loses no rows.
    for target in sorted(parts, key=lambda target: target.resolve() == Path(source).resolve()):
        part = frame.filter(parts[target])
        write_table(part, target, overwrite=overwrite, like=table and _rows_of(table, parts[target]))
        tell(f"Wrote {len(part):,} rows to {target}.")


def _rows_of(table: "Table", kept: "pl.Series") -> "Table":
    """So that a spreadsheet column of mixed types keeps them."""
    cells = {name: list(compress(column, kept)) for name, column in table.mixed_cells.items()}
    return replace(table, frame=table.frame.filter(kept), mixed_cells=cells)
