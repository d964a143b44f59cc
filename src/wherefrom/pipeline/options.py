"""The options that say how much memory, which disk and which machines a job may use."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wherefrom.core.resources import DEFAULT_MEMORY, Resources
from wherefrom.errors import InputError
from wherefrom.storage.locations import cache_root

LEAST_MEMORY = 1_000_000_000

_SIZE = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


@contextmanager
def resources_for(
    *,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
) -> Iterator[Resources]:
    """`cluster` is a Dask scheduler's address. The connection lasts as long as the block."""
    budget = memory_bytes(memory)
    folder = (cache_root() / "scratch" if scratch is None else Path(scratch).expanduser()).absolute()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"The scratch folder {folder} is a file. Give a folder with free space.")
    if cluster is None:
        yield Resources(memory=budget, scratch=folder)
        return
    from wherefrom.pipeline.cluster import connected

    with connected(cluster, folder) as workers:
        yield Resources(
            memory=budget, scratch=folder, run=workers.run, threads=workers.threads_each(), is_remote=True
        )


def memory_bytes(memory: int | str | None) -> int:
    """
    >>> memory_bytes("2GB"), memory_bytes("1.5 GiB")
    (2000000000, 1610612736)
    """
    if memory is None:
        return DEFAULT_MEMORY
    match = _SIZE.fullmatch(str(memory))
    if match is None:
        raise InputError(f"memory must be a size such as 2GB, 1500MB or 1.5GiB, not {memory!r}.")
    number, prefix, binary = match.groups()
    size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if size < LEAST_MEMORY:
        given = memory if prefix else f"{size:,} bytes"
        raise InputError(f"memory must be at least 1GB, not {given}.")
    return size
