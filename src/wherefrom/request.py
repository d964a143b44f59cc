"""What a caller asks of a method beyond the rows, and what a method can do."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta

import polars as pl

from wherefrom.errors import InputError, require
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.items.columns import DETAIL_COLUMNS

_OFFSET = re.compile(r"\s*([+-]?)(\d{1,6})(?::([0-5]\d)(?::([0-5]\d))?|h)?\s*")

MAX_ALTERNATIVES = 10

# A method that lacks an option refuses it, unless it has this mark.
_NEVER_REFUSED = {"never_refused": True}


@dataclass(frozen=True, kw_only=True)
class Request:
    """To add an option: a field here, its use in a method, and its name in `LocateOptions`."""

    always: bool = field(default=False, metadata=_NEVER_REFUSED)
    details: bool = field(default=False, metadata=_NEVER_REFUSED)
    reasons: bool = field(default=False, metadata=_NEVER_REFUSED)  # null where a method gives none
    within: str | None = None
    alternatives: int = 0
    clock_offsets: Mapping[str, str | timedelta] | None = None
    carriers: Mapping[str, str] | None = None  # a part of a device's name, and who carries it
    scanners: Sequence[str] | None = None
    home: str | tuple[float, float] | None = None
    network: str | os.PathLike[str] | None = None  # naming one asks for pixels too
    pixels: bool = False
    # `taken` in UTC, `latitude` and `longitude`. A track may simply lie in the folder.
    tracks: pl.DataFrame | None = field(default=None, metadata=_NEVER_REFUSED)
    # The circles accepted in a review, anywhere in the input.
    reviewed: pl.DataFrame | None = field(default=None, metadata=_NEVER_REFUSED)

    def __post_init__(self) -> None:
        check_offsets(self.clock_offsets or {})
        is_number = not isinstance(self.alternatives, bool | float)
        if not is_number or self.alternatives not in range(MAX_ALTERNATIVES + 1):
            raise InputError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}, not {self.alternatives!r}.")
        if not isinstance(self.within, str | None):
            raise InputError(f"within must be a text, such as 'PT' or '-10,36,-6,42', not {self.within!r}.")
        object.__setattr__(self, "clock_offsets", self.clock_offsets or None)
        object.__setattr__(self, "pixels", bool(self.pixels) or self.network is not None)

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that `locate` adds."""
        more = ("alternatives",) * bool(self.alternatives) + ("reasons",) * self.reasons
        return ESTIMATE_COLUMNS + DETAIL_COLUMNS * self.details + more

    @property
    def network_name(self) -> str | None:
        return None if self.network is None else os.fspath(self.network)

    def check(self, method: str, capabilities: "Capabilities") -> None:
        """Raises `InputError` if it asks for something that the method lacks."""
        for name, default in _REFUSABLE.items():
            if name in capabilities.options or vars(self)[name] == default:
                continue
            if name != "pixels":
                raise InputError(f"Only fusion has the option {name}; this model is {method}.")
            if not capabilities.needs_pixels:
                raise InputError(f"This {method} model does not look at pictures. Leave out --pixels.")
        if self.pixels and "pixels" in capabilities.options:
            require("pixels", "--pixels")


OPTIONS = frozenset(each.name for each in fields(Request))
_REFUSABLE = {each.name: each.default for each in fields(Request) if not each.metadata}


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a method supports.

    Attributes:
        options: The options of `locate` that it heeds, such as `"within"` and `"alternatives"`.
        reads_titles: If not, a lone text is given to it as tags.
        needs_pixels: It looks at each row's picture without being asked.
        is_incremental: It learns within a memory budget, and can add rows to what it has learned.
        places_rows_apart: Rows with no position and no owner in common do not change each other's answers.
    """

    options: frozenset[str] = frozenset({"details"})
    reads_titles: bool = False
    needs_pixels: bool = False
    is_incremental: bool = False
    places_rows_apart: bool = False


def seconds_by_camera(offsets: Mapping[str, str | timedelta], cameras: pl.Series) -> dict[str, int]:
    """Each offset goes to the cameras whose names contain its key, in any case.

    >>> seconds_by_camera({"eos": "-5:30"}, pl.Series(["Canon EOS 6D", "Pixel 7"]))
    {'Canon EOS 6D': -19800}
    """
    names = cameras.drop_nulls().unique().to_list()
    return {
        name: seconds_of(offset)
        for part, offset in offsets.items()
        for name in names
        if part.casefold() in name.casefold()
    }


def check_offsets(offsets: Mapping[str, str | timedelta], cameras: pl.Series | None = None) -> None:
    for part, offset in offsets.items():
        seconds_of(offset)
        if cameras is not None and not seconds_by_camera({part: offset}, cameras):
            known = ", ".join(cameras.drop_nulls().unique().sort().head(10)) or "none"
            raise InputError(
                f"The clock offset names {part!r}, which is in no camera's name. The cameras are: {known}."
            )


def seconds_of(offset: str | timedelta) -> int:
    if isinstance(offset, timedelta):
        return round(offset.total_seconds())
    match = _OFFSET.fullmatch(str(offset))
    if match is None:
        raise InputError(
            f"A clock offset must be hours, or hours and minutes, such as +6 or -5:30, not {offset!r}."
        )
    hours, minutes, seconds = (int(part or 0) for part in match.groups()[1:])
    return (-1 if match[1] == "-" else 1) * (hours * 3600 + minutes * 60 + seconds)
