"""Every format, and how a file's name or first bytes pick one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from wherefrom.formats import delimited, geojson, jsonl, parquet, xlsx
from wherefrom.formats.compression import COMPRESSORS
from wherefrom.formats.table import Table

STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Format:
    endings: tuple[str, ...]
    read: Callable[[bytes, str], Table] | None = None
    write: Callable[[pl.DataFrame, IO[bytes], Table], None] | None = None
    read_batches: Callable[[Path, int], Iterator[Table]] | None = None
    """For a format that can be read a part at a time."""
    signature: bytes | None = None
    """A pattern for its first bytes, which outranks the ending."""
    compressible: bool = True


CSV = Format((".csv",), delimited.read, delimited.write_csv)
FORMATS = (
    CSV,
    Format((".tsv", ".tab"), delimited.read, delimited.write_tsv),
    Format((".txt",), delimited.read),
    Format((".xlsx",), xlsx.read, xlsx.write, signature=rb"PK\x03\x04", compressible=False),
    Format(
        (".parquet", ".pq"),
        parquet.read,
        parquet.write,
        parquet.read_batches,
        signature=rb"PAR1[\x00-\x1f]",
        compressible=False,
    ),
    Format((".jsonl", ".ndjson"), jsonl.read, jsonl.write, signature=rb'(?:\xef\xbb\xbf)?\s*\{\s*"'),
    Format((".geojson",), write=geojson.write),
)


def split_ending(path: Path) -> tuple[str, str]:
    """The format's ending and the compression's, in lower case; either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSORS else (last, "")


def by_ending(ending: str) -> Format | None:
    return next((known for known in FORMATS if ending in known.endings), None)


def by_content(data: bytes) -> Format | None:
    return next((known for known in FORMATS if known.signature and re.match(known.signature, data)), None)
