"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.table import Table


def read(data: bytes, name: str) -> Table:
    with _reading(name):
        return Table(pl.read_parquet(data), name)


def read_batches(path: Path, rows: int) -> Iterator[Table]:
    """At least one batch, so that an empty file still shows its columns."""
    with _reading(str(path)):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        for start in range(0, scan.select(pl.len()).collect().item() or 1, rows):
            yield Table(scan.slice(start, rows).collect(), str(path), rows_before=start)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {str(error).splitlines()[0]}") from error


def write(frame: pl.DataFrame, stream: IO[bytes], like: Table) -> None:
    frame.write_parquet(stream)
