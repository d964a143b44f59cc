"""Reading one file's metadata, or that of many through a cache, and telling whether a file is cut short."""

import json
import mmap
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeAlias

from wherefrom.errors import InputError
from wherefrom.formats.media.containers import boxes
from wherefrom.formats.media.metadata import Metadata, merged
from wherefrom.formats.media.sidecars import sidecars_of
from wherefrom.formats.media.walk import (
    SIDECAR_ENDING,
    VIDEO_CONTAINERS,
    VIDEO_ENDINGS,
    printable_path,
    split_name,
)
from wherefrom.progress import progress
from wherefrom.storage.cache import CacheTable, UnusableCacheError, file_version

_CACHE_FILE = "scans-3.sqlite"  # count up whenever a file would be read differently
_CACHE_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, metadata TEXT) WITHOUT ROWID"
)
_TAKEN = Metadata._fields.index("taken")

FileReader: TypeAlias = Callable[[str], Metadata]

_FILES_A_JOB = 250  # the most that an interruption loses

_MATROSKA = b"\x1a\x45\xdf\xa3"
_JPEG_START, _JPEG_END, _JPEG_SCAN = b"\xff\xd8", b"\xff\xd9", 0xDA


class ScanCache:
    """A scan goes on without it if it cannot be used."""

    def __init__(self) -> None:
        self._table = CacheTable(_CACHE_FILE, _CACHE_SCHEMA, "The scan")

    def unchanged(self, prefix: str, versions: dict[str, str]) -> dict[str, Metadata]:
        """The files whose version is as it was. All others below the folder `prefix` are forgotten."""
        found, stale = {}, []
        start = os.fsencode(prefix)
        beyond = start[:-1] + bytes([start[-1] + 1])
        with suppress(UnusableCacheError), self._table.transaction() as database:
            below = database.execute("SELECT * FROM files WHERE path >= ? AND path < ?", (start, beyond))
            for key, version, stored in below:
                if versions.get(path := os.fsdecode(key)) == version:
                    found[path] = _decoded(json.loads(stored))
                else:
                    stale.append((key,))
            database.executemany("DELETE FROM files WHERE path = ?", stale)
        return found

    def unchanged_among(self, versions: dict[str, str]) -> dict[str, Metadata]:
        """The same for files from anywhere. Nothing is forgotten."""
        found = {}
        with suppress(UnusableCacheError), self._table.transaction() as database:
            for path, version in versions.items():
                query = "SELECT metadata FROM files WHERE path = ? AND stamp = ?"
                for (stored,) in database.execute(query, (os.fsencode(path), version)):
                    found[path] = _decoded(json.loads(stored))
        return found

    def keep(self, files: Iterable[tuple[str, str, Metadata]]) -> None:
        """Each is a path, its version and what was read."""
        rows = [(os.fsencode(path), version, json.dumps(read, default=str)) for path, version, read in files]
        with suppress(UnusableCacheError), self._table.transaction() as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)


def _decoded(stored: list[Any]) -> Metadata:
    fields: list[Any] = [tuple(value) if type(value) is list else value for value in stored]
    fields[_TAKEN] = fields[_TAKEN] and datetime.fromisoformat(fields[_TAKEN])
    return Metadata._make(fields)


@dataclass(frozen=True)
class Scan:
    """By path. A file that could not be found has no stat."""

    metadata: dict[str, Metadata]
    stats: dict[str, os.stat_result]


def scan(readers: Mapping[str, FileReader], cached_below: str | None) -> Scan:
    """Read each path with its reader. `cached_below` is the prefix of the folder that they all come from."""
    stats = {}
    for path in readers:
        try:
            stats[path] = os.stat(path)  # noqa: PTH116
        except OSError:
            continue  # its reader names it
    versions = {path: file_version(stat) for path, stat in stats.items()}
    cache = ScanCache()
    is_cached = bool(cached_below) or len(readers) > _FILES_A_JOB
    if cached_below:
        metadata = cache.unchanged(cached_below, versions)
    else:
        metadata = cache.unchanged_among(versions) if is_cached else {}
    unread = [path for path in readers if path not in metadata]
    jobs = [unread[start : start + _FILES_A_JOB] for start in range(0, len(unread), _FILES_A_JOB)]
    with progress("Reading photos", len(unread), shown=len(jobs) > 1) as advance:
        for job in jobs:
            read = {path: readers[path](path) for path in job}
            if is_cached:
                # A fault may pass, as when a share comes back, so those files are tried every time.
                whole = (path for path in read if path in versions and not read[path].problems)
                cache.keep((path, versions[path], read[path]) for path in whole)
            metadata |= read
            advance(len(read))
    return Scan(metadata, stats)


def is_cut_short(file: IO[bytes], size: int) -> bool:
    """False for TIFF and RAW, which do not say how long they are."""
    head = file.read(12)
    if head.startswith(_JPEG_START):
        file.seek(size - 2)
        return file.read(2) != _JPEG_END and not _has_jpeg_end(file)
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    if head[4:8] == b"ftyp":
        return any(box.end > size and box.kind in (b"mdat", b"moov", b"meta") for box in boxes(file, 0, size))
    if head.startswith(_MATROSKA):
        return _matroska_end(file) > size
    return False


def _matroska_end(file: IO[bytes]) -> int:
    """Where its header and the segment after it say that they end, or 0 if one does not say."""
    end = 0
    for _ in range(2):
        file.seek(end + 4)
        field = file.read(8).ljust(8, b"\0")
        width = min(9 - field[0].bit_length(), 8)
        unknown = (1 << 7 * width) - 1
        if (length := int.from_bytes(field[:width]) & unknown) == unknown:
            return 0
        end += 4 + width + length
    return end


def _has_jpeg_end(file: IO[bytes]) -> bool:
    """A video may follow the end mark, and a thumbnail has one of its own before the pixels."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = len(_JPEG_START)
        while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != _JPEG_SCAN:
            at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
        return data.rfind(_JPEG_END, at) >= 0


def read_media(path: Path) -> Metadata:
    """A photo or video with its sidecars. `position` is real, and `estimate` is one that we wrote."""
    path = path.absolute()
    return merged([read_file(str(file)) for file in (*sidecars_of(path), path)])


def read_file(path: str) -> Metadata:
    """What one photo, video or sidecar says by itself. `path` is absolute."""
    try:
        return _read_by_kind(path)
    except OSError as error:
        return Metadata(problems=(f"{printable_path(path)} cannot be read: {error.strerror}.",))
    except InputError as error:
        return Metadata(problems=(f"{printable_path(path)} cannot be read: {error}.",))


def _read_by_kind(path: str) -> Metadata:
    from wherefrom.formats.media.photo import read_gif, read_packet, read_photo

    ending = split_name(path)[1]
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs a tenth of the reading)
        size = os.fstat(file.fileno()).st_size
        if not size:
            raise InputError("the file is empty")
        is_cut = ending != SIDECAR_ENDING and is_cut_short(file, size)
        if ending == SIDECAR_ENDING:
            found = read_packet(file.read())
        elif ending in VIDEO_ENDINGS:
            from wherefrom.formats.media.video import read_video

            found = read_video(file, size, VIDEO_CONTAINERS[ending])
        else:
            found = read_gif(path) if ending == ".gif" else read_photo(path)
    if not (is_cut or found.problems):
        return found
    # What only looks like a position does not matter beside one that was read.
    faults = ("is cut short; its metadata was read",) * is_cut + (() if found.position else found.problems)
    return found._replace(problems=tuple(f"{printable_path(path)} {fault}." for fault in faults))
