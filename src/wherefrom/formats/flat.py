"""Columns made fit for formats whose cells hold one plain value."""

import polars as pl


def flatten(frame: pl.DataFrame, with_commas: frozenset[str] = frozenset()) -> pl.DataFrame:
    """Lists joined, records as JSON, bytes as hexadecimal. Semicolons join lists that hold commas."""
    with_commas |= lists_with_commas(frame)
    return pl.DataFrame([_flat(column, "; " if column.name in with_commas else ", ") for column in frame])


def lists_with_commas(frame: pl.DataFrame) -> set[str]:
    lists = (column.cast(pl.List(pl.String)) for column in frame if _is_plain_list(column.dtype))
    return {texts.name for texts in lists if texts.explode().str.contains(",", literal=True).any()}


def without_bytes(column: pl.Series) -> pl.Series:
    return column.bin.encode("hex") if column.dtype == pl.Binary else column


def json_lines(frame: pl.DataFrame) -> str:
    return pl.DataFrame([without_bytes(column) for column in frame]).write_ndjson()


def _is_plain_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested()


def _flat(column: pl.Series, between: str) -> pl.Series:
    dtype = column.dtype
    if _is_plain_list(dtype):
        return column.cast(pl.List(pl.String)).list.join(between)
    if dtype.is_nested():
        encoded = column.to_frame("v").select(pl.when(pl.col("v").is_not_null()).then(pl.struct("v")))
        text = encoded.to_series().struct.json_encode().str.extract(r'^\{"v":(.*)\}$')
        return text.alias(column.name)
    if isinstance(dtype, pl.Duration):
        return column.dt.to_string()
    return without_bytes(column)
