import gzip
from datetime import datetime

import polars as pl
import pytest

import wherefrom
from wherefrom.errors import InputError
from wherefrom.formats.gpx import read_tracks
from wherefrom.pipeline import locate
from wherefrom.pipeline.inputs import Reader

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
    assert tracks.rows() == [(datetime(2019, 5, 18, 12), 1.0, 2.0)]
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
        with pytest.raises(InputError, match="is a GPX track"):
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
