"""The options that name a home or a device."""

from datetime import datetime

import polars as pl
import pytest

import wherefrom
from wherefrom.core.sphere import great_circle_km
from wherefrom.fusion.method import Fusion

ROWS = pl.DataFrame(
    {
        "owner": "me",
        "title": "tea",
        "path": ["a/IMG_1.jpg", "a/C0001.MP4", "a/b.jpg"],
        "camera": ["Pixel 7", None, "Canon EOS 6D"],
        "taken": datetime(2021, 6, 1, 10, 7),
    }
)


@pytest.fixture
def requests(monkeypatch):
    """Those that reach the method."""
    seen, place = [], Fusion.place
    monkeypatch.setattr(Fusion, "place", lambda *given: seen.append(given[-1]) or place(*given))
    return seen


@pytest.mark.parametrize(
    ("home", "position"),
    [
        ("Leeds", (53.8, -1.55)),
        ("Cambridge, UK", (52.2, 0.12)),
        ("Cambridge, MA", (42.37, -71.11)),
        ("München", (48.14, 11.58)),
        ("Nice, France", (43.7, 7.27)),
        ("Reading, UK", (51.45, -0.97)),
        ("split", (43.51, 16.44)),
        ("-33.9, 18.4", (-33.9, 18.4)),
        ([0, 0], (0, 0)),
    ],
)
def test_a_home_reaches_the_method_as_a_position(requests, home, position):
    for source in ROWS, "tea":
        wherefrom.locate(source, home=home)
        assert isinstance(requests[-1].home, tuple)
        assert great_circle_km(*requests[-1].home, *position) < 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"home": "Springfield"}, "could be .*Illinois"),
        ({"home": "Cambridge"}, "could be .*Massachusetts"),
        ({"home": "xyzzy"}, "not a known place"),
        ({"home": "Germany"}, "no more than Germany"),
        ({"home": "Texas"}, "no more than Texas"),
        *(({"home": home}, "must be a place") for home in ("", "91,0", "1,2,3", "53.8N 1.5W", 5, (1, None))),
        ({"carriers": {"nikon": "Ana"}}, "Canon EOS 6D, Pixel 7, video C0001.MP4"),
        ({"carriers": {"pixel": " "}}, "person's name"),
        ({"carriers": ["pixel"]}, "keyed by"),
        ({"clock_offsets": {"": "+1"}}, "keyed by"),
        ({"clock_offsets": {"IMG": "+1"}}, "no device's name"),
        ({"scanners": ["epson"]}, "scanner names 'epson'"),
        ({"scanners": [""]}, "parts of devices"),
    ],
)
def test_a_bad_option_is_explained(options, message):
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.locate(ROWS, **options)


def test_options_reach_clips_and_tracks(requests):
    track = pl.DataFrame(
        {"taken": [datetime(2021, 6, 1)], "latitude": 1.0, "longitude": 2.0, "track": "ben-watch.gpx"}
    )
    offsets = {"video": "+1", ".mp4": "+1", "c00": "+1"}
    items = wherefrom.items.to_items(ROWS).frame
    wherefrom.Model().place(
        items, tracks=track, carriers={"BEN": "Ben"}, clock_offsets=offsets, scanners="eos"
    )
    assert (requests[-1].carriers, requests[-1].scanners) == ({"BEN": "Ben"}, ("eos",))


@pytest.mark.parametrize("verb", ["locate", "evaluate"])
def test_the_commands_pass_them_on(command, requests, tmp_path, verb):
    ROWS.with_columns(latitude=pl.Series([1.0, None, 1.1]), longitude=pl.Series([2.0, None, 2.0])).write_csv(
        tmp_path / "a.csv"
    )
    command(f"{verb} {tmp_path}/a.csv --home=-3,4 --carrier pixel=Ana --scanner eos --clock-offset pixel=+1")
    last = requests[-1]
    assert (last.home, last.carriers, last.scanners) == ((-3, 4), {"pixel": "Ana"}, ("eos",))
    assert last.clock_offsets == {"pixel": "+1"}
