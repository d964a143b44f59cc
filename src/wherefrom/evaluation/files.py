"""Comparing and splitting from files to files, and results as the commands print them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from wherefrom.errors import InputError, ProblemLog
from wherefrom.evaluation.split import rows_to_test
from wherefrom.formats import Table, check_target, write_table
from wherefrom.formats.files import is_feature_file
from wherefrom.pipeline.sources import read_whole
from wherefrom.storage.atomic import check_folder

if TYPE_CHECKING:
    from wherefrom.evaluation.compare import Comparison
    from wherefrom.evaluation.scores import Scores


def compare_files(
    files: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    **options: Any,
) -> "Comparison":
    """`compare`, with its report saved in `output`. Without `test_ids`, the last table is the test."""
    from wherefrom.evaluation.compare import compare

    check_folder(Path(output), overwrite=overwrite)
    paths = [os.fspath(file) for file in files]
    paths.sort(key=is_feature_file, reverse=True)  # so that the last is a table
    train, test = (paths, None) if options.get("test_ids") is not None else (paths[:-1], paths[-1])
    comparison = compare(train, test, **options)
    comparison.save(output, overwrite=overwrite)
    return comparison


def summary(result: "Scores | Comparison") -> str:
    """The text that `wherefrom evaluate` or `wherefrom compare` prints."""
    from wherefrom.evaluation import evaluate
    from wherefrom.evaluation.scores import Scores

    if isinstance(result, Scores):
        return evaluate.summary(result)
    from wherefrom.evaluation.report_tables import overview

    return overview(result).as_text()


def split_file(
    source: str | os.PathLike[str],
    train: str | os.PathLike[str],
    test: str | os.PathLike[str],
    *,
    test_share: float = 0.2,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> dict[Path, int]:
    """Write the two parts of `split` in the manner of the source. Returns how many rows each file got."""
    if Path(train).resolve() == Path(test).resolve():
        raise InputError("The training rows and the test rows need different files.")
    for target in (train, test):
        check_target(Path(target), overwrite=overwrite)
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
    in_test = rows_to_test(frame, columns=columns or {}, test_share=test_share, seed=seed)
    parts, written = {Path(train): ~in_test, Path(test): in_test}, {}
    # If a part replaces the input it goes last, so that a failure loses no rows.
    for file in sorted(parts, key=lambda file: file.resolve() == Path(source).resolve()):
        part = frame.filter(parts[file])
        write_table(part, file, overwrite=overwrite, template=table and _rows_of(table, parts[file]))
        written[file] = part.height
    return written


def _rows_of(table: Table, kept: pl.Series) -> Table:
    """So that a spreadsheet column of mixed types keeps them."""
    cells = {name: list(compress(column, kept)) for name, column in table.mixed_cells.items()}
    return replace(table, frame=table.frame.filter(kept), mixed_cells=cells)
