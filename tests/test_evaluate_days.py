import json
from datetime import UTC, datetime

import polars as pl
import pytest
from PIL import Image

import wherefrom
from wherefrom.errors import InputError
from wherefrom.evaluation.evaluate import summary
from wherefrom.evaluation.truth import HiddenDays, Truth
from wherefrom.items import to_items


class Recorder:
    """Answers with the number of the round, and keeps what it was shown."""

    def __init__(self):
        self.shown = []

    def place(self, items, *, always, tracks):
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
    tracks = items.filter(pl.col("utc_offset") == 0).select("taken", "latitude", "longitude")
    days, model = HiddenDays(Truth.of(items), seed=0), Recorder()
    rounds = days.estimates(model, tracks, always=False)["radius_km"].to_numpy().reshape(7, 3)
    assert (days.days, days.rounds) == (7, 5)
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
    with pytest.raises(InputError, match="'days' or 'all'"):
        wherefrom.evaluate(table, hide="weeks")
