from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from wherefrom.errors import InputError
from wherefrom.items import ESTIMATE_COLUMNS, ITEM_SCHEMA, MAX_CELL_LENGTH, to_items


def first_row(**cells):
    row = to_items(pl.DataFrame({name: [cell] for name, cell in cells.items()})).frame.row(0, named=True)
    return {name: cell for name, cell in row.items() if cell not in (None, [])}


def tags_of(*cells, **options):
    return to_items(pl.DataFrame({"tags": cells}), **options).frame["tags"].to_list()


def positions(*pairs):
    items = to_items(pl.DataFrame(list(pairs), schema=["lat", "lng"], orient="row"))
    return items.frame.select("latitude", "longitude").rows(), [problem.row for problem in items.problems]


def dates(*cells):
    items = to_items(pl.DataFrame({"taken": cells}))
    return items.frame["taken"].to_list(), items.problems


@pytest.mark.parametrize("height", [0, 1, 3])
@pytest.mark.parametrize("dtype", [pl.String, pl.Null, pl.Float64, pl.Categorical])
@pytest.mark.parametrize("names", [["title"], ["latitude"], ITEM_SCHEMA.names()])
def test_every_column_is_always_there(names, dtype, height):
    items = to_items(pl.DataFrame([pl.Series(name, [None] * height, dtype) for name in names]))
    assert items.frame.schema == ITEM_SCHEMA
    assert items.frame["tags"].to_list() == items.frame["machine_tags"].to_list() == [[]] * height
    assert items.problems == []


def test_items_pass_through_unchanged():
    table = pl.DataFrame({"id": [7], "tags": ["a, b"], "taken": ["2019-05-01"], "lat": [1], "lon": [2]})
    frame = to_items(table).frame
    assert to_items(frame).frame.equals(frame)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (" TITLE ", "title"),
        ("dc:title", "title"),
        ("Légende", "title"),
        ("userID", "owner"),
        ("stateProvince", "state"),
        ("locality", "location"),
        ("Caption-Abstract", "description"),
        ("Città", "city"),
        ("Country (English)", "country"),
    ],
)
def test_headers_match_however_spelled(header, name):
    assert first_row(**{header: "x"}) == {name: "x"}


def test_caption_takes_the_first_free_place():
    assert first_row(caption="c", notes="n") == {"title": "c", "description": "n"}
    assert first_row(caption="c", title="t", notes="n") == {"title": "t", "description": "c"}
    assert first_row(caption="c", title="t", description="d") == {"title": "t", "description": "d"}


def test_exact_name_beats_synonym_and_choice_beats_both():
    assert first_row(keywords="a", Tags="b") == {"tags": ["b"]}
    table = pl.DataFrame({"tags": ["a"], "Title": ["b"]})
    frame = to_items(table, columns={"tags": "title"}).frame
    assert frame.select("tags", "title").row(0) == (["b"], None)


@pytest.mark.parametrize(
    ("headers", "options", "message"),
    [
        (["id", "stuff"], {}, "'id', 'stuff'.*--column NAME=YOURS"),
        (ESTIMATE_COLUMNS, {}, "No usable column"),
        (["tags", "lat"], {"need_positions": True}, "'tags', 'lat'.*--column longitude=YOURS"),
        (["tags"], {"columns": {"colour": "tags"}}, "one of id, owner"),
        (["tags"], {"columns": {"title": "nope"}}, "no column 'nope'.*'tags'"),
        (["evidence"], {"columns": {"title": "evidence"}}, "never read as input"),
        (["tags"], {"tag_separator": ""}, "separator is empty"),
    ],
)
def test_errors_say_what_to_do(headers, options, message):
    with pytest.raises(InputError, match=message):
        to_items(pl.DataFrame({header: ["1"] for header in headers}), **options)


def test_records_are_refused_by_name():
    with pytest.raises(InputError, match="'location' holds Struct"):
        first_row(location={"a": 1})


@pytest.mark.parametrize("cell", ["NA", "N/A", "null", "NaN", "-", "", " \t", " NA "])
def test_missing_cells(cell):
    items = to_items(pl.DataFrame({name: [cell] for name in ITEM_SCHEMA}))
    assert all(value in (None, []) for value in items.frame.row(0))
    assert items.problems == []


def test_other_types_become_text():
    assert first_row(id=12.0, owner=" ann ", city="Nan", title=["a", "b"], tags=2019, accuracy="16") == {
        "id": "12",
        "owner": "ann",
        "city": "Nan",
        "title": "a, b",
        "tags": ["2019"],
        "accuracy": 16,
    }


@pytest.mark.parametrize("as_cell", [str, lambda text: [text]])
def test_an_overlong_cell_is_named_and_ignored(as_cell):
    cells = [as_cell(text) for text in ("é" * MAX_CELL_LENGTH, "x" * (MAX_CELL_LENGTH + 1), "oslo")]
    items = to_items(pl.DataFrame({"tags": cells}))
    assert items.frame["tags"].list.len().to_list() == [1, 0, 1]
    assert [problem.row for problem in items.problems] == [1]


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("lisboa, tram 28,,", ["lisboa", "tram 28"]),
        ("Paris, Texas; bridge", ["Paris, Texas", "bridge"]),
        ("lisboa|tram 28", ["lisboa", "tram 28"]),
        ('"new york" bridge night', ["new york", "bridge", "night"]),
        ('"Paris, Texas", bridge', ["Paris, Texas", "bridge"]),
        ("#lisboa #tram", ["#lisboa", "#tram"]),
        ("New Mexico", ["New Mexico"]),
        ("new york city", ["new york city"]),
        (r'["K\u00f6ln", "a, \"b\"", 2019, null]', ["Köln", 'a, "b"', "2019"]),
        ("""['Nome', "St John's", 2019]""", ["Nome", "St John's", "2019"]),
        ("['new york' 'bridge']", ["new york", "bridge"]),
        ("[]", []),
        ("[Untitled] Rome, Italy", ["[Untitled] Rome", "Italy"]),
        ("People|Paris", ["People|Paris"]),
        ("People|Paris, Places/USA/Texas/Austin, 2019", ["People|Paris", "Places/USA/Texas/Austin", "2019"]),
        ("Europe|France; food", ["Europe|France", "food"]),
        ("b&amp;w, rome", ["b&amp;w", "rome"]),
        ("geo:lat=38,71, geo:lon=-9,14,tram", ["geo:lat=38,71", "geo:lon=-9,14", "tram"]),
        ("geo:lat=38.71,2019", ["geo:lat=38.71", "2019"]),
        (["a, b", None], ["a, b"]),
        ([2019, 28], ["2019", "28"]),
    ],
)
def test_tags(cell, tags):
    assert tags_of(cell, None) == [tags, []]


def test_spaces_separate_only_in_a_column_of_flickr_tags():
    flickr = ["sea sol beach night vallarta", "urlaub ostsee"] * 3
    assert tags_of(*flickr)[1] == ["urlaub", "ostsee"]
    names = ["new mexico", "new york city", "rio de janeiro"] * 3
    assert tags_of(*names) == [[name] for name in names]


def test_a_given_separator_wins():
    assert tags_of("a/b, c", tag_separator="/") == [["a", "b, c"]]
    assert tags_of("a b", tag_separator="space") == [["a", "b"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("48,85", " 2,35 "), (48.85, 2.35)),
        (("33°30′36″S", "70°36'W"), (-33.51, -70.6)),
        (("38 deg 42' 36.00\" N", "W 9 30"), (38.71, -9.5)),
        (("38,42.6N", "9,30,36W"), (38.71, -9.51)),
        (("−0:30", "38,71 E"), (-0.5, 38.71)),
        (("12.5 South", "+1e1"), (-12.5, 10)),
        (("５０º３０˚", "(9.5)"), (50.5, -9.5)),
        ((51.4779, 0.0), (51.4779, 0)),
        ((-16.8, -182.8), (-16.8, 177.2)),
        ((10, 350), (10, -10)),
        ((0, 0), (None, None)),
        ((float("nan"), float("nan")), (None, None)),
    ],
)
def test_positions(cells, expected):
    assert positions(cells) == ([pytest.approx(expected)], [])


def test_exif_references_give_the_sign():
    row = first_row(GPSLatitude="33.5", GPSLatitudeRef="South", GPSLongitude="-70.6", GPSLongitudeRef="W")
    assert row == {"latitude": -33.5, "longitude": -70.6}


@pytest.mark.parametrize(
    "bad", [("139.7", "35.7"), ("north", "2"), ("48", None), ("1", "999"), ("inf", "1"), ("1°75'", "2")]
)
def test_one_bad_position_is_a_problem(bad):
    assert positions(("1", "2"), bad, ("3", "4")) == ([(1, 2), (None, None), (3, 4)], [1])


@pytest.mark.parametrize(
    "rows", [[(139.7, 35.7)], [("9.1W", "38.7N")], [(139.7, 35.7), (-122.4, 37.8), *[(2.35, 48.85)] * 8]]
)
def test_swapped_axes(rows):
    with pytest.raises(InputError, match=r"swapped.*--column latitude=lng --column longitude=lat"):
        positions(*rows)


@pytest.mark.parametrize(
    "cell",
    [
        "2019-05-31 14:30:00",
        "2019-05-31 14:30:00.0",
        "2019:05:31 14:30:00",
        "2019/5/31 14:30",
        "2019-05-31T14:30:00Z",
        "31.05.2019 14:30",
        "5/31/2019 2:30 PM",
        "May 31, 2019, 2:30:00 PM UTC",
        "Fri, 31 May 2019 14:30:00 +0200",
        "Friday, May 31st, 2019 at 14:30",
        "31. Mai 2019 14:30",
        "20190531_143000",
        "1559313000",
        1559313000,
        1559313000000,
        43616.604166667,
        datetime(2019, 5, 31, 14, 30, tzinfo=UTC),
    ],
)
def test_dates(cell):
    assert dates(cell) == ([datetime(2019, 5, 31, 14, 30)], [])


@pytest.mark.parametrize(
    ("cell", "offset"),
    [
        ("2019-05-31T14:30:00.000-03:30", -210),
        ("2019-05-31T14:30:00Z", 0),
        ("2019-05-31 14:30:00", None),
        (pl.Series([datetime(2019, 5, 31, 14, 30)]).dt.replace_time_zone("Europe/Berlin"), 120),
    ],
)
def test_taken_keeps_its_zone_and_uploaded_becomes_utc(cell, offset):
    cells = cell if isinstance(cell, pl.Series) else [cell]
    items = to_items(pl.DataFrame({"taken": cells, "uploaded": cells})).frame
    clock = datetime(2019, 5, 31, 14, 30)
    assert items["taken", "utc_offset", "uploaded"].row(0) == (
        clock,
        offset,
        clock - timedelta(minutes=offset or 0),
    )


def test_a_column_of_offsets():
    cells = ["120", "-210", "+05:30", "-0400", "UTC", "0", "+02", "2", "60"]
    taken = ["2019-05-31 14:30:00"] * 8 + ["2019-05-31T14:30:00+09:00"]
    items = to_items(pl.DataFrame({"taken": taken, "utc_offset": cells}))
    assert items.frame["utc_offset"].to_list() == [120, -210, 330, -240, 0, 0, 120, None, 540]
    assert [problem.row for problem in items.problems] == [7]


@pytest.mark.parametrize("cell", [date(1942, 5, 1), "1942-05-01", "19420501", "01.05.1942", "1-May-1942"])
def test_days(cell):
    assert dates(cell) == ([datetime(1942, 5, 1)], [])


@pytest.mark.parametrize("cell", ["0000:00:00", "0000:00:00 00:00:00", "0000-00-00 00:00:00", 0, "1942"])
def test_unset_dates(cell):
    assert dates(cell) == ([None], [])


def test_day_and_month_are_never_guessed():
    assert dates("01/02/2024", "13/02/2024")[0][0] == datetime(2024, 2, 1)
    assert dates("01/02/2024", "02/13/2024")[0][0] == datetime(2024, 1, 2)
    assert dates("01/02/2024", "02/13/2024", "13/02/2024")[0][0] is None
    moments, [problem] = dates("2024-01-01", "01/02/2024", "soon", "2024-02-30", "19-05-01 10:00:00")
    assert moments == [datetime(2024, 1, 1), None, None, None, None]
    assert problem.row == 1
    assert "'01/02/2024' could be day/month or month/day; 4 of" in problem.message


def test_the_table_is_left_alone():
    table = pl.DataFrame({"taken": ["1.2.2019"], "lat": [0.0], "lon": [0.0], "accuracy": [0]})
    to_items(table)
    assert table.row(0) == ("1.2.2019", 0.0, 0.0, 0)


@pytest.mark.parametrize(
    ("last", "clean"), [("NA", None), ("  somebody", "somebody"), ("somebody ", "somebody")]
)
def test_long_columns_are_cleaned_like_short_ones(last, clean):
    frame = to_items(pl.DataFrame({"owner": ["ann"] * 6000 + [last]})).frame
    assert frame["owner"].tail(2).to_list() == ["ann", clean]


@pytest.mark.parametrize(("state", "country"), [("Khomas", "NAM"), ("NA", None)])
def test_na_is_namibia_unless_the_table_writes_it_for_missing(state, country):
    table = pl.DataFrame({"countryCode": ["NA", "ZA"], "stateProvince": [state, "Gauteng"]})
    assert to_items(table).frame["country"].to_list() == [country, "ZA"]
