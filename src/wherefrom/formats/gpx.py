"""GPX tracks: where someone was, and when. They are evidence for photos, and never rows."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.media.walk import is_media
from wherefrom.formats.streams import COMPRESSORS, decompressed_chunks, parse_events
from wherefrom.items.dates import MOMENT

_TRACK_SCHEMA = pl.Schema({"taken": MOMENT, "latitude": pl.Float64(), "longitude": pl.Float64()})
_ENDINGS = tuple(f".gpx{compression}" for compression in ("", *COMPRESSORS))
_GPS_BEGAN = datetime(1980, 1, 7)  # earlier times come from a clock that was never set


def is_track_file(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(_ENDINGS)


def only_tracks(path: Path) -> list[Path]:
    """A GPX file, or those of a folder that holds nothing to place. Otherwise none."""
    if not os.path.isdir(path):  # noqa: PTH112 (a Path raises for a name that is too long)
        return [path] if is_track_file(path) and os.path.exists(path) else []  # noqa: PTH110
    found = []
    for folder, _, names in os.walk(path):
        for name in (name for name in names if not name.startswith(".")):
            if is_media(name) or name.lower().endswith((".json", ".jsonp", ".xml")):
                return []
            if is_track_file(name):
                found.append(Path(folder, name))
    return sorted(found)


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(?:\w+:)?gpx[\s>]", head))


def refuse_as_table(data: bytes, name: str) -> NoReturn:
    raise InputError(
        f"{name} is a GPX track, which helps to place photos but holds none. Give it beside them, as a "
        "file ending in .gpx: wherefrom locate PHOTOS track.gpx"
    )


def read_tracks(paths: Iterable[Path]) -> tuple[pl.DataFrame | None, list[str]]:
    """The timed points of all the files, and what could not be used."""
    tracks, problems = [], []
    for path in paths:
        points, faults = _read(path)
        tracks.append(points)
        problems += faults
    return joined_tracks(tracks), problems


def joined_tracks(tracks: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """Each point once, in order of time. None when there are no points."""
    found = [points for points in tracks if points is not None and points.height]
    return pl.concat(found).unique().sort(_TRACK_SCHEMA.names()) if found else None


def _read(path: Path) -> tuple[pl.DataFrame, list[str]]:
    name, points, faults = str(path), _TrackPoints(), []
    try:
        with path.open("rb") as file:
            data = b"".join(decompressed_chunks(file, name, -1))
        parse_events(data, name, start=points.start, text=points.text, end=points.end)
    except OSError as error:
        faults.append(f"{name} cannot be read: {error.strerror}.")
    except InputError as error:
        # A logger whose battery died leaves a file that is sound up to its last line.
        faults.append(f"{error} Track points read before that: {len(points.usable):,}.")
    if not points.usable and not faults:
        lacking = "track points with a time and a position" if points.seen else "track points"
        faults.append(f"{name} has no {lacking}, so it cannot place photos. Export a recorded track.")
    elif not faults and (unusable := points.seen - len(points.usable)):
        faults.append(f"{name}: track points left out for lack of a time or a position: {unusable:,}.")
    return pl.DataFrame(points.usable, schema=_TRACK_SCHEMA, orient="row"), faults


class _TrackPoints:
    """Waypoints and routes are passed over: their times say when they were planned."""

    def __init__(self) -> None:
        self.seen = 0
        self.usable: list[tuple[datetime, float, float]] = []
        self._open: list[str] = []
        self._position: dict[str, str] = {}
        self._time = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        if tag == "trkpt":
            self._position, self._time = attributes, ""

    def text(self, text: str) -> None:
        if self._open[-2:] == ["trkpt", "time"]:
            self._time += text

    def end(self, tag: str) -> None:
        self._open.pop()
        if tag == "trkpt":
            self.seen += 1
            if point := _point(self._time, self._position):
                self.usable.append(point)


def _point(time: str, position: dict[str, str]) -> tuple[datetime, float, float] | None:
    try:
        taken = datetime.fromisoformat(time.strip())
        if taken.tzinfo:  # without a zone it is UTC already
            taken = taken.astimezone(UTC).replace(tzinfo=None)
        latitude, longitude = (float(position[axis].replace(",", ".")) for axis in ("lat", "lon"))
    except (KeyError, OverflowError, ValueError):
        return None
    is_position = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (taken, latitude, longitude) if is_position and taken >= _GPS_BEGAN else None
