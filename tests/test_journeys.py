"""Made-up libraries, and what their owners would call the right answer."""

from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl
import pytest

import wherefrom
from tests.test_review_decisions import decide
from wherefrom.core.sphere import geodesic_km
from wherefrom.items import to_items


class Spot(NamedTuple):
    latitude: float
    longitude: float
    zone: float  # hours ahead of UTC in June, when the libraries are set


SPOTS = {
    "Amsterdam": Spot(52.373, 4.893, 2),
    "Auckland": Spot(-36.848, 174.763, 12),
    "Barcelona": Spot(41.387, 2.170, 2),
    "Barrow": Spot(71.291, -156.789, -8),
    "Bergen": Spot(60.393, 5.324, 2),
    "Berlin": Spot(52.520, 13.405, 2),
    "Birmingham": Spot(52.480, -1.903, 1),
    "Birmingham AL": Spot(33.519, -86.810, -5),
    "Boston": Spot(42.358, -71.060, -4),
    "Budapest": Spot(47.498, 19.040, 2),
    "Cairns": Spot(-16.920, 145.771, 10),
    "Cambridge": Spot(52.205, 0.119, 1),
    "Cape Town": Spot(-33.925, 18.424, 2),
    "Chicago": Spot(41.882, -87.628, -5),
    "Copenhagen": Spot(55.676, 12.568, 2),
    "Cusco": Spot(-13.517, -71.978, -5),
    "Delhi": Spot(28.632, 77.220, 5.5),
    "Denver": Spot(39.739, -104.990, -6),
    "Edinburgh": Spot(55.950, -3.190, 1),
    "Florence": Spot(43.771, 11.254, 2),
    "Granada": Spot(37.177, -3.598, 2),
    "Hamburg": Spot(53.551, 9.994, 2),
    "Heidelberg": Spot(49.410, 8.700, 2),
    "Hiroshima": Spot(34.392, 132.455, 9),
    "Krakow": Spot(50.061, 19.937, 2),
    "Kyoto": Spot(35.011, 135.768, 9),
    "Lima": Spot(-12.046, -77.043, -5),
    "Lisbon": Spot(38.714, -9.139, 1),
    "London": Spot(51.508, -0.128, 1),
    "Lyon": Spot(45.760, 4.835, 2),
    "Madrid": Spot(40.417, -3.704, 2),
    "Marseille": Spot(43.296, 5.370, 2),
    "Montreal": Spot(45.505, -73.567, -4),
    "Munich": Spot(48.137, 11.575, 2),
    "New York": Spot(40.754, -73.984, -4),
    "Oslo": Spot(59.913, 10.746, 2),
    "Paris": Spot(48.857, 2.352, 2),
    "Perth": Spot(-31.952, 115.861, 8),
    "Perth UK": Spot(56.396, -3.437, 1),
    "Portland": Spot(45.520, -122.678, -7),
    "Portland ME": Spot(43.659, -70.257, -4),
    "Porto": Spot(41.149, -8.611, 1),
    "Prague": Spot(50.087, 14.421, 2),
    "Rome": Spot(41.896, 12.482, 2),
    "Seattle": Spot(47.606, -122.332, -7),
    "Seville": Spot(37.386, -5.993, 2),
    "Singapore": Spot(1.290, 103.850, 8),
    "Sitka": Spot(57.053, -135.330, -8),
    "Sydney": Spot(-33.868, 151.209, 10),
    "Tokyo": Spot(35.685, 139.730, 9),
    "Toronto": Spot(43.653, -79.383, -4),
    "Valparaiso": Spot(-33.045, -71.620, -4),
    "Venice": Spot(45.437, 12.335, 2),
    "Vienna": Spot(48.208, 16.373, 2),
}
IPHONE, PIXEL, GALAXY = "Apple iPhone 14", "Google Pixel 7", "samsung SM-S911B"
CANON, NIKON, SONY, FUJI = "Canon EOS R6", "NIKON D750", "SONY ILCE-7M3", "FUJIFILM X-T4"
PHONES = (IPHONE, PIXEL, GALAXY)
JUNE = datetime(2023, 6, 1)
WRITTEN_KM = 25


def when(day, hour):
    return JUNE + timedelta(days=day, hours=hour)


def burst(spot, time, camera=IPHONE, *, gps=False, count=4, step=20, album="Camera", asked=None, **columns):
    """Photos `step` seconds apart, by the local clock. Those without GPS are judged, unless not `asked`."""
    latitude, longitude, zone = SPOTS.get(spot, spot)
    wander = (time.hour % 5 - 2) * 0.002 if time else 0
    offset = f"{'-' if zone < 0 else '+'}{int(abs(zone)):02}:{int(abs(zone) % 1 * 60):02}"
    return [
        {
            "album": album,
            "camera": camera,
            "taken": time and time + timedelta(seconds=step * number),
            "utc_offset": offset if time and camera in PHONES else None,
            "true_latitude": latitude + wander + number * 5e-5,
            "true_longitude": longitude - wander,
            "gps": gps,
            "asked": not gps if asked is None else asked,
            "tags": None,
            "title": None,
            **columns,
        }
        for number in range(count)
    ]


def stay(spot, days, camera=IPHONE, *, hours=(9, 12, 15, 18), gps=True, **options):
    return [
        row
        for day in days
        for hour in hours
        for row in burst(spot, when(day, hour) + timedelta(minutes=day % 7), camera, gps=gps, **options)
    ]


def everyday(spot, camera=IPHONE):
    """A year of geotagged weekends, up to a month before June."""
    return stay(spot, range(-390, -30, 13), camera, hours=(11, 17), count=2)


def library(*parts):
    """With files numbered in order of time on each camera, as a scanned folder gives them."""
    rows = pl.DataFrame([row for part in parts for row in part], infer_schema_length=None)
    rows = rows.cast(
        {"taken": pl.Datetime, **dict.fromkeys(("tags", "title", "camera", "utc_offset"), pl.String)}
    )
    start = 1000 * pl.col("camera").fill_null("").rank("dense")
    number = pl.int_range(pl.len()).over("camera", order_by="taken") + start
    folder = pl.format("{}/IMG_{}", "album", number)
    return rows.with_columns(
        owner=pl.lit("me"),
        folder=folder,
        path=pl.format("/photos/{}.jpg", folder),
        latitude=pl.when("gps").then("true_latitude"),
        longitude=pl.when("gps").then("true_longitude"),
    )


def shown(rows):
    return rows.drop("album", "gps", "asked", "true_latitude", "true_longitude")


def judged(rows, placed):
    """The `error` and `radius` of the asked rows, in km."""
    truth, found = (
        rows["true_latitude", "true_longitude"],
        placed["estimated_latitude", "estimated_longitude"],
    )
    error = pl.Series(geodesic_km(*truth, *found)).fill_nan(None)
    answers = placed.select(error=error, radius="radius_km", place="estimated_place", evidence="evidence")
    assert rows["asked"].any()
    return answers.filter(rows["asked"])


def locate(*parts, tracks=None, **options):
    rows = library(*parts)
    if tracks is None:
        return judged(rows, wherefrom.locate(shown(rows), **options))
    return judged(
        rows, wherefrom.Model().place(to_items(shown(rows)).frame, tracks=pl.concat(tracks), **options)
    )


def track(name, spot, day):
    """A point a minute, from 08:00 to 20:00 by the local clock."""
    latitude, longitude, zone = SPOTS[spot]
    taken = pl.datetime_range(when(day, 8 - zone), when(day, 20 - zone), "1m", eager=True).alias("taken")
    stroll = (pl.int_range(pl.len()) / 60).sin() * 0.003
    return taken.to_frame().with_columns(
        latitude=latitude + stroll, longitude=longitude - stroll, track=pl.lit(name)
    )


ERROR, RADIUS = pl.col("error"), pl.col("radius")
IS_WRITTEN = (RADIUS <= WRITTEN_KM).fill_null(False)
# A radius may fail one time in ten, so a miss by a few streets is no fault.
HOLDS = ERROR <= RADIUS + 1


def check(answers, condition, fault):
    faulty = answers.filter(~condition.fill_null(False))
    assert faulty.is_empty(), f"{faulty.height} of {answers.height} {fault}: {faulty.row(0, named=True)}"


def assert_written(answers):
    check(answers, IS_WRITTEN & HOLDS, "are not written in the right place")


def assert_not_misled(answers):
    check(answers, RADIUS.is_null() | HOLDS, "have a radius that does not hold")


def assert_not_written(answers):
    check(answers, ~IS_WRITTEN, "are written")


def cases(names, *rows):
    return pytest.mark.parametrize(names, rows, ids=lambda value: str(value)[:24])


# Time beats habit.


@cases(
    "album, first, then, camera, minutes",
    ("Europe 2026", "London", "Copenhagen", IPHONE, 5),
    ("Asia", "Singapore", "Kyoto", PIXEL, 12),
    ("Summer holiday", "Lisbon", "Barcelona", GALAXY, 25),
    ("Paris and beyond", "Paris", "Marseille", IPHONE, 8),
    ("Sydney 2023", "Sydney", "Cairns", PIXEL, 40),
    ("Road trip USA", "Chicago", "Denver", GALAXY, 3),
)
def test_a_folders_name_does_not_outweigh_a_geotag_minutes_away(album, first, then, camera, minutes):
    later = [hour + minutes / 60 for hour in (9, 15)]
    answers = locate(
        stay(first, range(6), camera, album=album),
        stay(then, (8, 9), camera, hours=(9, 15), count=1, album=album),
        stay(then, (8, 9), camera, hours=later, gps=False, album=album),
    )
    assert_written(answers)


@cases(
    "word, usual, now, minutes",
    ("grandma", "Hamburg", "Rome", 10),
    ("Bello", "Munich", "Bergen", 30),
    ("rowing club", "Boston", "Seattle", 5),
    ("marathon", "Berlin", "Tokyo", 45),
    ("Zorblat", "Lima", "Cusco", 20),
    ("Paris", "Paris", "Montreal", 15),
)
def test_a_learned_word_does_not_move_a_camera(word, usual, now, minutes):
    answers = locate(
        stay(usual, range(-200, -10, 20), tags=word),
        stay(now, (3, 4)),
        burst(now, when(3, 12 + minutes / 60), tags=word),
    )
    assert_written(answers)


@cases(
    "earlier, now, hours",
    ("London", "Lisbon", 1),
    ("Tokyo", "Hiroshima", 0.5),
    ("New York", "Chicago", 1.5),
    ("Sydney", "Auckland", 2),
    ("Madrid", "Krakow", 3),
)
def test_last_years_trip_does_not_reach_into_this_one(earlier, now, hours):
    answers = locate(
        stay(earlier, range(-365, -355), album="Holidays", tags="holiday"),
        burst(now, when(2, 10), gps=True, album="Holidays"),
        burst(now, when(2, 10 + hours), album="Holidays", tags="holiday"),
    )
    check(answers, (ERROR < 25) & HOLDS, "are not by the day's geotag")


# Other evidence never makes a clear answer worse.


def assert_no_worse(alone, together):
    assert_written(alone)
    assert_written(together)
    check(together, 1.5 * alone["radius"].max() >= RADIUS, "have a wider radius than alone")


@cases(
    "tags, spot, other",
    ("Valparaíso, Chile", "Valparaiso", "Berlin"),
    ("Kyoto, Japan", "Kyoto", "Denver"),
    ("Bergen, Norway", "Bergen", "Oslo"),
    ("Cusco, Peru", "Cusco", "Sydney"),
    ("Kraków, Polska", "Krakow", "Lisbon"),
    ("Porto, Portugal", "Porto", "Madrid"),
)
@pytest.mark.parametrize("time", [None, when(0, 12)], ids=["undated", "dated"])
def test_an_unrelated_undated_geotag_changes_nothing(tags, spot, other, time):
    photo = burst(spot, time, None, count=1, tags=tags)
    assert_no_worse(locate(photo), locate(photo, burst(other, None, None, gps=True, count=1)))


@cases(
    "album, spot, home, trip, camera",
    ("2023-06 Wedding in Heidelberg", "Heidelberg", "Hamburg", "Rome", CANON),
    ("Hochzeit in Heidelberg", "Heidelberg", "Berlin", "Oslo", IPHONE),
    ("Edinburgh, Scotland", "Edinburgh", "London", "Lisbon", NIKON),
    ("2023 Kyoto conference", "Kyoto", "Seattle", "Denver", SONY),
    ("Weekend in Porto, Portugal", "Porto", "Lyon", "Prague", FUJI),
    ("Bergen Norway 2023", "Bergen", "Toronto", "Lima", IPHONE),
)
def test_a_named_folder_is_as_clear_in_a_library(album, spot, home, trip, camera):
    event = stay(spot, [9], camera, gps=False, album=album)
    assert_no_worse(locate(event), locate(event, everyday(home), stay(trip, range(40, 45), album="Summer")))


@cases(
    "album, spot, earlier, days",
    ("2022-10 Cambridge", "Cambridge", "London", 150),
    ("2023-06 Florence", "Florence", "Rome", 90),
    ("2023-06 Kyoto", "Kyoto", "Tokyo", 365),
    ("2023-06 Porto", "Porto", "Lisbon", 45),
    ("2023-06 Heidelberg", "Heidelberg", "Munich", 200),
    ("2023-06 Bergen", "Bergen", "Oslo", 30),
)
def test_a_trip_months_earlier_does_not_take_a_named_folder(album, spot, earlier, days):
    day = (datetime.strptime(album[:7], "%Y-%m") - JUNE).days + 10
    answers = locate(
        stay(earlier, range(day - days, day - days + 4), album=f"Trip to {earlier}"),
        stay(spot, [day], gps=False, album=album),
    )
    check(answers, (ERROR < 25) & HOLDS, "are not in the named town")


@cases(
    "title, spot, other_title, other",
    ("Barrow, Alaska", "Barrow", "Sitka, Alaska", "Sitka"),
    ("Cairns, Australia", "Cairns", "Sydney, Australia", "Sydney"),
    ("Granada, Spain", "Granada", "Seville, Spain", "Seville"),
    ("Hiroshima, Japan", "Hiroshima", "Kyoto, Japan", "Kyoto"),
    ("Cusco, Peru", "Cusco", "Lima, Peru", "Lima"),
    ("Heidelberg, Germany", "Heidelberg", "Hamburg, Germany", "Hamburg"),
)
@pytest.mark.parametrize("dropped", [(), ("owner", "folder", "path")], ids=["library", "table"])
def test_a_shared_region_does_not_lend_another_towns_position(title, spot, other_title, other, dropped):
    rows = library(
        burst(spot, None, None, count=1, title=title),
        burst(other, None, None, count=1, gps=True, title=other_title),
    )
    check(
        judged(rows, wherefrom.locate(shown(rows).drop(dropped))),
        (ERROR < 25) & HOLDS,
        "are not in their town",
    )


# An event is answered as one.


@cases(
    "spot, minutes, step",
    ("Lisbon", 20, 60),
    ("Kyoto", 55, 90),
    ("Denver", 110, 100),
    ("Oslo", 170, 110),
    ("Cusco", 240, 110),
    ("Sydney", 350, 110),
    ("Prague", 600, 110),
)
def test_a_burst_is_written_whole_or_not_at_all(spot, minutes, step):
    answers = locate(
        stay(spot, [0], hours=(8, 9)), burst(spot, when(0, 9 + minutes / 60), count=10, step=step)
    )
    assert answers.select(IS_WRITTEN.n_unique()).item() == 1
    check(answers, HOLDS, "have no radius that holds")


@cases(
    "tags, spot, camera",
    ("Lisbon, Portugal", "Lisbon", CANON),
    ("Kyoto, Japan", "Kyoto", SONY),
    ("Heidelberg", "Heidelberg", IPHONE),
    ("Cusco, Peru", "Cusco", NIKON),
    ("Edinburgh", "Edinburgh", PIXEL),
)
def test_one_photos_words_place_its_whole_burst(tags, spot, camera):
    photos = burst(spot, when(0, 14), camera, count=10, step=45)
    photos[2]["tags"] = tags
    assert_written(locate(photos))


TOURS = cases(
    "towns, camera",
    (("Rome", "Florence", "Venice"), CANON),
    (("Tokyo", "Kyoto", "Hiroshima"), SONY),
    (("Prague", "Vienna", "Budapest"), IPHONE),
    (("Madrid", "Seville", "Granada"), NIKON),
    (("Lisbon", "Porto"), FUJI),
    (("Oslo", "Bergen"), PIXEL),
)


def tour(towns, camera):
    """Two days in each town, in a folder that lists them."""
    album = ", ".join(towns)
    return [stay(town, (2 * at, 2 * at + 1), camera, gps=False, album=album) for at, town in enumerate(towns)]


@TOURS
def test_a_folder_of_towns_splits_by_day_with_a_word_a_day(towns, camera):
    stays = tour(towns, camera)
    for town, photos in zip(towns, stays, strict=True):
        photos[5]["tags"] = photos[21]["tags"] = town
    check(locate(*stays), (ERROR < 25) & HOLDS, "are not in the day's town")


@TOURS
def test_a_folder_of_towns_splits_by_day_with_a_geotag_a_day(towns, camera):
    stays = tour(towns, camera)
    for photos in stays:
        for photo in (photos[5], photos[21]):
            photo.update(gps=True, asked=False)
    check(locate(*stays), (ERROR < 25) & HOLDS, "are not in the day's town")


@TOURS
def test_a_folder_of_towns_alone_starts_in_the_first_and_ends_in_the_last(towns, camera):
    answers = locate(*tour(towns, camera))
    assert_not_misled(answers)
    check(pl.concat([answers.head(16), answers.tail(16)]), ERROR < 25, "are not in the day's town")


@cases(
    "place, latitude, longitude, radius, minutes",
    ("Mallorca, Spain", 39.61, 2.95, 45, 3),
    ("Crete, Greece", 35.24, 24.81, 130, 10),
    ("Norway", 61.5, 9.0, 600, 5),
    ("Grandpa's cabin", 46.9, -91.2, 30, 8),
    ("Somewhere in the outback", -24.0, 134.0, 300, 15),
    ("Oslo, Norway", 59.91, 10.75, 12, 2),
)
def test_neighbours_of_a_position_that_the_user_set_get_its_circle(
    album, place, latitude, longitude, radius, minutes
):
    spot = Spot(latitude, longitude, 0)
    rows = library(
        burst(spot, when(0, 12), CANON, count=1, asked=False),
        burst(spot, when(0, 12 + minutes / 60), CANON),
        burst(spot, when(0, 12 - minutes / 60), CANON, count=1),
        stay("Hamburg", range(-60, -57)),
    )
    shown(rows).write_csv(file := album / "photos.csv")
    circle = {"latitude": latitude, "longitude": longitude, "radius_km": radius, "place": place}
    decide(file, row_0=("corrected", circle))
    is_alike = (radius / 4 > ERROR) & RADIUS.is_between(0.9 * radius, 1.3 * radius + 5)
    check(judged(rows, wherefrom.locate(file)), is_alike, "do not have about that circle")


# With no clue there is no answer.


@cases(
    "album, camera, others",
    ("Scans", None, ("London", "Edinburgh")),
    ("Scans/Box 3", None, ("Tokyo",)),
    ("Old photos", "EPSON Perfection V600", ("Denver", "Chicago", "Boston")),
    ("Dias", None, ("Munich", "Rome")),
    ("Unsorted", None, ("Sydney", "Lima")),
    ("Camera", CANON, ()),
)
def test_bare_undated_scans_have_no_answer(album, camera, others):
    trips = [stay(spot, range(30 * at, 30 * at + 3), album=spot) for at, spot in enumerate(others)]
    check(
        locate(burst("Cape Town", None, camera, count=6, album=album), *trips),
        RADIUS.is_null(),
        "have an answer",
    )


def test_an_undated_row_of_a_table_follows_its_owners_others_but_is_not_written():
    titles = [f"{sight}, Lisbon, Portugal" for sight in ("Alfama", "Belém", "Chiado", "Baixa", "Rossio")]
    last = wherefrom.locate(pl.DataFrame({"owner": "ana", "title": [*titles, None]})).row(-1, named=True)
    assert "Lisbon" in last["estimated_place"]
    assert last["radius_km"] > WRITTEN_KM


# Time is not always evidence.

APART = cases(
    "home, away, mine, theirs",
    ("Berlin", "New York", IPHONE, PIXEL),
    ("London", "Tokyo", PIXEL, GALAXY),
    ("Seattle", "Chicago", GALAXY, IPHONE),
    ("Sydney", "Delhi", IPHONE, GALAXY),
    ("Madrid", "Lisbon", PIXEL, IPHONE),
    ("Toronto", "Rome", GALAXY, PIXEL),
)


@APART
def test_a_partners_phone_in_another_zone_does_not_follow_the_traveller(home, away, mine, theirs):
    ahead = SPOTS[home].zone - SPOTS[away].zone
    hours = (12.1, 18.2, 12.1 + ahead, 15.2 + ahead)  # near the traveller's by the clock, and in truth
    answers = locate(
        everyday(home, mine),
        stay(away, range(5), mine),
        stay(home, (1, 2, 3), theirs, hours=hours, gps=False),
    )
    assert_not_misled(answers)


@APART
def test_the_travellers_own_photos_do_not_follow_the_phone_at_home(home, away, mine, theirs):
    ahead = SPOTS[home].zone - SPOTS[away].zone
    answers = locate(
        stay(away, range(3), mine),
        stay(home, range(3), theirs, hours=(12.5, 12.5 + ahead)),
        stay(away, range(3), mine, hours=(12.52,), gps=False),
    )
    assert_written(answers)


@cases(
    "one, other, model",
    ("Hamburg", "Munich", IPHONE),
    ("Paris", "Marseille", PIXEL),
    ("Boston", "Toronto", GALAXY),
    ("Sydney", "Cairns", IPHONE),
    ("Tokyo", "Hiroshima", PIXEL),
    ("Madrid", "Oslo", GALAXY),
)
def test_two_phones_of_one_model_are_not_one_phone(one, other, model):
    answers = locate(
        stay(one, range(3), model, hours=(9, 11, 13, 15, 17)),
        stay(other, range(3), model, hours=(9.5, 11.5, 13.5, 15.5, 17.5)),
        stay(one, [1], model, hours=(11.45, 15.6), gps=False),
        stay(other, [1], model, hours=(13.1,), gps=False),
    )
    assert_not_misled(answers)


def scanned_at_home(scanner, home, album):
    return stay(home, range(3)), burst("Cape Town", when(1, 12.2), scanner, count=24, step=95, album=album)


@cases(
    "scanner, home, album",
    ("Nikon SUPER COOLSCAN 5000 ED", "Hamburg", "Slides"),
    ("EPSON Perfection V600", "Denver", "Box 2"),
    ("Canon CanoScan 9000F Mark II", "Lyon", "Diapos"),
    ("Plustek OpticFilm 8200i", "Oslo", "Negatives"),
    ("NORITSU KOKI EZ Controller", "Tokyo", "Roll 14"),
    ("FUJI PHOTO FILM CO., LTD. SP-3000", "Sydney", "Film"),
)
def test_a_scanners_date_places_nothing(scanner, home, album):
    assert_not_written(locate(*scanned_at_home(scanner, home, album)))


@cases(
    "device, name, home",
    (NIKON, "nikon", "Hamburg"),
    (SONY, "ILCE-7M3", "Denver"),
    ("Acme DX-100", "acme", "Lyon"),
    ("Rollei DF-S 310", "Rollei DF-S 310", "Oslo"),
    (CANON, "EOS", "Tokyo"),
)
def test_a_device_that_is_named_as_a_scanner_goes_by_its_words_alone(device, name, home):
    others, slides = scanned_at_home(device, home, "Box 2")
    assert_not_written(locate(others, slides, scanners=[name]))
    others, slides = scanned_at_home(device, home, "Cape Town, South Africa")
    check(locate(others, slides, scanners=[name]), (ERROR < 25) & HOLDS, "are not where their folder says")


@cases(
    "stuck, camera, tagged, others",
    (datetime(2002, 12, 8, 12), GALAXY, "Berlin", ("Rome", "Oslo")),
    (datetime(2000, 1, 1), PIXEL, "Denver", ("Boston", "Seattle")),
    (datetime(1980, 1, 1), SONY, "Kyoto", ("Tokyo", "Sydney")),
    (datetime(2015, 1, 1), NIKON, "Lisbon", ("Madrid", "Porto")),
    (datetime(2021, 3, 14, 9, 26, 53), IPHONE, "Lima", ("Cusco", "Toronto")),
    (datetime(2019, 8, 30, 17, 5, 11), GALAXY, "Vienna", ("Prague", "Venice")),
)
@pytest.mark.parametrize("geotags_differ", [False, True])
def test_a_stuck_date_is_no_time(stuck, camera, tagged, others, geotags_differ):
    given = [burst(spot, stuck, camera, gps=True, step=0) for spot in (tagged, "Paris")[: 1 + geotags_differ]]
    answers = locate(*given, *(burst(spot, stuck, camera, count=15, step=0) for spot in others))
    assert_not_written(answers)


TWO_TRACKS = cases(
    "mine, theirs, camera",
    ("Munich", "Hamburg", IPHONE),
    ("Lyon", "Paris", PIXEL),
    ("Kyoto", "Tokyo", GALAXY),
    ("Boston", "Montreal", IPHONE),
    ("Cairns", "Sydney", PIXEL),
    ("Rome", "Oslo", GALAXY),
)


@TWO_TRACKS
def test_of_two_tracks_at_once_neither_is_written(mine, theirs, camera):
    photos, tracks = stay(mine, [0], camera, gps=False), [track("a.gpx", mine, 0), track("b.gpx", theirs, 0)]
    assert_written(locate(photos, tracks=tracks[:1]))
    answers = locate(photos, tracks=tracks)
    assert_not_written(answers)
    assert_not_misled(answers)


@TWO_TRACKS
def test_a_geotag_tells_which_of_two_tracks_is_the_cameras(mine, theirs, camera):
    answers = locate(
        stay(mine, [0], camera, hours=(8.5, 19)),
        stay(mine, [0], camera, hours=(12, 15), gps=False),
        tracks=[track("b.gpx", mine, 0), track("a.gpx", theirs, 0)],
    )
    assert_written(answers)


WILD = cases(
    "spot, wild, camera",
    ("Munich", Spot(0.01, 0.01, 2), IPHONE),
    ("Lisbon", Spot(40.4, -3.7, 1), PIXEL),
    ("Kyoto", Spot(37.5, 127.0, 9), GALAXY),
    ("Denver", Spot(39.74, 104.99, -6), IPHONE),
    ("Sydney", Spot(-32.9, 151.8, 10), PIXEL),
    ("Oslo", Spot(55.97, 37.41, 2), GALAXY),
)


@WILD
def test_one_wild_geotag_leads_nobody(spot, wild, camera):
    answers = locate(
        stay(spot, [0], camera, hours=(11, 11.8, 12.2, 13)),
        burst(wild, when(0, 12), camera, gps=True, count=1),
        burst(spot, when(0, 12.01), camera),
    )
    assert_written(answers)


@WILD
def test_one_wild_track_point_leads_nobody(spot, wild, camera):
    is_wild = pl.col("taken") == when(0, 12 - SPOTS[spot].zone)
    points = track("walk.gpx", spot, 0).with_columns(
        pl.when(is_wild).then(getattr(wild, axis)).otherwise(axis).alias(axis)
        for axis in ("latitude", "longitude")
    )
    assert_written(locate(burst(spot, when(0, 12), camera), tracks=[points]))


@cases(
    "start, end, hours, midpoint",
    ("London", "New York", 8, (52.4, -41.3)),
    ("Lisbon", "Berlin", 4, (46.2, 0.7)),
    ("Singapore", "Sydney", 8, (-17.6, 125.2)),
    ("Seattle", "Tokyo", 11, (53.7, -177.2)),
    ("Denver", "Boston", 4.5, (42.3, -88.4)),
    ("Oslo", "Rome", 3.5, (50.9, 11.8)),
)
def test_a_photo_in_the_middle_of_a_flight_gets_a_wide_radius(start, end, hours, midpoint):
    zone = SPOTS[start].zone
    landed = 8 + hours + SPOTS[end].zone - zone
    answers = locate(
        stay(start, [0], hours=(6, 8)),
        burst(Spot(*midpoint, zone), when(0, 8 + hours / 2)),
        stay(end, [0], hours=(landed, landed + 2)),
    )
    assert_not_misled(answers)
    check(answers, RADIUS.is_null() | (RADIUS > 300), "are too sure")


@cases(
    "ann, bob, camera, name",
    ("Munich", "Hamburg", CANON, "canon"),
    ("Lyon", "Paris", NIKON, "D750"),
    ("Kyoto", "Tokyo", SONY, "sony"),
    ("Boston", "Montreal", FUJI, "fuji"),
    ("Cairns", "Sydney", CANON, "EOS R6"),
)
def test_a_camera_follows_the_phone_of_whoever_carries_it(ann, bob, camera, name):
    parts = (
        stay(ann, range(3), IPHONE),
        stay(bob, range(3), PIXEL, hours=(9.3, 12.3, 15.3, 18.3)),
        stay(ann, range(3), camera, hours=(12.25, 15.15), gps=False),
    )
    assert_not_misled(locate(*parts))
    assert_written(locate(*parts, carriers={name: "ann", "iphone": "ann", "pixel": "bob"}))


@cases(
    "spot, camera, minutes",
    ("Munich", CANON, 3),
    ("Kyoto", SONY, 10),
    ("Denver", NIKON, 6),
    ("Delhi", FUJI, 15),
    ("Auckland", PIXEL, 4),
)
def test_a_camera_whose_bursts_interleave_with_a_phones_follows_it(spot, camera, minutes):
    hours = [hour + minutes / 60 for hour in (9, 12, 15, 18)]
    assert_written(locate(stay(spot, range(3)), stay(spot, range(3), camera, hours=hours, gps=False)))


# Home.

HOMES = cases(
    "home, name, trip, camera",
    ("Hamburg", "Hamburg, Germany", "Rome", IPHONE),
    ("Denver", "Denver, Colorado", "Lima", PIXEL),
    ("Kyoto", "Kyoto", "Sydney", CANON),
    ("Lyon", "Lyon, France", "Oslo", GALAXY),
    ("Auckland", "Auckland, New Zealand", "Singapore", NIKON),
    ("Edinburgh", "Edinburgh", "Lisbon", IPHONE),
)


def assert_probably_home(answers):
    check(answers, (ERROR < 25) & HOLDS, "are not at home")
    assert_not_written(answers)


@HOMES
def test_an_everyday_event_goes_to_the_home_that_the_geotags_show(home, name, trip, camera):
    """The nearest geotag in time is the trip's."""
    answers = locate(everyday(home), stay(trip, range(-20, -14)), burst(home, when(6, 17), camera))
    assert_probably_home(answers)


@HOMES
@pytest.mark.parametrize("is_named", [False, True])
def test_an_everyday_event_goes_to_the_home_that_is_given(home, name, trip, camera, is_named):
    photos = stay(home, (6, 19, 40, 75), camera, hours=(17,), gps=False)
    assert_probably_home(locate(photos, home=name if is_named else SPOTS[home][:2]))


@HOMES
def test_home_does_not_pull_a_trip_back(home, name, trip, camera):
    parts = everyday(home), stay(trip, range(4)), stay(trip, [2], hours=(12.5, 16), gps=False)
    assert_written(locate(*parts, home=SPOTS[home][:2]))


@cases(
    "word, spot, home",
    ("Cambridge", Spot(42.374, -71.110, -4), "Boston"),
    ("Cambridge", "Cambridge", "London"),
    ("Portland", "Portland ME", "Boston"),
    ("Perth", "Perth UK", "Edinburgh"),
    ("Birmingham", "Birmingham AL", Spot(33.749, -84.388, -4)),
)
@pytest.mark.parametrize("is_given", [False, True])
def test_home_chooses_among_namesakes(word, spot, home, is_given):
    photos = stay(spot, [10], CANON, gps=False, album=word)
    answers = locate(photos, home=SPOTS.get(home, home)[:2]) if is_given else locate(photos, everyday(home))
    check(answers, (ERROR < 25) & HOLDS, "are not in the namesake near home")
