import bz2
import gzip
import io
import sys
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote_plus

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wherefrom.errors import InputError, OutputError
from wherefrom.formats import files, read_batches, read_table, write_table
from wherefrom.formats.yfcc import ENCODED, ENCODED_LIST, PLAIN, decode_lines
from wherefrom.items import to_items

HEADER_2013 = "photoID,accuracy,userID,photoLink,photoTags,DateTaken,DateUploaded,views,licenseID\n"
ROW_2013 = '1000001,16,7@N00,http://example.org/1.jpg,"são  lisboa tram",48513604,1250000000,12,3\n'
PHOTO_2012 = (
    "111@N00/222 : http://example.org/222.jpg : GeoData[longitude=-9.14 latitude=38.71 accuracy=16] : "
    "lisboa : tram : 1250000000000 : 1250100000000\n"
)
VIDEO = """<?xml version="1.0" encoding="UTF-8"?>
<Video><User><Contacts><Contact><UserID>2@N00</UserID><Name>Ana</Name></Contact><UserID>3@N00</UserID></Contacts>
<UserID>1@N00</UserID><Location>Porto, Portugal</Location><Uploads><VideoID>8</VideoID></Uploads></User>
<Info><VideoID>9</VideoID><Title>Tram &amp; hill</Title><Description/><Keywords>são bento, tram</Keywords>
<Location><Latitude>38.71</Latitude><Longitude>-9.14</Longitude></Location></Info></Video>"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="data"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def item(table, *columns, row=0):
    return to_items(table.frame).frame.select(columns).row(row)


def places(table):
    return [problem.split(":")[0] for problem in table.problems]


def yfcc(*, wide=False, description="a%0Ab%09%22c%22", position="-9.14\t38.71\t16"):
    return (
        ("0\t1000001\tab12" if wide else "1000001")
        + f"\t7@N00\tana\t2011-04-11 10:20:13.0\t1250000000\tCanon+EOS\tS%C3%A3o+Bento\t{description}"
        + f"\tnew+york,a%2Cb,,c%2B%2B\tgeo%3Acity%3Dporto\t{position}"
        + "\thttp://example.org/a+b\thttp://example.org/1.jpg\tBY\thttp://example.org\t1\t2\ta\tb\tjpg\t0\n"
    )


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("name", ["yfcc100m_dataset", "a.csv", "part.0001"])
def test_yfcc(wide, name):
    table = read_table(saved(yfcc(wide=wide), name))
    assert table.frame.width == (25 if wide else 23)
    assert item(table, "id", "owner", "camera", "title", "description", "latitude", "longitude") == (
        *("1000001", "7@N00", "Canon EOS", "São Bento", 'a\nb\t"c"'),
        *(38.71, -9.14),
    )
    assert item(table, "tags", "machine_tags") == (["new york", "a,b", "c++"], ["geo:city=porto"])
    assert item(table, "taken", "uploaded") == (
        datetime(2011, 4, 11, 10, 20, 13),
        datetime(2009, 8, 11, 14, 13, 20),
    )
    assert table.frame["page_url"][0] == "http://example.org/a+b"


def test_yfcc_missing_positions():
    lines = (yfcc(position=position) for position in ("-1.0\t-1.0\t16", "\t\t", "-1.0\t51.5\t12"))
    items = to_items(read_table(saved("".join(lines))).frame)
    assert items.frame["latitude", "longitude", "accuracy"].rows() == [(None,) * 3] * 2 + [(51.5, -1.0, 12)]
    assert items.problems == []


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, bz2.compress, lambda data: data.replace(b"\n", b"\r\n")]
)
def test_yfcc_streams_and_names_bad_lines(pack, monkeypatch):
    text = (
        "1000000\tuser\n"
        + yfcc() * 3
        + "\n"
        + yfcc(description="x" * 140_000)
        + yfcc(description="a\tb")
        + yfcc()
    )
    data = pack(text.rstrip().encode())
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    batches, whole = list(read_batches("-")), read_table(saved(data))
    assert len(batches) > 1
    assert pl.concat(batch.frame for batch in batches).equals(whole.frame)
    assert (
        [line for batch in batches for line in batch.lines] == whole.lines.to_list() == [1, 2, 3, 4, 6, 7, 8]
    )
    assert whole.frame["description"].str.len_chars().to_list() == [None, 7, 7, 7, 140_000, None, 7]
    assert whole.problems == [
        "data, line 1: 2 fields, not 23; the row is left empty",
        "data, line 7: 24 fields, not 23; the row is left empty",
    ]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["%", "+", ",", "2", "C", "%C3", "%a9", "%0A", "%2C", '"', "é"])).map("".join)
)
def test_url_decoding_agrees_with_urllib(text):
    fields = {"plain": PLAIN, "text": ENCODED, "list": ENCODED_LIST}
    frame, _ = decode_lines(f"{text}\t{text}\t{text}\n".encode(), fields)
    tags = [unquote_plus(tag) for tag in text.split(",") if tag]
    assert frame.rows() == [(text or None, unquote_plus(text) or None, tags or None)]


@pytest.mark.parametrize("header", ["", HEADER_2013])
def test_mediaeval_2013(header):
    others = '1000002,16,7@N00,http://example.org/2.jpg,"",0,1,0,3\n1000003,16\n' + ROW_2013.replace(
        "são", '5" a,b'
    )
    table = read_table(saved(header + ROW_2013 + others, "metadata_1.csv"))
    items = to_items(table.frame).frame
    assert items["id"].to_list() == ["1000001", "1000002", None, "1000001"]
    assert items["tags"].to_list() == [["são", "lisboa", "tram"], [], [], ['5"', "a,b", "lisboa", "tram"]]
    assert items["taken"][:2].to_list() == [datetime(1971, 7, 16, 12, 0, 4), None]
    assert item(table, "owner", "accuracy") == ("7@N00", 16)
    assert places(table) == [f"metadata_1.csv, line {4 if header else 3}"]


@pytest.mark.parametrize("text", [yfcc().replace("\t", ";"), ROW_2013.replace("\n", ",\n")])
def test_a_record_is_never_taken_for_a_header(text):
    with pytest.raises(InputError, match="no header row"):
        read_table(saved(text * 3))


def test_mediaeval_2012_photos():
    table = read_table(saved(PHOTO_2012 + "broken\n" + PHOTO_2012.replace("lisboa : tram", ""), "a.txt"))
    assert item(table, "id", "owner", "latitude", "longitude", "accuracy") == (
        "222",
        "111@N00",
        38.71,
        -9.14,
        16,
    )
    assert item(table, "tags", "taken") == (["lisboa", ":", "tram"], datetime(2009, 8, 11, 14, 13, 20))
    assert item(table, "id", "tags", row=2) == ("222", [])
    assert places(table) == ["a.txt, line 2"]


def test_video_xml():
    assert read_table(saved(VIDEO)).frame.rows() == [
        (
            "9",
            "1@N00",
            "Tram & hill",
            None,
            "são bento, tram",
            "Porto, Portugal",
            ["2@N00", "3@N00"],
            "38.71",
            "-9.14",
        )
    ]


def test_a_video_s_own_location_is_no_home_town():
    video = "<v><VideoID>1</VideoID><Location><Latitude>1</Latitude></Location><Contacts>a, b</Contacts></v>"
    assert read_table(saved(video)).frame["hometown", "contacts"].rows() == [(None, ["a", "b"])]


def test_a_folder_of_videos():
    Path("videos").mkdir()
    with pytest.raises(InputError, match="no MediaEval video XML"):
        read_table("videos")
    for name, content in {"a.xml": VIDEO, "b.XML": VIDEO[:99], "c": VIDEO, "d.jpg": "x"}.items():
        saved(content, f"videos/{name}")
    table = read_table("videos")
    assert table.frame["xml_file", "id"].rows() == [("a.xml", "9"), ("b.XML", None), ("c", "9")]
    assert len(table.problems) == 1
    assert "b.XML is not well-formed" in table.problems[0]


def test_xml_entities_are_refused():
    with pytest.raises(InputError, match="entities"):
        read_table(saved('<!DOCTYPE v [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><v><VideoID>&b;</VideoID></v>'))


@pytest.mark.parametrize("name", ["me13pt_run1", "a.csv", "a.run", "run.1"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_run_files_in(name, encoding):
    table = read_table(saved("1;38.7;-9.1\n2;1e-3;2,5;40\noops\nab12;NaN;NaN\n".encode(encoding), name))
    assert table.frame.rows() == [
        *(("1", 38.7, -9.1, None), ("2", 0.001, 2.5, 40)),
        *((None, None, None, None), ("ab12", None, None, None)),
    ]
    assert places(table) == [f"{name}, line 3"]


def test_run_files_out():
    frame = pl.DataFrame(
        {
            "photoID": [1, 2, 3],
            "estimated_latitude": [38.7, None, 0.00001],
            "estimated_longitude": [-9.1, None, 2.0],
            "radius_km": [4.5, None, None],
        }
    )
    write_table(frame, "a.run")
    assert Path("a.run").read_text() == "1;38.7;-9.1;4.5\n3;0.00001;2\n"
    for unfit in (frame.drop("photoID"), frame.with_columns(photoID=pl.lit("a;b"))):
        with pytest.raises(OutputError, match="needs an id"):
            write_table(unfit, "b.run")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id;lat;lon\n1;38.7;-9.1\n2;38.7;-9.1\n", ["id", "lat", "lon"]),
        ("nr;x;y\n1;38.7;-9.1\n2;38.7;-9.1\n", ["nr", "x", "y"]),
        ("Holiday;;\nid;lat;lon\n1;38.7;-9.1\n2;38.7;-9.1\n", ["id", "lat", "lon"]),
        ("2019;;\nid;lat;lon\n1;38.7;-9.1\n2;38.7;-9.1\n", ["id", "lat", "lon"]),
        ("city;2019;2020\nPorto;1.5;2.5\n", ["city", "2019", "2020"]),
        ("tags\n2019\n2020\n", ["tags"]),
        (
            HEADER_2013.replace("photoTags", "title") + ROW_2013 * 3,
            HEADER_2013.strip().replace("photoTags", "title").split(","),
        ),
        ("\t".join("abcdefghijklmnopqrstuvw") + "\n" + yfcc() * 3, list("abcdefghijklmnopqrstuvw")),
    ],
)
def test_ordinary_tables_are_not_mistaken(text, columns):
    assert read_table(saved(text)).frame.columns == columns
