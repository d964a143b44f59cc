"""What a caller asks of a method beyond the rows, and what a method can do."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any, NamedTuple

import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.errors import InputError, require
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.items.columns import DETAIL_COLUMNS

_OFFSET = re.compile(r"\s*([+-]?)(\d{1,6})(?::([0-5]\d)(?::([0-5]\d))?|h)?\s*")
_DEGREES = re.compile(r"[-+\s]*\d+[.°]\d")
_MOST_LISTED = 12

MAX_ALTERNATIVES = 10

# A method that lacks an option refuses it, unless it has this mark.
_NEVER_REFUSED = {"never_refused": True}


class Circle(NamedTuple):
    point: Array
    km: float


@dataclass(frozen=True, kw_only=True)
class Collection:
    """What a table's own rows say about where it lies."""

    circle: Circle | None = None  # None if they lie far and wide
    share: float = 0.0  # of the rows, inside it
    outline: tuple[Any, ...] = ()
    # Stated areas that too few of their rows lie in, and where those rows do lie.
    loose: Mapping[int, Circle] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Request:
    """To add an option: a field here, its use in a method, and its name in `LocateOptions`."""

    always: bool = field(default=False, metadata=_NEVER_REFUSED)
    details: bool = field(default=False, metadata=_NEVER_REFUSED)
    reasons: bool = field(default=False, metadata=_NEVER_REFUSED)  # null where a method gives none
    within: str | None = None
    independent: bool = field(default=False, metadata=_NEVER_REFUSED)
    alternatives: int = 0
    clock_offsets: Mapping[str, str | timedelta] | None = None
    carriers: Mapping[str, str] | None = None  # a part of a device's name, and who carries it
    scanners: Sequence[str] | None = None
    home: str | tuple[float, float] | None = None  # a method only ever sees a position
    network: str | os.PathLike[str] | None = None  # naming one asks for pixels too
    pixels: bool = False
    # `taken` in UTC, `latitude` and `longitude`. A track may simply lie in the folder.
    tracks: pl.DataFrame | None = field(default=None, metadata=_NEVER_REFUSED)
    # Estimated once, from the whole input.
    collection: Collection | None = field(default=None, metadata=_NEVER_REFUSED)

    def __post_init__(self) -> None:
        for offset in _by_device(self.clock_offsets, "clock_offsets", "{'canon': '+6:00'}").values():
            seconds_of(offset)
        for person in _by_device(self.carriers, "carriers", "{'pixel': 'Ana'}").values():
            if not isinstance(person, str) or not person.strip():
                raise InputError(f"A carrier must be a person's name, not {person!r}.")
        is_number = not isinstance(self.alternatives, bool | float)
        if not is_number or self.alternatives not in range(MAX_ALTERNATIVES + 1):
            raise InputError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}, not {self.alternatives!r}.")
        if not isinstance(self.within, str | None):
            raise InputError(f"within must be a text, such as 'PT' or '-10,36,-6,42', not {self.within!r}.")
        object.__setattr__(self, "clock_offsets", self.clock_offsets or None)
        object.__setattr__(self, "carriers", self.carriers or None)
        object.__setattr__(self, "scanners", _scanners(self.scanners))
        object.__setattr__(self, "home", _home(self.home))
        object.__setattr__(self, "pixels", bool(self.pixels) or self.network is not None)

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that `locate` adds."""
        more = ("alternatives",) * bool(self.alternatives) + ("reasons",) * self.reasons
        return ESTIMATE_COLUMNS + DETAIL_COLUMNS * self.details + more

    @property
    def network_name(self) -> str | None:
        return None if self.network is None else os.fspath(self.network)

    @property
    def names_devices(self) -> bool:
        return bool(self.clock_offsets or self.carriers or self.scanners)

    def check_devices(self, devices: pl.Series) -> None:
        """Raises `InputError` if an option names none of these, which are from `device_names`."""
        devices = devices.drop_nulls().unique()
        tracks = devices.clear()
        if self.tracks is not None and "track" in self.tracks.columns:
            tracks = self.tracks["track"].unique().drop_nulls().cast(pl.String)
        for option, parts, names in (
            ("clock offset", self.clock_offsets, devices),
            ("scanner", self.scanners, devices),
            ("carrier", self.carriers, pl.concat([devices, tracks])),
        ):
            for part in parts or ():
                if not names.str.to_lowercase().str.contains(part.lower(), literal=True).any():
                    raise InputError(
                        f"The {option} names {part!r}, which is in no device's name. "
                        f"The devices are: {_listed(names, tracks)}."
                    )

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


def _listed(devices: pl.Series, tracks: pl.Series) -> str:
    """Files that name no camera may be thousands, so they come last."""
    names = devices.to_frame("name")
    is_file = pl.col("name").str.contains(r"\.[A-Za-z]\w{1,3}$") & ~pl.col("name").is_in(tracks.implode())
    listed = ", ".join(names.sort(is_file, "name")["name"].head(_MOST_LISTED)) or "none"
    more = len(devices) - _MOST_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def _by_device(values: Mapping[str, Any] | None, option: str, example: str) -> Mapping[str, Any]:
    if not isinstance(values, Mapping | None) or not all(map(_is_name, values or ())):
        raise InputError(
            f"{option} must be keyed by parts of devices' names, as in {example}, not {values!r}."
        )
    return values or {}


def _scanners(scanners: Sequence[str] | None) -> tuple[str, ...] | None:
    parts = [scanners] if isinstance(scanners, str) else scanners
    if not isinstance(parts, Iterable | None) or not all(map(_is_name, parts := tuple(parts or ()))):
        raise InputError(f"scanners must be parts of devices' names, as in ['epson'], not {scanners!r}.")
    return tuple(parts or ()) or None


def _is_name(part: object) -> bool:
    return isinstance(part, str) and bool(part.strip())


def _home(home: Any) -> str | tuple[float, float] | None:
    """A name, or else a position.

    >>> _home("Leeds"), _home("53.8, -1.55")
    ('Leeds', (53.8, -1.55))
    """
    if home is None or (isinstance(home, str) and re.search(r"[^\W\d_]", home) and not _DEGREES.match(home)):
        return home
    with suppress(TypeError, ValueError):
        latitude, longitude = map(float, home.split(",") if isinstance(home, str) else home)
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    raise InputError(
        f"home must be a place, or a latitude and longitude in degrees such as 53.8,-1.55, not {home!r}."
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
