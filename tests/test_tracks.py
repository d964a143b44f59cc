import gzip
import io
import json
import struct
import zipfile
from datetime import datetime, timedelta
from functools import reduce
from operator import xor

import polars as pl
import pytest
from fitdecode.utils import compute_crc

import wherefrom
from wherefrom.errors import InputError
from wherefrom.formats.tracks import read_tracks
from wherefrom.pipeline import locate
from wherefrom.pipeline.inputs import Reader
from wherefrom.request import Request

POINTS = [(f"2019-05-18T12:{minute:02}:00Z", 38.71 + minute / 10_000, -9.14) for minute in range(20)]
PHOTOS = pl.DataFrame({"owner": ["ana"], "taken": ["2019-05-18T13:10:20+01:00"]})


def gpx(points):
    body = "".join(f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time, lat, lon in points)
    waypoint = '<wpt lat="5" lon="5"><time>2019-05-18T12:10:10Z</time></wpt>'
    return (
        f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{waypoint}<trk><trkseg>{body}</trkseg></trk></gpx>'
    )


@pytest.fixture
def track(tmp_path):
    (tmp_path / "tracks").mkdir()
    path = tmp_path / "tracks" / "walk.GPX"
    path.write_text(gpx(POINTS))
    return path


def test_times_become_utc_and_bad_points_are_counted(tmp_path):
    points = [
        ("2019-05-18T14:00:00+02:00", 1, 2),
        ("", 1, 2),
        ("1970-01-01T00:00:00Z", 1, 2),
        (POINTS[0][0], 0, 0),
    ]
    path = tmp_path / "a.gpx.gz"
    path.write_bytes(gzip.compress(gpx(points).encode()))
    tracks, [problem] = read_tracks([path])
    assert tracks.rows() == [(datetime(2019, 5, 18, 12), 1.0, 2.0, "a.gpx.gz")]
    assert problem.endswith(": 3.")


@pytest.mark.parametrize(
    ("content", "points", "message"),
    [
        (gpx([("", 1, 2)]), 0, "no track points with a time"),
        (gpx(POINTS)[:-40], 19, "not well-formed"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', 0, "declares XML entities"),
    ],
)
def test_a_faulty_track_is_named_and_gives_what_it_can(track, content, points, message):
    track.write_text(content)
    tracks, [problem] = read_tracks([track])
    assert (0 if tracks is None else tracks.height) == points
    assert "walk.GPX" in problem
    assert message in problem


def test_a_track_alone_is_refused(track):
    for source in (track, track.parent):
        with pytest.raises(InputError, match="is a track"):
            Reader().read(source)


def test_tracks_are_found_in_a_library(track):
    (track.parent.parent / "a.jpg").touch()
    rows = Reader().read(track.parent.parent)
    assert (rows.frame.height, rows.tracks.height) == (1, 20)
    assert Reader().read(PHOTOS).tracks is None


def test_a_track_places_a_photo_and_adds_no_rows(track):
    for source in (track, track.parent):
        placed = wherefrom.locate([source, PHOTOS])
        assert placed["estimated_latitude"].to_list() == [pytest.approx(38.711, abs=0.001)]


def test_a_track_reaches_rows_that_are_spilled(track, tmp_path, monkeypatch):
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: 0)
    wherefrom.Model().locate_file([PHOTOS, track], tmp_path / "out.csv", scratch=tmp_path)
    assert pl.read_csv(tmp_path / "out.csv")["estimated_latitude"][0] == pytest.approx(38.711, abs=0.001)


NOON, ISO = datetime(2019, 5, 18, 12), "2019-05-18T12:00:00Z"
E7 = {"latitudeE7": -335000000, "longitudeE7": -707500000}
SPAN = {"startTime": "2019-05-18T08:00:00.000-04:00", "endTime": ISO}
KML_POINT = "<Point><coordinates>-70.75,-33.5,0</coordinates></Point>"
KML_TRACK = f"<k:Track><when>{ISO}</when><when>{ISO}</when><k:coord>-70.75 -33.5 9</k:coord></k:Track>"
RMC = "GNRMC,120000.00,A,3330.000,S,07045.000,W,0.0,,180519,,,A,V"


def kml(*placemarks):
    return "<kml>" + "".join(f"<Placemark>{each}</Placemark>" for each in placemarks) + "</kml>"


def kmz(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("doc.kml", text)
        archive.writestr("__MACOSX/._doc.kml", "\0")
    return buffer.getvalue()


def nmea(*bodies):
    return "".join(f"${body}*{reduce(xor, body.encode()):02x}\r\n" for body in bodies)


def fit(*positions):
    body = struct.pack("<BBBHB9B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    for position in positions:
        halves = [round(each / 180 * 2**31) for each in position] if position else [2**31 - 1] * 2
        body += struct.pack("<BIii", 0, int((NOON - datetime(1989, 12, 31)).total_seconds()), *halves)
    data = struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body
    return data + struct.pack("<H", compute_crc(data))


def saved(path, content):
    content = content if isinstance(content, str | bytes) else json.dumps(content, ensure_ascii=False)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


ONE_POINT = {
    "Records.json": {
        "locations": [
            E7 | {"timestamp": ISO},
            E7 | {"timestamp": "2019-05-18T13:00:00Z", "accuracy": 1800},
        ]
    },
    "Standortverlauf.json": {
        "locations": [{k: v + 2**32 for k, v in E7.items()} | {"timestampMs": "1558180800000"}]
    },
    "2019_MAY.json": {
        "timelineObjects": [
            {"placeVisit": {"location": E7, "duration": {"startTimestamp": ISO, "endTimestamp": ISO}}}
        ]
    },
    "Zeitachse.json": {
        "semanticSegments": [
            SPAN | {"visit": {"topCandidate": {"placeLocation": {"latLng": "-33.5°, -70.75°"}}}}
        ]
    },
    "signals.json": "\ufeff"
    + json.dumps(
        {"semanticSegments": [], "rawSignals": [{"position": {"LatLng": "-33.5, -70.75", "timestamp": ISO}}]}
    ),
    "location-history.json": [
        {
            "startTime": "2019-05-18T11:00:00Z",
            "endTime": ISO,
            "timelinePath": [{"point": "geo:-33.5,-70.75", "durationMinutesOffsetFromStartTime": "60"}],
        }
    ],
    "stamp.kml": kml(f"<TimeStamp><when>{ISO}</when></TimeStamp>{KML_POINT}", KML_POINT),
    "span.kml": kml(f"{KML_POINT}<TimeSpan><begin>{ISO}</begin><end>{ISO}</end></TimeSpan>"),
    "walk.KMZ": kmz(kml(KML_TRACK)),
    "run.tcx": f"<TrainingCenterDatabase><Track><Trackpoint><Time>{ISO}</Time></Trackpoint><Trackpoint>"
    f"<Time>{ISO}</Time><Position><LatitudeDegrees>-33.5</LatitudeDegrees>"
    "<LongitudeDegrees>-70.75</LongitudeDegrees></Position></Trackpoint></Track></TrainingCenterDatabase>",
    "ride.fit.gz": gzip.compress(fit(None, (-33.5, -70.75))),
    "19051800.LOG": "@Sonygps/ver3.0\n" + nmea(RMC, RMC.replace("120000.00,A", "120001.00,V")),
    "dilute.txt": nmea(
        RMC, RMC.replace("120000", "120005"), "GPGGA,120005,3330.000,S,07045.000,W,1,03,50.0,5,M,4,M,,"
    ),
    "zda.nmea": nmea(
        "GPGGA,120000,3330.000,S,07045.000,W,1,08,0.9,5,M,4,M,,", "GPZDA,120000,18,05,2019,00,00"
    ),
    "magellan.log": nmea("PMGNTRK,3330.000,S,07045.000,W,00095,M,120000.00,A,,180519"),
    "lost.gpx": gpx([(ISO, -33.5, -70.75), (ISO, 1, 1)]).replace('lon="1">', 'lon="1"><fix>none</fix>'),
}


@pytest.mark.parametrize("name", ONE_POINT)
def test_each_format_is_read_in_a_library_and_beside_it(tmp_path, caplog, name):
    path = saved(tmp_path / name, ONE_POINT[name])
    saved(tmp_path / "Settings.json", {"deviceSettings": []})
    found = [Reader().read([PHOTOS, source]).tracks for source in (path, tmp_path)]
    assert not caplog.messages
    with pytest.raises(InputError, match="is a track"):
        Reader().read(path)
    (tmp_path / "a.jpg").touch()
    for tracks in (*found, Reader().read(tmp_path).tracks):
        assert tracks.rows() == [(NOON, pytest.approx(-33.5), pytest.approx(-70.75), name)]


@pytest.mark.parametrize("name", ["Records.json", "walk.KMZ", "stamp.kml", "ride.fit"])
def test_a_track_cut_short_is_named(tmp_path, name):
    path = saved(tmp_path / name, ONE_POINT.get(name) or fit((1, 2), (3, 4)))
    tracks, [problem] = read_tracks([saved(path, path.read_bytes()[:-9])])
    assert name in problem
    assert problem.endswith(f"before that: {0 if tracks is None else 1}.")
    assert (tracks is None) == (name == "walk.KMZ")


def test_other_files_with_those_endings_are_no_tracks(tmp_path):
    for name in ("a.jpg", "m31.fit", "notes.txt", "import.log", "album.json"):
        saved(tmp_path / name, '{"locations": ["Porto"]}')
    assert Reader().read(tmp_path).tracks is None


def test_nmea_passes_midnight_without_a_new_date(tmp_path):
    text = nmea(RMC.replace("120000", "235959"), "GPGLL,3330.000,S,07045.000,W,000001,A,A")
    assert read_tracks([saved(tmp_path / "a.nmea", text)])[0]["taken"][-1] == datetime(2019, 5, 19, 0, 0, 1)


@pytest.mark.parametrize(
    ("end", "count", "gaps"), [("2019-05-18T12:25Z", 4, 0), ("2099-01-01T00:00Z", 2018, 1)]
)
def test_a_stay_becomes_points_ten_minutes_apart(tmp_path, end, count, gaps):
    text = kml(f"<TimeSpan><begin>{ISO}</begin><end>{end}</end></TimeSpan>{KML_POINT}")
    taken = read_tracks([saved(tmp_path / "a.kml", text)])[0]["taken"]
    assert (len(taken), (taken.diff() > timedelta(minutes=10)).sum()) == (count, gaps)


def test_devices_and_files_of_one_name_stay_apart(tmp_path):
    records = {"locations": [E7 | {"timestamp": ISO, "deviceTag": tag} for tag in (1, 2)]}
    sources = [saved(tmp_path / "Records.json", records)]
    for number, person in enumerate(("ana", "ben"), 1):
        (folder := tmp_path / person).mkdir()
        (folder / "a.jpg").touch()
        saved(folder / "day.gpx", gpx([(ISO, number, 2)]))
        sources.append(folder)
    devices = {"Records.json (device 1)", "Records.json (device 2)"}
    assert set(Reader().read(tmp_path).tracks["track"]) == devices | {"ana/day.gpx", "ben/day.gpx"}
    assert set(Reader().read(sources).tracks["track"]) == devices | {"day.gpx", "day.gpx (2)"}


@pytest.mark.parametrize(
    ("taken", "offsets", "cause"),
    [
        ("2019-05-18T13:10:00+01:00", None, None),
        ("2019-05-18T13:10:00", None, None),
        ("2019-05-18T15:10:00", None, "--clock-offset"),
        ("2019-05-18T15:10:00", {"eos": "-2"}, None),
        ("2020-01-02T15:10:00", None, "recorded 2019-05-18, but the photos are of other dates (2020-01-02)"),
        ("", None, "the photos have no times"),
    ],
)
def test_a_track_that_matches_no_photo_is_named(track, caplog, taken, offsets, cause):
    rows = Reader().read([pl.DataFrame({"title": "x", "taken": taken, "camera": "Canon EOS"}), track])
    locate.with_tracks(Request(clock_offsets=offsets), [rows.tracks], rows.times())
    assert [cause in said and "walk.GPX" in said for said in caplog.messages] == [True] * bool(cause)


def test_many_unmatched_tracks_make_one_warning_when_spilled(track, tmp_path, monkeypatch, caplog):
    for day in range(1, 31):
        saved(track.parent / f"{day}.gpx", gpx([(f"2019-05-{day:02}T09:00:00Z", 1, 2)]))
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: 0)
    wherefrom.Model().locate_file([PHOTOS, track.parent], tmp_path / "out.csv", scratch=tmp_path)
    [said] = caplog.messages
    assert "and 27 more" in said
    assert "--clock-offset" not in said


@pytest.mark.parametrize(("other", "year"), [("2019-01-01", 2019), ("1999-11-01", 1999)])
def test_the_week_rollover_is_corrected_unless_photos_are_that_old(track, other, year):
    saved(track, gpx([((NOON - timedelta(weeks=1024)).isoformat(), 38.7, -9.1)]))
    photos = pl.DataFrame({"title": "x", "taken": [ISO, f"{other}T12:00:00Z"]})
    assert Reader().read([photos, track]).tracks["taken"][0].year == year
