"""Corrections to cameras' clocks, as users give them."""

import re
from collections.abc import Mapping
from datetime import timedelta

import polars as pl

from wherefrom.errors import InputError

_OFFSET = re.compile(r"\s*([+-]?)(\d{1,6})(?::([0-5]\d)(?::([0-5]\d))?|h)?\s*")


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
