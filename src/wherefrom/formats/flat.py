"""Columns made fit for formats whose cells hold one plain value."""

import polars as pl


def flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists joined, records as JSON, bytes as hexadecimal."""
    return pl.DataFrame([_flat(column) for column in frame])


def without_bytes(column: pl.Series) -> pl.Series:
    return column.bin.encode("hex") if column.dtype == pl.Binary else column


def json_lines(frame: pl.DataFrame) -> str:
    return pl.DataFrame([without_bytes(column) for column in frame]).write_ndjson()


def _flat(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        texts = column.cast(pl.List(pl.String))
        return texts.list.join("; " if texts.explode().str.contains(",", literal=True).any() else ", ")
    if dtype.is_nested():
        encoded = column.to_frame("v").select(pl.when(pl.col("v").is_not_null()).then(pl.struct("v")))
        text = encoded.to_series().struct.json_encode().str.extract(r'^\{"v":(.*)\}$')
        return text.alias(column.name)
    if isinstance(dtype, pl.Duration):
        return column.dt.to_string()
    return without_bytes(column)
