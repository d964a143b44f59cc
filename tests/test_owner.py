"""An owner's other rows as evidence."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wherefrom

NOON = datetime(2019, 6, 1, 12)


def rows(*specs):
    """Each is an owner, tags, minutes after noon, and perhaps a position."""
    return pl.DataFrame(
        [
            (owner, tags, NOON + timedelta(minutes=minutes), *(at or (None, None)))
            for owner, tags, minutes, *at in specs
        ],
        schema={
            "owner": pl.String,
            "tags": pl.String,
            "taken": pl.Datetime,
            "latitude": float,
            "longitude": float,
        },
        orient="row",
    )


TWO_TRIPS = rows(
    ("ann", "lisbon, portugal", 0),
    ("ann", None, 4),
    ("ann", "kyoto, japan", 200_000),
    ("ann", None, 200_010),
    ("bob", None, 5),
    (None, None, 5),
    (None, "lisbon, portugal", 6),
)


@pytest.mark.parametrize("clock", ["taken", "uploaded"])
def test_an_untagged_photo_follows_its_own_batch_and_nobody_elses(clock):
    placed = wherefrom.locate(TWO_TRIPS.rename({"taken": clock}))
    assert placed["estimated_latitude"].round().to_list() == [39, 39, 35, 35, None, None, 39]
    assert placed["estimated_by"].to_list()[:2] == ["gazetteer", "owner"]
    assert f"{clock} 4 minutes earlier" in placed["evidence"][1]


def test_the_order_of_rows_does_not_matter():
    assert_frame_equal(wherefrom.locate(TWO_TRIPS.reverse()), wherefrom.locate(TWO_TRIPS).reverse())


def test_the_radius_grows_with_the_time_since_a_geotagged_photo():
    gaps = [("near", 2), ("later", 600), ("far", 500_000)]
    table = rows(*(spec for owner, gap in gaps for spec in ((owner, None, 0, 46.5, 8.0), (owner, None, gap))))
    near, later, far = wherefrom.locate(table, always=True)["radius_km"][1::2]
    assert near < 10 and near < later < far and far > 300


def test_an_owners_history_in_a_model_counts_and_picks_between_namesakes(geotagged):
    history = rows(*(("ann", "porch", minute, 44.05, -123.02) for minute in range(0, 60, 10)))
    model = wherefrom.train([geotagged, history])
    placed = model.locate(rows(("ann", None, 65), ("ann", "springfield", 3000), ("bob", None, 65)))
    assert placed["estimated_longitude"].round().to_list() == [-123, -123, None]
    assert "geotagged photo" in placed["evidence"][0]


def test_clear_text_outweighs_an_owners_usual_place():
    table = rows(
        *(("ann", None, day * 1440, 44.05, -123.02) for day in range(9)), ("ann", "rome, italy", 90_000)
    )
    assert wherefrom.locate(table)["estimated_latitude"][-1] == pytest.approx(41.9, abs=0.1)
