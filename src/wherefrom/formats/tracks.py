"""Tracks: where someone was, and when. They are evidence for photos, and never rows."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.errors import InputError
from wherefrom.formats import flickr, mediaeval, takeout, track_formats
from wherefrom.formats.media.walk import MEDIA_ENDINGS, is_media, printable_path, split_name
from wherefrom.formats.streams import COMPRESSORS
from wherefrom.formats.track_formats import Points
from wherefrom.items.dates import MOMENT

_SCHEMA = pl.Schema(
    {"taken": MOMENT, "latitude": pl.Float64(), "longitude": pl.Float64(), "track": pl.String()}
)
_STEP = 600  # seconds: points this far apart are still joined by a line
_STAY_EDGE = 7 * 86_400  # of a longer stay, this much is kept at each end

_Read = Callable[[Path, Points], None]
_BY_ENDING: dict[str, _Read] = {
    ".gpx": track_formats.read_xml,
    ".kml": track_formats.read_xml,
    ".kmz": track_formats.read_kmz,
    ".tcx": track_formats.read_xml,
    ".nmea": track_formats.read_nmea,
    ".nma": track_formats.read_nmea,
}
# Other files have these endings too: an astronomer's pictures end in .fit.
_BY_CONTENT: dict[str, tuple[Callable[[bytes], object], _Read]] = {
    ".fit": (lambda head: head[8:12] == b".FIT", track_formats.read_fit),
    ".json": (track_formats.google_layout, track_formats.read_google),
    ".xml": (lambda head: recognise(head.decode("utf-8-sig", "replace")), track_formats.read_xml),
    ".log": (re.compile(rb"(?m)^" + track_formats.NMEA_SENTENCE.pattern).search, track_formats.read_nmea),
}
_BY_CONTENT[".txt"] = _BY_CONTENT[".log"]
_EXPORTS = (
    takeout.recognise,
    flickr.recognise_account,
    flickr.recognise_json,
    flickr.recognise_xml,
    mediaeval.recognise_video,
)


def _ending(name: str) -> str:
    stem, ending = split_name(name)
    return split_name(stem)[1] if ending in COMPRESSORS else ending


def _head(path: Path) -> bytes:
    """A pipe is not looked at, as that would use it up."""
    try:
        return track_formats.head_of(path) if path.is_file() else b""
    except (InputError, OSError):
        return b""


def _reader(path: Path) -> _Read | None:
    ending = _ending(path.name)
    if ending in _BY_CONTENT:
        opens_like_one, read = _BY_CONTENT[ending]
        return read if opens_like_one(_head(path)) else None
    return _BY_ENDING.get(ending)


def is_track_file(path: Path) -> bool:
    return _reader(path) is not None


def tracks_among(folder: str, names: Sequence[str]) -> list[Path]:
    """Files that are named after a photo are not opened, since an export has one for each."""
    possible = [name for name in names if (ending := _ending(name)) in _BY_ENDING or ending in _BY_CONTENT]
    stems = {split_name(name)[0] for name in names if is_media(name)} if possible else set()

    def describes_photo(name: str) -> bool:
        stem, ending = split_name(name)
        return ending == ".json" and (
            stem in stems
            or bool(re.fullmatch(r"photo_\d+", stem))
            or any(f".{part}" in MEDIA_ENDINGS for part in stem.lower().split(".")[1:])
        )

    return list(filter(is_track_file, (Path(folder, name) for name in possible if not describes_photo(name))))


def only_tracks(path: Path) -> list[Path]:
    """A track's file, or those of a folder that holds nothing to place. Otherwise none."""
    if not os.path.isdir(path):  # noqa: PTH112 (a Path raises for a name that is too long)
        return [path] if os.path.exists(path) and is_track_file(path) else []  # noqa: PTH110
    found: list[Path] = []
    for folder, _, all_names in os.walk(path):
        names = [name for name in all_names if not name.startswith(".")]
        if any(map(is_media, names)) or any(_is_export(Path(folder, name)) for name in names):
            return []
        found += tracks_among(folder, names)
    return sorted(found)


def _is_export(path: Path) -> bool:
    if not path.name.lower().endswith((".json", ".jsonp", ".xml")) or is_track_file(path):
        return False
    head = _head(path).decode("utf-8-sig", "replace")
    return any(recognises(head) for recognises in _EXPORTS)


def recognise(head: str) -> bool:
    roots = r"<(?:\w+:)?(?:gpx|kml|TrainingCenterDatabase)[\s>]|xmlschemas/ForerunnerLogbook"
    return head.lstrip().startswith("<") and bool(re.search(roots, head))


def refuse_as_table(data: bytes, name: str) -> NoReturn:
    raise InputError(
        f"{name} is a track, which helps to place photos but holds none. Give it beside them, as a "
        "file with its format's ending: wherefrom locate PHOTOS track.gpx"
    )


def read_tracks(paths: Iterable[Path]) -> tuple[pl.DataFrame | None, list[str]]:
    """The timed points of all the files, and what could not be used."""
    files = list(dict.fromkeys(paths))
    namesakes = Counter(path.name for path in files)
    tracks: list[pl.DataFrame] = []
    problems = []
    for path in files:
        points, fault = _read(path)
        name = path.name if namesakes[path.name] == 1 else f"{path.parent.name}/{path.name}"
        tracks += _frames(points, printable_path(name))
        problems += [printable_path(fault)] if fault else []
    return joined_tracks(tracks), problems


def joined_tracks(tracks: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """Each point of a track once, in order of time. None when there are no points.

    Different tracks of one name are numbered, since they may be two people's.
    """
    named: dict[str, pl.DataFrame] = {}
    for points in tracks:
        if points is None:
            continue
        if "track" not in points.columns:
            points = points.with_columns(track=pl.lit("track"))
        for (name,), own in points.select(_SCHEMA.names()).cast(_SCHEMA).group_by("track"):
            own = own.drop("track").sort(pl.all())
            own = own.filter(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
            free, number = str(name), 1
            while free in named and not named[free].equals(own):
                number += 1
                free = f"{name} ({number})"
            named[free] = own
    parts = [named[name].with_columns(track=pl.lit(name)) for name in sorted(named)]
    return pl.concat(parts).sort("taken", maintain_order=True) if parts else None


def _read(path: Path) -> tuple[Points, str | None]:
    points, read = Points(), _reader(path) or track_formats.read_xml
    try:
        read(path, points)
    except OSError as error:
        return points, f"{path} cannot be read: {error.strerror}."
    except InputError as error:
        # A logger whose battery died leaves a file that is sound up to its last line.
        count = sum(map(len, points.fixes.values())) // 3 + len(points.stays)
        return points, f"{error} Track points read before that: {count:,}."
    if not (points.fixes or points.stays):
        lacking = "a good fix" if points.poor and not points.unusable else "a time and a position"
        return points, (
            f"{path} has no track points with {lacking}, so it cannot place photos. Export a recorded track."
        )
    if points.unusable:
        return points, f"{path}: track points left out for lack of a time or a position: {points.unusable:,}."
    return points, None


def _frames(points: Points, name: str) -> Iterator[pl.DataFrame]:
    """One for each device, since an account's tablet stays at home while its phone travels."""
    devices = {device: np.frombuffer(fixes).reshape(-1, 3) for device, fixes in points.fixes.items()}
    if points.stays:
        fixes = devices.get("", np.empty((0, 3)))
        devices[""] = np.concatenate([fixes, _stay_points(points.stays, np.sort(fixes[:, 0]))])
    for device, rows in devices.items():
        taken = pl.Series((rows[:, 0] * 1000).round().astype(np.int64)).cast(pl.Datetime("ms")).cast(MOMENT)
        track = f"{name} (device {device})" if device and len(devices) > 1 else name
        frame = pl.DataFrame({"taken": taken, "latitude": rows[:, 1], "longitude": rows[:, 2]})
        yield frame.with_columns(track=pl.lit(track))


def _stay_points(
    stays: Sequence[tuple[float, float, float, float]], fix_times: NDArray[np.float64]
) -> NDArray[np.float64]:
    """None where the fixes make a line already: they say more than the middle of a park does."""
    parts = []
    for start, end, *position in stays:
        is_long = end - start > 2 * _STAY_EDGE
        spans = [(start, start + _STAY_EDGE), (end - _STAY_EDGE, end)] if is_long else [(start, end)]
        times = np.concatenate([np.append(np.arange(first, last, _STEP), last) for first, last in spans])
        parts.append(np.column_stack([times, np.broadcast_to(position, (len(times), 2))]))
    rows = np.concatenate(parts)
    edges = np.concatenate([[-np.inf], fix_times, [np.inf]])
    after = np.searchsorted(edges, rows[:, 0])
    return np.asarray(rows[edges[after] - edges[after - 1] > _STEP])
