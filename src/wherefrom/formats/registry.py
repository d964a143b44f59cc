"""Every format, and how a file's name or first bytes pick one."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn, TypeAlias

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats import (
    csv,
    flickr,
    lines,
    mediaeval,
    parquet,
    takeout,
    tracks,
    workbooks,
    xlsx,
)
from wherefrom.formats.streams import COMPRESSORS, Block
from wherefrom.formats.table import Table

MAX_MAP_ROWS = 500_000

STANDARD_STREAM = "-"

Writer: TypeAlias = Callable[[Iterable[pl.DataFrame], IO[bytes], Table], None]


def _check_map_size(rows: int) -> None:
    if rows > MAX_MAP_ROWS:
        raise OutputError(f"A map holds {MAX_MAP_ROWS:,} rows at most. Write .geojson or .parquet instead.")


def _refuse_map(*_: object) -> NoReturn:
    raise OutputError("A map is for the estimates of locate. Write .csv or .parquet instead.")


@dataclass(frozen=True, kw_only=True)
class Format:
    endings: tuple[str, ...] = ()
    parse: Callable[[Iterable[Block]], Iterator[Table]] | None = None
    """For text that can be read a block at a time: a table for each."""
    read: Callable[[bytes, str], Table] | None = None
    """For a format that needs the whole file."""
    read_batches: Callable[[Path, int, Callable[[int], None]], Iterator[Table]] | None = None
    """For one that needs the whole file, but can seek in it."""
    write: Writer | None = None
    check_rows: Callable[[int], None] | None = None
    """Refuses more rows than it holds."""
    signature: bytes | None = None
    """A pattern for its first bytes, which outranks another format's ending."""
    recognise: Callable[[str], bool] | None = None
    """A test of its first lines, which outranks any ending."""
    holds: str = ""
    """A character without which `recognise` need not be asked."""
    compressible: bool = True

    @property
    def is_readable(self) -> bool:
        return bool(self.parse or self.read)


def _yfcc(opening: tuple[str, ...], opening_pattern: str) -> Format:
    """One of YFCC100M's layouts, by its columns before the owner."""
    pattern = rf"{opening_pattern}\t[^\t]*(?:\t[^\t]*){{2}}\t[0-9]*(?:\t[^\t]*){{18}}"

    def parse(blocks: Iterable[Block]) -> Iterator[Table]:
        from wherefrom.formats.yfcc import parse_yfcc  # Numba is slow to import

        return parse_yfcc(blocks, opening)

    return Format(parse=parse, recognise=lambda head: lines.mostly_match(head, pattern))


CSV = Format(endings=(".csv",), parse=csv.parse_delimited, write=csv.write_csv)
POSITIONS = Format(parse=mediaeval.POSITIONS.parse, recognise=mediaeval.POSITIONS.recognise)
MAP = Format(endings=(".html", ".htm"), write=_refuse_map, check_rows=_check_map_size)
_JSON = rb'(?:\xef\xbb\xbf)?\s*\{\s*"'
FORMATS = (
    CSV,
    Format(endings=(".tsv", ".tab"), parse=csv.parse_delimited, write=csv.write_tsv),
    Format(endings=(".txt",), parse=csv.parse_delimited),
    Format(
        endings=(".xlsx",),
        read=workbooks.read,
        write=xlsx.write,
        check_rows=xlsx.check_size,
        signature=rb"PK\x03\x04",
        compressible=False,
    ),
    Format(endings=(".xls", ".xlsm", ".xlsb"), read=workbooks.read, signature=rb"\xd0\xcf\x11\xe0"),
    Format(endings=(".ods",), read=workbooks.read),
    Format(
        endings=(".parquet", ".pq"),
        read=parquet.read,
        read_batches=parquet.read_batches,
        write=parquet.write,
        signature=rb"PAR1[\x00-\x1f]",
        compressible=False,
    ),
    Format(read=takeout.read, signature=_JSON, recognise=takeout.recognise, holds="{"),
    Format(read=flickr.read_account, signature=_JSON, recognise=flickr.recognise_account, holds="{"),
    Format(read=flickr.read_json, signature=_JSON, recognise=flickr.recognise_json, holds="{"),
    Format(endings=(".jsonl", ".ndjson"), parse=lines.parse_jsonl, write=lines.write_jsonl, signature=_JSON),
    Format(read=flickr.read_xml, recognise=flickr.recognise_xml, holds="<"),
    Format(read=tracks.refuse_as_table, recognise=tracks.recognise),
    Format(endings=(".geojson",), write=lines.write_geojson),
    MAP,
    Format(endings=(".xml",), read=mediaeval.read_video, recognise=mediaeval.recognise_video),
    Format(
        endings=(".run",),
        parse=mediaeval.RUN.parse,
        write=mediaeval.write_run,
        recognise=mediaeval.recognise_run,
    ),
    POSITIONS,
    Format(parse=lines.refuse_features, recognise=lines.recognise_features),
    Format(parse=mediaeval.METADATA.parse, recognise=mediaeval.METADATA.recognise),
    Format(parse=mediaeval.IDS.parse, recognise=mediaeval.IDS.recognise),
    Format(parse=mediaeval.PHOTOS.parse, recognise=mediaeval.PHOTOS.recognise),
    _yfcc(("id",), "[0-9]+"),
    _yfcc(("line_number", "id", "hash"), r"[0-9]+\t[0-9]+\t[0-9a-fA-F]*"),
)


def split_ending(path: Path) -> tuple[str, str]:
    """The format's ending and the compression's, in lower case; either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSORS else (last, "")


def by_ending(ending: str) -> Format | None:
    return next((known for known in FORMATS if ending in known.endings), None)


def by_content(first: Block) -> Format | None:
    for known in FORMATS:
        is_signed = known.signature and re.match(known.signature, first.data)
        if is_signed and (known.recognise is None or known.recognise(first.head())):
            return known
    head = first.head()
    possible = (known for known in FORMATS if known.holds in head)
    return next((known for known in possible if known.recognise and known.recognise(head)), None)


def choose(first: Block, ending: str) -> Format:
    """The format in which to read a file that opens with this block."""
    found, named = by_content(first), by_ending(ending) if ending else CSV
    if found and found.recognise:
        return found
    if named and named.is_readable:
        return found or named
    if ending in (".json", ".jsonp"):
        raise InputError(
            f"{first.name} is not from Google Takeout, a Flickr export or Flickr's API. Give other JSON as "
            "a .jsonl file, with one object a line."
        )
    endings = ", ".join(known.endings[0] for known in FORMATS if known.endings and known.is_readable)
    raise InputError(f"{first.name}: {ending} files cannot be read as tables. Use one of {endings}.")
