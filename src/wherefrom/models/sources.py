"""What can be given as input, and its rows."""

import os
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats import Table, read_table
from wherefrom.models.pandas_frames import is_pandas, to_polars
from wherefrom.problems import ProblemLog

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame"


def read_whole(source: Source, log: ProblemLog) -> tuple[pl.DataFrame, Table | None]:
    """The rows, and the file that they came from, if any."""
    if not isinstance(source, str | os.PathLike):
        return as_polars(source), None
    table = read_table(os.fspath(source))
    log.add(table.problems)
    return table.frame, table


def as_polars(source: object) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if is_pandas(source):
        return to_polars(source)
    raise InputError(
        f"The input must be a path or a Polars or pandas DataFrame, not {type(source).__name__}."
    )
