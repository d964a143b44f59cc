"""Time neighbours, devices, clocks and tracks."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import wherefrom
from wherefrom.core.sphere import great_circle_km
from wherefrom.items import to_items

SYDNEY, BOSTON, HAMBURG, MUNICH = (-33.87, 151.21), (42.36, -71.06), (53.55, 9.99), (48.14, 11.58)
BERLIN, HOTEL, MUSEUM = (52.52, 13.4), (38.71, -9.14), (38.6971, -9.2064)
NOWHERE = (None, None)


def library(*photos):
    """Each is a camera, a time, a position, and perhaps a file name."""
    rows = [("me", camera, str(taken), *at, *(name or [None])) for camera, taken, at, *name in photos]
    texts = dict.fromkeys(["owner", "camera", "taken"], pl.String)
    return pl.DataFrame(
        rows, schema=texts | {"latitude": float, "longitude": float, "path": pl.String}, orient="row"
    )


def last(table, **options):
    return wherefrom.locate(table, **options).row(-1, named=True)


def km_from(row, at):
    return great_circle_km(row["estimated_latitude"], row["estimated_longitude"], *at)


@pytest.mark.parametrize("elsewhere", [SYDNEY, MUNICH, (40.71, -74.0)])
def test_a_photo_follows_its_own_device_when_another_is_elsewhere(elsewhere):
    row = last(
        library(
            ("A", "2020-05-01T10:00Z", elsewhere),
            ("A", "2020-05-01T10:10Z", elsewhere),
            ("B", "2020-05-01T09:00Z", BOSTON),
            ("B", "2020-05-01T10:05Z", NOWHERE),
        )
    )
    assert km_from(row, BOSTON) < 1


def test_it_follows_another_device_that_travels_with_it():
    row = last(
        library(
            ("A", "2020-05-01T08:00Z", HAMBURG),
            ("B", "2020-05-01T08:01Z", HAMBURG),
            ("A", "2020-05-01T16:00Z", MUNICH),
            ("B", "2020-05-01T16:02Z", NOWHERE),
        )
    )
    assert km_from(row, MUNICH) < 1 and row["radius_km"] < 25


def test_halfway_through_a_long_journey_the_radius_is_wide():
    journey = [("A", "2020-05-01 08:00", HAMBURG), ("A", "2020-05-01 16:00", MUNICH)]
    assert 200 <= last(library(*journey, ("A", "2020-05-01 12:00", NOWHERE)), always=True)["radius_km"] < 1500


def test_the_nearest_photo_outweighs_a_crowd_earlier_that_day():
    hotel = [("A", datetime(2020, 5, 1, 7) + timedelta(seconds=30 * shot), HOTEL) for shot in range(200)]
    row = last(library(*hotel, ("A", "2020-05-01 14:00:00", MUSEUM), ("A", "2020-05-01 14:02:00", NOWHERE)))
    assert km_from(row, MUSEUM) < 0.1 and row["radius_km"] < 10
    assert "2 minutes earlier" in row["evidence"]


@pytest.mark.parametrize(
    ("photo", "video"),
    [("2020-07-01 20:32-04:00", "2020-07-02 00:33Z"), ("2020-07-01 20:32", "2020-07-02 00:33Z")],
)
@pytest.mark.parametrize("video_is_given", [False, True])
def test_local_and_utc_times_of_one_moment_meet(photo, video, video_is_given):
    given, asked = (("video", video), ("photo", photo))[:: 1 if video_is_given else -1]
    decoy = "2020-07-01 20:32Z" if video_is_given else photo.replace("01 20", "02 00")
    row = last(library((given[0], decoy, (40.71, -74.0)), (*given, BOSTON), (*asked, NOWHERE)))
    assert km_from(row, BOSTON) < 1 and "1 minute" in row["evidence"]


def road_trip(hours_off, stops=24):
    """A phone with GPS and a camera at the same stops, at irregular times, 60 km apart."""
    minutes = np.cumsum(np.random.default_rng(0).integers(70, 260, stops))
    times = [datetime(2020, 5, 1, 8) + timedelta(minutes=int(minute)) for minute in minutes]
    places = [(45.0, -1 + 0.76 * stop) for stop in range(stops)]
    phone = [("Pixel", time, at) for time, at in zip(times, places, strict=True)]
    return (
        phone,
        [("Canon EOS", time + timedelta(hours=hours_off, minutes=2), NOWHERE) for time in times],
        places,
    )


@pytest.mark.parametrize("hours_off", [0, -6, 9.5])
def test_a_cameras_offset_is_found(hours_off):
    phone, camera, places = road_trip(hours_off)
    placed = wherefrom.locate(library(*phone, *camera)).tail(len(camera))
    assert km_from(placed, np.transpose(places)).max() < 5
    assert placed["radius_km"].median() < 25


def test_an_offset_that_cannot_be_found_widens_the_radius_until_it_is_given():
    phone, camera, places = road_trip(-6)
    table = library(*phone, camera[12])
    assert last(table, always=True)["radius_km"] > 50
    row = last(table, clock_offsets={"canon": "+6"})
    assert km_from(row, places[12]) < 5 and row["radius_km"] < 25


@pytest.mark.parametrize(
    ("offsets", "message"), [({"nikon": "+6"}, "Canon EOS, Pixel"), ({"canon": "soon"}, "such as")]
)
def test_a_bad_offset_is_explained(offsets, message):
    phone, camera, _ = road_trip(0, stops=2)
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.locate(library(*phone, *camera), clock_offsets=offsets)


def test_a_track_in_utc_places_a_camera_on_local_time():
    minutes = np.arange(240)
    times = [datetime(2020, 7, 1, 8) + timedelta(minutes=int(minute)) for minute in minutes]
    tracks = pl.DataFrame({"taken": times, "latitude": 52.52, "longitude": 13.4 + minutes / 1000})
    shots = [("Canon", f"2020-07-01 {hour}:30:00", NOWHERE) for hour in (10, 11, 12, 13)]
    placed = wherefrom.Model().place(to_items(library(*shots).drop("owner")).frame, tracks=tracks)
    assert placed["estimated_longitude"].to_list() == pytest.approx([13.43, 13.49, 13.55, 13.61], abs=0.003)
    assert set(placed["estimated_by"]) == {"track"} and placed["radius_km"].max() < 10


@pytest.mark.parametrize(
    ("name", "is_placed"),
    [("Screenshot_1.png", False), ("a/Bildschirmfoto 2020-05-01.png", False), ("scan_1.png", True)],
)
def test_a_screenshot_gets_no_answer_but_a_scan_does(name, is_placed):
    row = last(library((None, "2020-05-01 10:00", HOTEL), (None, "2020-05-01 10:01", NOWHERE, name)))
    assert (row["estimated_latitude"] is not None) == is_placed
    assert ("screenshot" in row["evidence"]) != is_placed


def test_a_track_does_not_place_a_screenshot():
    items = to_items(library((None, "2020-05-01T10:01Z", NOWHERE, "Screenshot_1.png"))).frame
    track = pl.DataFrame({"taken": [datetime(2020, 5, 1, 10)], "latitude": HOTEL[0], "longitude": HOTEL[1]})
    row = wherefrom.Model().place(items, tracks=track, alternatives=2, details=True).row(0, named=True)
    assert "screenshot" in row.pop("evidence") and row.pop("alternatives") == "[]"
    assert set(row.values()) == {None}


@pytest.mark.parametrize(
    ("taken", "told"), [("2020-05-01 14:00", "on the same day"), ("2020-04-30 20:00", "1 day earlier")]
)
def test_a_bare_date_is_compared_in_days(taken, told):
    assert last(library((None, taken, HOTEL), (None, "2020-05-01", NOWHERE)))["evidence"].endswith(told)


def test_a_neighbour_in_time_is_the_reason_though_its_words_agree():
    table = library((None, "2020-05-01 10:00", HOTEL), (None, "2020-05-01 10:05", NOWHERE))
    row = last(table.with_columns(tags=pl.lit("zorblat")))
    assert row["estimated_by"] == "owner" and row["evidence"].endswith("5 minutes earlier")


def test_a_model_of_the_same_rows_gives_no_reason_twice():
    table = library((None, "2015-05-01 10:00", HOTEL), (None, "2020-05-01 10:05", NOWHERE))
    table = table.drop("owner").with_columns(tags=pl.lit("zorblat"))
    assert wherefrom.train(table).locate(table, always=True)["evidence"][-1].count("zorblat") == 1


def test_a_librarys_own_keyword_is_learned_from_its_geotagged_photos():
    visits = [("grandma's, cake", BERLIN), ("office", MUNICH), ("grandma's", BERLIN), ("hike", HOTEL)] * 2
    rows = [
        ("me", tags, datetime(2015, 1, 1) + timedelta(days=40 * at), *where)
        for at, (tags, where) in enumerate(visits)
    ]
    rows.append(("me", "grandma's, garden", datetime(2019, 6, 1), None, None))
    row = last(pl.DataFrame(rows, schema=["owner", "tags", "taken", "latitude", "longitude"], orient="row"))
    assert km_from(row, BERLIN) < 1


def test_folder_names_are_text():
    table = pl.DataFrame({"folder": ["Pictures/Family/2019 Lisbon/IMG_0042", "Pictures/Family/IMG_0043"]})
    assert wherefrom.locate(table)["estimated_latitude"].round().to_list() == [39, None]


@pytest.mark.parametrize(("tag", "at"), [("paris", (48.86, 2.35)), ("golden gate bridge", (37.82, -122.48))])
def test_words_that_a_whole_library_shares_do_not_outweigh_a_named_place(tag, at):
    table = library(
        *(("A", f"2019-05-01 10:0{shot}:00", HOTEL) for shot in range(5)),
        ("A", "2022-06-01 12:00:00", NOWHERE),
    )
    table = table.with_columns(
        folder=pl.lit("Pics/best of/holiday snaps/frame"), tags=pl.Series([None] * 5 + [tag])
    )
    assert km_from(last(table), at) < 10
