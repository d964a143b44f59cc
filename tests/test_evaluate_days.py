import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from PIL import Image

import wherefrom
from wherefrom.errors import InputError
from wherefrom.evaluation.evaluate import summary
from wherefrom.evaluation.truth import HiddenBursts, HiddenDays, Truth, nearest_in_time
from wherefrom.items import to_items


class Recorder:
    """Answers with the number of the round, and keeps what it was shown."""

    def __init__(self):
        self.shown = []

    def place(self, items, *, always, tracks, carriers):
        self.shown.append((items, tracks))
        answer = [float(len(self.shown))] * items.height
        return pl.DataFrame(dict.fromkeys(("estimated_latitude", "estimated_longitude", "radius_km"), answer))


def test_a_day_is_hidden_whole_with_its_track_and_its_looked_up_city():
    # Each day in Boston has a morning photo, an evening one, and a video whose time in UTC is tomorrow's.
    times = [
        time
        for day in range(1, 8)
        for time in (f"2019-05-0{day} 09:00:00", f"2019-05-0{day} 20:32:00", f"2019-05-0{day + 1}T00:32:00Z")
    ]
    constants = {
        "latitude": 42.36,
        "longitude": -71.06,
        "city": "Boston",
        "folder": "a/b",
        "path": "/a/b.jpg",
    }
    items = to_items(pl.DataFrame({"taken": times, **constants})).frame
    tracks = items.filter(pl.col("utc_offset") == 0).select(
        "taken", "latitude", "longitude", track=pl.lit("a")
    )
    days, model = HiddenDays(Truth.of(items), seed=0), Recorder()
    rounds = days.estimates(model, tracks, always=False)["radius_km"].to_numpy().reshape(7, 3)
    assert (days.groups, days.rounds) == (7, 5)
    assert (rounds == rounds[:, :1]).all()
    for number, (shown, other_tracks) in enumerate(model.shown, 1):
        is_hidden = (rounds == number).ravel().tolist()
        assert shown["latitude"].is_null().to_list() == shown["city"].is_null().to_list() == is_hidden
        assert other_tracks.equals(tracks.filter(rounds[:, 0] != number))


@pytest.fixture
def library(tmp_path):
    for day in range(1, 7):
        photo = tmp_path / f"IMG_{day}.jpg"
        Image.new("RGB", (8, 8)).save(photo)
        described = {
            "description": "zorblat",
            "photoTakenTime": {"timestamp": datetime(2019, 5, day, 12, tzinfo=UTC).timestamp()},
            "geoData": {"latitude": 38.71, "longitude": -9.14},
        }
        photo.with_suffix(".jpg.json").write_text(json.dumps(described))
    return tmp_path


def test_a_folder_learns_from_its_other_days(library):
    scores = wherefrom.evaluate(library, always=True)
    assert (scores.rows, scores.to_dict()["days"], scores.within_km[10]) == (6, 6, 1.0)
    assert "(6 days in 5 rounds)" in " ".join(summary(scores).split())
    assert wherefrom.evaluate(library, hide="all").within_km[10] == 0


def test_a_table_hides_all_unless_asked(library):
    table = wherefrom.locate(library)
    assert "days" not in wherefrom.evaluate(table).to_dict()
    assert wherefrom.evaluate(table, hide="days", always=True).within_km[10] == 1.0
    with pytest.raises(InputError, match="'days', 'half' or 'all'"):
        wherefrom.evaluate(table, hide="weeks")


def boston(**columns):
    return to_items(pl.DataFrame({"latitude": 42.36, "longitude": -71.06, **columns})).frame


@pytest.mark.parametrize("seed", range(4))
def test_a_burst_is_hidden_whole_whatever_its_clocks(seed):
    files = [
        ("a.jpg", "2019-05-01 09:00:00", "Pixel 7"),
        ("a.dng", None, "Pixel 7"),
        ("b.mp4", "2019-05-01T13:01:00Z", None),
        ("c.jpg", "2019-05-01 03:02:30", "Canon EOS R6"),
        ("d.heic", "2019-05-01 09:05:00", "Pixel 7"),
        ("d.mov", "2019-05-01 13:05:00", None),
    ]
    items = boston(**dict(zip(("path", "taken", "camera"), zip(*files, strict=True), strict=True)))
    bursts, model = HiddenBursts(Truth.of(items), seed, {"canon": "+6"}), Recorder()
    rounds = bursts.estimates(model, always=False)["radius_km"].to_list()
    assert rounds in ([1, 1, 1, 1, 2, 2], [2, 2, 2, 2, 1, 1])
    assert [tracks for _, tracks in model.shown] == [None, None]


def test_a_track_of_the_suns_yesterday_does_not_give_a_photo_away():
    items = boston(taken=["2019-05-02 04:10:00", "2019-05-09 12:00:00"])
    tracks = boston(taken=["2019-05-02 08:10:00"]).select("taken", "latitude", "longitude", track=pl.lit("a"))
    model = Recorder()
    HiddenDays(Truth.of(items), seed=0).estimates(model, tracks, always=False)
    assert all((points is None) == (shown["latitude"][0] is None) for shown, points in model.shown)


def test_the_rule_copies_its_owners_nearest_and_writes_within_an_hour():
    minutes = [400, 0, 60, 61, 1, None]
    rows = pl.DataFrame(
        {
            "owner": [None, None, None, None, "ann", None],
            "taken": [
                None if each is None else datetime(2020, 1, 1) + timedelta(minutes=each) for each in minutes
            ],
            "latitude": [2.0, 1.0, None, None, None, None],
        }
    ).with_columns(longitude="latitude")
    found = nearest_in_time(rows)["estimated_latitude", "radius_km"].rows()[2:]
    assert found == [(1, 25), (1, None), (None, None), (None, None)]


def test_written_is_a_tight_radius_and_wrong_is_far_off():
    scores = wherefrom.score([25, 60, 101, 1, 500], [25, 5, 5, 26, 600])
    assert (scores.written_right, scores.written_wrong) == (0.2, 0.2)


def test_bursts_and_days_stand_beside_the_rule():
    times = [f"2019-05-0{day} 09:{minute}:00" for day in (1, 2) for minute in range(10, 60, 5)]
    table = boston(taken=times, owner="ann", camera="Pixel 7").select(
        "owner", "camera", "taken", "latitude", "longitude"
    )
    scores = wherefrom.evaluate(table, hide="days")
    figures, frame = json.loads(json.dumps(scores.to_dict(), allow_nan=False)), scores.to_frame()
    assert (figures["days"], figures["bursts"]["bursts"], figures["bursts"]["rounds"]) == (2, 20, 2)
    assert figures["bursts"]["nearest_in_time"]["within_km"]["1"] == scores.bursts.written_right == 1
    assert frame["nearest_in_time_written_right", "bursts_nearest_in_time_written_right"].rows() == [(0, 1)]
    assert "Days nearest in time 100.0% 100.0% 100.0% 0.0% 0.0%" in " ".join(summary(scores).split())
    with pytest.raises(InputError, match="'nikon'"):
        wherefrom.evaluate(table, hide="days", clock_offsets={"nikon": "+1"})
