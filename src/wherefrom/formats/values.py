"""Columns from Python values, for formats in which each cell has its own type."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time

import polars as pl


def uniform_column(name: str, values: Sequence[object]) -> pl.Series | None:
    """A column of the values' one type; None when they have several."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {int, float}:
            return pl.Series(name, values, dtype=pl.Float64, strict=False)
        if kinds == {date, datetime}:
            moments = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in values]
            return pl.Series(name, moments)
        if not kinds:
            return pl.Series(name, values, dtype=pl.String)
        column = pl.Series(name, values) if len(kinds) == 1 else None
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        return None
    # Polars takes a nested type from the first value, and drops what does not fit it.
    if column is not None and column.dtype.is_nested() and column.to_list() != list(values):
        return None
    return column


def text_column(name: str, values: Sequence[object]) -> pl.Series:
    return pl.Series(name, [None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else str(value)
