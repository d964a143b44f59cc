"""The formats of tracks, each read into fixes and stays: GPX, KML, TCX, FIT, NMEA and Google's JSON."""

import io
import re
import zipfile
import zlib
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from itertools import chain
from pathlib import Path
from typing import Any

from wherefrom.errors import InputError
from wherefrom.formats.streams import counted, decompressed_chunks, parse_events, whole_lines
from wherefrom.progress import progress

_GPS_BEGAN = datetime(1980, 1, 7, tzinfo=UTC).timestamp()  # earlier times come from a clock never set
_LAST_TIME = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_POOR_METRES, _POOR_DILUTION = 200, 20
_BAD_VALUE = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
_CHUNK_BYTES, _LARGEST_KML = 65_536, 1_000_000_000
_QUICK_BYTES = 30_000_000  # read too soon for a bar
_DAY = 86_400

Position = tuple[Any, Any]  # latitude and longitude, as numbers or texts


class Points:
    """What one file says, packed, with times in seconds since 1970."""

    def __init__(self) -> None:
        self.fixes: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        """Time, latitude and longitude, by device."""
        self.stays: list[tuple[float, float, float, float]] = []
        """Start, end, latitude and longitude."""
        self.unusable = 0
        self.poor = 0

    def fix(self, when: Any, position: Position, *, is_poor: bool = False, device: str = "") -> None:
        if is_poor:
            self.poor += 1
            return
        try:
            point = (_seconds(when), *_degrees(position))
        except _BAD_VALUE:
            self.unusable += 1
        else:
            self.fixes[device].extend(point)

    def stay(self, start: Any, end: Any, position: Position) -> None:
        try:
            first, last = sorted((_seconds(start), _seconds(end)))
            self.stays.append((first, last, *_degrees(position)))
        except _BAD_VALUE:
            self.unusable += 1


def _seconds(when: str | datetime | float) -> float:
    if isinstance(when, str):
        if ":" not in when and "T" not in when:
            raise ValueError("a day is no moment")
        when = datetime.fromisoformat(when.strip())
    if isinstance(when, datetime):
        when = (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
    if not _GPS_BEGAN <= when < _LAST_TIME:
        raise ValueError("the clock was not set")
    return when


def _number(value: Any) -> float:
    return float(value.replace(",", ".") if isinstance(value, str) else value)


def _degrees(position: Position) -> tuple[float, float]:
    latitude, longitude = map(_number, position)
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)):
        raise ValueError("no position")
    return latitude, longitude


def _exceeds(value: Any, limit: float) -> bool:
    try:
        return value is not None and _number(value) > limit
    except _BAD_VALUE:
        return False


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return next(decompressed_chunks(file, str(path), _CHUNK_BYTES), b"")


def _chunks(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    bar = progress("Reading a track", size, in_bytes=True, shown=size > _QUICK_BYTES)
    with path.open("rb") as file, bar as advance:
        yield from decompressed_chunks(counted(file, advance), str(path), _CHUNK_BYTES)


def read_xml(path: Path, points: Points) -> None:
    _Xml(points).parse(b"".join(_chunks(path)), str(path))


def read_kmz(path: Path, points: Points) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(b"".join(_chunks(path)))) as archive:
            members = [
                each
                for each in archive.infolist()
                if each.filename.lower().endswith(".kml") and not Path(each.filename).name.startswith(".")
            ]
            if sum(each.file_size for each in members) > _LARGEST_KML:
                raise InputError(f"{path} unpacks to over a gigabyte. Unpack it, and give the KML file.")
            for member in members:
                _Xml(points).parse(archive.read(member), str(path))
    except (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}.") from error


class _Xml:
    """GPX's waypoints and routes are passed over: their times say when they were planned."""

    _RECORDS = ("trkpt", "trackpoint", "placemark")

    def __init__(self, points: Points) -> None:
        self._points = points
        self._open = ["", ""]
        self._text: list[str] = []
        self._values: dict[str, str] = {}
        self._times: list[str] = []
        self._positions: list[Position] = []

    def parse(self, data: bytes, name: str) -> None:
        try:
            parse_events(data, name, start=self._start, text=self._text.append, end=self._end)
        finally:
            self._end_track()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        self._text.clear()
        if tag in self._RECORDS:
            self._values = attributes

    def _end(self, tag: str) -> None:
        self._open.pop()
        parent, values, text = self._open[-1], self._values, "".join(self._text).strip()
        self._text.clear()
        if tag == "trkpt":
            is_poor = values.get("fix") == "none" or _exceeds(values.get("hdop"), _POOR_DILUTION)
            self._points.fix(values.get("time"), (values.get("lat"), values.get("lon")), is_poor=is_poor)
        elif tag == "trackpoint":
            position = values.get("latitude"), values.get("longitude")
            self._points.fix(values.get("time"), position, is_poor=position == (None, None))
        elif tag == "placemark":
            self._end_placemark()
        elif tag == "track":
            self._end_track()
        elif parent == "track" and tag == "when":
            self._times.append(text)
        elif parent == "track" and tag == "coord":
            self._positions.append(_kml_position(text))
        elif parent in ("timestamp", "timespan"):
            if self._open[-2] == "placemark":  # a view has times too
                values[tag] = text
        elif tag == "coordinates":
            values[parent] = text
        elif parent in ("trkpt", "trackpoint", "position"):
            values[tag.removesuffix("degrees")] = text

    def _end_track(self) -> None:
        for when, position in zip(self._times, self._positions, strict=False):
            self._points.fix(when, position)
        self._times, self._positions = [], []

    def _end_placemark(self) -> None:
        values, points = self._values, self._points
        if "point" in values and "when" in values:
            points.fix(values["when"], _kml_position(values["point"]))
        elif "point" in values and "begin" in values:
            points.stay(values["begin"], values.get("end", values["begin"]), _kml_position(values["point"]))
        elif (line := re.sub(r"\s*,\s*", ",", values.get("linestring", "")).split()) and "end" in values:
            points.fix(values.get("begin"), _kml_position(line[0]))
            points.fix(values["end"], _kml_position(line[-1]))


def _kml_position(text: str) -> Position:
    longitude, latitude, *_ = *text.replace(",", " ").split(), None, None
    return latitude, longitude


def read_fit(path: Path, points: Points) -> None:
    import fitdecode

    stream = io.BytesIO(b"".join(_chunks(path)))
    try:
        for frame in fitdecode.FitReader(
            stream, check_crc=fitdecode.CrcCheck.RAISE, error_handling=fitdecode.ErrorHandling.IGNORE
        ):
            if frame.frame_type != fitdecode.FIT_FRAME_DATA or frame.name != "record":
                continue
            when, north, east, accuracy = (
                frame.get_value(name, fallback=None)
                for name in ("timestamp", "position_lat", "position_long", "gps_accuracy")
            )
            if north is None or east is None or _exceeds(accuracy, _POOR_METRES):
                points.poor += 1
            else:
                points.fix(when, (north * 180 / 2**31, east * 180 / 2**31))
    except (fitdecode.FitError, AssertionError, *_BAD_VALUE) as error:
        raise InputError(f"{path} is damaged or cut short: {error}.") from error


NMEA_SENTENCE = re.compile(rb"\$(?:[A-Z]{2}(?:RMC|GGA|GLL|ZDA)|PMGNTRK),[ -#%-~]*?\*[0-9A-Fa-f]{2}")


def read_nmea(path: Path, points: Points) -> None:
    """The sentences of one moment make one fix, since only some of them give its date or its quality."""
    midnight: float | None = None
    clock_before = -1.0
    position: Position | None = None
    is_poor = False

    def add() -> None:
        if position or is_poor:
            when = None if midnight is None else midnight + clock_before
            points.fix(when, position or (None, None), is_poor=is_poor)

    try:
        for day, clock, found, is_void in _nmea_sentences(path, points):
            if clock != clock_before:
                add()
                if midnight is not None and clock < clock_before - _DAY / 2:
                    midnight += _DAY
                clock_before, position, is_poor = clock, None, False
            if isinstance(day, date):
                midnight = datetime.combine(day, time(), UTC).timestamp()
            position, is_poor = position or found, is_poor or is_void
    finally:
        add()


def _nmea_sentences(path: Path, points: Points) -> Iterator[tuple[Any, float, Position | None, bool]]:
    """The date if it is given, the second of the day, the position, and whether it is poor."""
    import pynmeagps as nmea

    errors = (nmea.NMEAMessageError, nmea.NMEAParseError, nmea.NMEATypeError, *_BAD_VALUE)
    blocks = whole_lines(_chunks(path), str(path))
    for sentence in chain.from_iterable(NMEA_SENTENCE.findall(block.data) for block in blocks):
        try:
            if sentence.startswith(b"$PMGNTRK"):  # Magellan's has the fields of RMC, in another order
                _, *place, _, _, clock, status, _, day = sentence[:-3].decode().split(",")
                body = ",".join(["GPRMC", clock, status, *place, "", "", day, "", ""])
                fields = vars(nmea.NMEAReader.parse(f"${body}*00", validate=nmea.VALNONE))
            else:
                fields = vars(nmea.NMEAReader.parse(sentence[:-2] + sentence[-2:].upper()))
            at = fields["time"]
            if not at:
                points.poor += 1
                continue
            seconds = at.hour * 3600 + at.minute * 60 + at.second + at.microsecond / 1e6
            is_dated = fields.get("year")
            day = date(fields["year"], fields["month"], fields["day"]) if is_dated else fields.get("date")
        except errors:
            points.unusable += 1
            continue
        is_void = fields.get("status") == "V" or fields.get("quality") == 0
        position = (fields["lat"], fields.get("lon")) if "lat" in fields else None
        yield day, seconds, position, is_void or _exceeds(fields.get("HDOP"), _POOR_DILUTION)


def _google_position(place: Any) -> Position:
    """From `geo:1.5,2.5`, `1.5°, 2.5°`, or an object that holds such a text or ten-millionths of a degree."""
    if isinstance(place, str):
        latitude, longitude = re.findall(r"-?\d+(?:\.\d+)?(?:[eE]-?\d+)?", place)[:2]
        return latitude, longitude
    if text := place.get("latLng") or place.get("LatLng"):
        return _google_position(text)
    north, east = place.get("latitudeE7", place.get("latE7")), place.get("longitudeE7", place.get("lngE7"))
    # Some exports hold negative numbers as unsigned ones.
    return (north - 2**32 * (north >= 2**31)) / 1e7, (east - 2**32 * (east >= 2**31)) / 1e7


def _google_time(record: Any, key: str) -> Any:
    return record.get(key) or int(record[key + "Ms"]) / 1000


def _google_fix(record: Any, points: Points) -> None:
    is_poor = _exceeds(record.get("accuracy", record.get("accuracyMeters")), _POOR_METRES)
    when, device = _google_time(record, "timestamp"), str(record.get("deviceTag", ""))
    points.fix(when, _google_position(record), is_poor=is_poor, device=device)


def _google_segment(segment: Any, points: Points) -> None:
    start, end = segment["startTime"], segment["endTime"]
    if visit := segment.get("visit"):
        points.stay(start, end, _google_position(visit["topCandidate"]["placeLocation"]))
    if activity := segment.get("activity"):
        points.fix(start, _google_position(activity["start"]))
        points.fix(end, _google_position(activity["end"]))
    for step in segment.get("timelinePath", ()):
        when = step.get("time") or _seconds(start) + 60 * float(step["durationMinutesOffsetFromStartTime"])
        points.fix(when, _google_position(step["point"]))


def _google_object(record: Any, points: Points) -> None:
    """Of the Semantic Location History."""
    event = record.get("placeVisit") or record["activitySegment"]
    for step in event.get("simplifiedRawPath", {}).get("points", ()):
        _google_fix(step, points)
    start, end = (_google_time(event["duration"], key) for key in ("startTimestamp", "endTimestamp"))
    if "placeVisit" in record:
        points.stay(start, end, _google_position(event["location"]))
    else:
        points.fix(start, _google_position(event["startLocation"]))
        points.fix(end, _google_position(event["endLocation"]))


# How each of Google's layouts opens, and where it keeps which records.
_GOOGLE_LAYOUTS: dict[bytes, dict[str, Callable[[Any, Points], None]]] = {
    rb'\{\s*"locations"\s*:\s*\[.*"(?:latitudeE7|timestampMs)"': {"locations.item": _google_fix},
    rb'\{\s*"timelineObjects"\s*:': {"timelineObjects.item": _google_object},
    rb'\{\s*"(?:semanticSegments|rawSignals|userLocationProfile)"\s*:': {
        "semanticSegments.item": _google_segment,
        "rawSignals.item.position": _google_fix,
    },
    rb'\[\s*\{(?=.*"startTime").*"(?:topCandidate|timelinePath)"': {"item": _google_segment},
}


def google_layout(head: bytes) -> dict[str, Callable[[Any, Points], None]]:
    head = head.removeprefix(BOM_UTF8).lstrip()
    return next((parts for opening, parts in _GOOGLE_LAYOUTS.items() if re.match(opening, head, re.S)), {})


def read_google(path: Path, points: Points) -> None:
    """A record at a time, since these files reach a gigabyte."""
    import ijson

    for prefix, add in google_layout(head_of(path)).items():
        records = ijson.sendable_list()
        parser, chunks = ijson.items_coro(records, prefix, use_float=True), _chunks(path)
        try:
            for chunk in chain([next(chunks).removeprefix(BOM_UTF8)], chunks):
                parser.send(chunk)
                for record in records:
                    try:
                        add(record, points)
                    except _BAD_VALUE:
                        points.unusable += 1
                records.clear()
            parser.close()
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is damaged or cut short.") from error
        finally:
            with suppress(ijson.JSONError):
                parser.close()
