"""To and from pandas, which is optional and never imported here unless the caller has."""

import sys
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import polars as pl

if TYPE_CHECKING:
    import pandas as pd


def is_pandas(source: object) -> "TypeGuard[pd.DataFrame]":
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def to_polars(frame: "pd.DataFrame") -> pl.DataFrame:
    """A copy to read items from. It may lose detail, so results are added to the original."""
    columns: dict[str, pl.Series] = {}
    for name, column in frame.items():
        if str(name) not in columns:
            columns[str(name)] = _to_series(column)
    return pl.DataFrame(columns)


def with_columns(frame: "pd.DataFrame", added: pl.DataFrame) -> "pd.DataFrame":
    return frame.assign(**{column.name: column.to_numpy(writable=True) for column in added})


def _to_series(column: "pd.Series") -> pl.Series:
    try:
        return pl.from_pandas(column)
    except Exception:  # mixed types or no PyArrow; each library has errors of its own for these
        cells = column.astype(object).where(column.notna(), None)
        return pl.Series(list(map(_to_text, cells)), dtype=pl.String)


def _to_text(cell: object) -> str | None:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ", ".join(str(tag) for tag in cell if tag is not None)
    return None if cell is None else str(cell)
