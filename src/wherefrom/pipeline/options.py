"""What a caller asks of `locate` beyond the rows, and the resources that it may use."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.core.resources import DEFAULT_MEMORY, Resources
from wherefrom.errors import InputError, require
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.pipeline.methods import DEFAULT_METHOD, DETAIL_COLUMNS, Method
from wherefrom.storage.locations import cache_root

_OFFSET = re.compile(r"\s*([+-]?)(\d{1,6})(?::([0-5]\d)(?::([0-5]\d))?|h)?\s*")

MAX_ALTERNATIVES = 10

LEAST_MEMORY = 1_000_000_000

_SIZE = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


def seconds_by_camera(offsets: Mapping[str, str | timedelta], cameras: pl.Series) -> dict[str, int]:
    """Each offset goes to the cameras whose names contain its key, in any case.

    >>> seconds_by_camera({"eos": "-5:30"}, pl.Series(["Canon EOS 6D", "Pixel 7"]))
    {'Canon EOS 6D': -19800}
    """
    names = cameras.drop_nulls().unique().to_list()
    return {
        name: _seconds(offset)
        for part, offset in offsets.items()
        for name in names
        if part.casefold() in name.casefold()
    }


def check_offsets(offsets: Mapping[str, str | timedelta], cameras: pl.Series | None = None) -> None:
    for part, offset in offsets.items():
        _seconds(offset)
        if cameras is not None and not seconds_by_camera({part: offset}, cameras):
            known = ", ".join(cameras.drop_nulls().unique().sort().head(10)) or "none"
            raise InputError(
                f"The clock offset names {part!r}, which is in no camera's name. The cameras are: {known}."
            )


def _seconds(offset: str | timedelta) -> int:
    if isinstance(offset, timedelta):
        return round(offset.total_seconds())
    match = _OFFSET.fullmatch(str(offset))
    if match is None:
        raise InputError(
            f"A clock offset must be hours, or hours and minutes, such as +6 or -5:30, not {offset!r}."
        )
    hours, minutes, seconds = (int(part or 0) for part in match.groups()[1:])
    return (-1 if match[1] == "-" else 1) * (hours * 3600 + minutes * 60 + seconds)


def pixel_keywords(pixels: bool, network: str | os.PathLike[str] | None) -> dict[str, Any]:
    """For `fusion`. Naming a network asks for pixels too."""
    if network is not None:
        return {"network": os.fspath(network), "pixels": True}
    return {"pixels": True} if pixels else {}


@dataclass(frozen=True, kw_only=True)
class Request:
    always: bool = False
    details: bool = False
    within: str | None = None
    alternatives: int = 0
    tracks: pl.DataFrame | None = None  # `taken` in UTC, `latitude` and `longitude`
    clock_offsets: Mapping[str, str | timedelta] | None = None
    reviewed: pl.DataFrame | None = None  # the circles accepted anywhere in the input
    pixels: bool = False
    network: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        check_offsets(self.clock_offsets or {})
        if isinstance(self.alternatives, bool | float) or self.alternatives not in range(
            MAX_ALTERNATIVES + 1
        ):
            raise InputError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}, not {self.alternatives!r}.")
        if not isinstance(self.within, str | None):
            raise InputError(f"within must be a text, such as 'PT' or '-10,36,-6,42', not {self.within!r}.")

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that `locate` adds."""
        return ESTIMATE_COLUMNS + DETAIL_COLUMNS * self.details + ("alternatives",) * bool(self.alternatives)

    @property
    def looking(self) -> dict[str, Any]:
        return pixel_keywords(self.pixels, self.network)

    def keywords_for(self, method: Method, items: pl.DataFrame | None = None) -> dict[str, Any]:
        extras: dict[str, Any] = {"within": self.within, "alternatives": self.alternatives or None}
        if self.clock_offsets:
            cameras = pl.Series(dtype=pl.String) if items is None else items["camera"]
            extras["clock_offsets"] = seconds_by_camera(self.clock_offsets, cameras)
        if method.name == DEFAULT_METHOD:  # a track may simply lie in the folder, so others pass it over
            extras |= {"tracks": self.tracks, "details": self.details}
        if self.network or not getattr(method, "uses_pixels", False):  # a visual run needs no asking
            extras |= self.looking
        extras = {name: value for name, value in extras.items() if value is not None}
        if method.name == DEFAULT_METHOD and "pixels" in extras:
            require("pixels", "--pixels")
        elif list(extras) == ["pixels"]:
            raise InputError(f"This {method.name} model does not look at pictures. Leave out --pixels.")
        elif extras and method.name != DEFAULT_METHOD:
            raise InputError(
                f"Only {DEFAULT_METHOD} has the option {next(iter(extras))}; this model is {method.name}."
            )
        return {"always": self.always, **extras}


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
