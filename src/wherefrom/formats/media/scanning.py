"""Reading many files, but only those that changed."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from wherefrom.formats.media.record import Metadata
from wherefrom.formats.media.scan_cache import ScanCache
from wherefrom.progress import progress
from wherefrom.storage.cache_table import stamp_of

FileReader: TypeAlias = Callable[[str], Metadata]

_FILES_A_JOB = 250  # the most that an interruption loses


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
    stamps = {path: stamp_of(stat) for path, stat in stats.items()}
    cache = ScanCache()
    is_cached = bool(cached_below) or len(readers) > _FILES_A_JOB
    if cached_below:
        metadata = cache.unchanged(cached_below, stamps)
    else:
        metadata = cache.unchanged_among(stamps) if is_cached else {}
    unread = [path for path in readers if path not in metadata]
    jobs = [unread[start : start + _FILES_A_JOB] for start in range(0, len(unread), _FILES_A_JOB)]
    with progress("Reading photos", len(unread), shown=len(jobs) > 1) as advance:
        for job in jobs:
            read = {path: readers[path](path) for path in job}
            if is_cached:
                # A fault may pass, as when a share comes back, so those files are tried every time.
                whole = (path for path in read if path in stamps and not read[path].problems)
                cache.keep((path, stamps[path], read[path]) for path in whole)
            metadata |= read
            advance(len(read))
    return Scan(metadata, stats)
