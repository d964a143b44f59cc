"""Parquet."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from queue import Full, Queue
from typing import IO

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.table import Table

_FILE_BYTES_AT_ONCE = 32_000_000  # so that long texts make shorter batches


def read(data: bytes, name: str) -> Table:
    with _reading(name):
        return Table(pl.read_parquet(data), name)


def read_batches(path: Path, rows: int, advance: Callable[[int], None]) -> Iterator[Table]:
    """At least one batch, so that an empty file still shows its columns."""
    with _reading(str(path)):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        total, size = scan.select(pl.len()).collect().item() or 1, path.stat().st_size
        rows = min(rows, total * _FILE_BYTES_AT_ONCE // size + 1)
        for start in range(0, total, rows):
            yield Table(scan.slice(start, rows).collect(), str(path), rows_before=start)
            advance(size * min(start + rows, total) // total - size * start // total)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {str(error).splitlines()[0]}") from error


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    frames = iter(frames)
    opening = list(islice(frames, 2))
    if len(opening) == 1:
        opening[0].write_parquet(stream)
    else:
        _sink(chain(opening, frames), opening[0].schema, stream)


def _sink(frames: Iterable[pl.DataFrame], schema: pl.Schema, stream: IO[bytes]) -> None:
    """Polars writes on another thread, so that this one still gets signals and the frames' own errors."""
    from polars.io.plugins import register_io_source

    waiting: Queue[pl.DataFrame | None] = Queue(1)

    def handed_over() -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    source = register_io_source(lambda *_: handed_over(), schema=schema)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(source.sink_parquet, stream)

        def hand_over(frame: pl.DataFrame | None) -> None:
            while not writing.done():
                with suppress(Full):
                    return waiting.put(frame, timeout=0.1)
            return None

        try:
            for frame in frames:
                hand_over(frame)
                if writing.done():
                    break
        finally:
            hand_over(None)
            with suppress(Full):  # after a failure, Polars may still be waiting for a frame
                waiting.put_nowait(None)
        writing.result()
