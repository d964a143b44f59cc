import json
import unicodedata
from datetime import datetime

import polars as pl
import pytest
from PIL import Image

from wherefrom.errors import InputError
from wherefrom.formats import read_table, write_table
from wherefrom.formats.takeout import TakeoutNames

LONG = "a very long name that Google Takeout will have to clip"
FLICKR_PHOTO = {
    "id": "4200000001",
    "name": "Tram",
    "date_taken": "2019-05-18 14:00:00",
    "date_imported": "2019-05-19 01:00:00",
    "photopage": "https://www.flickr.com/photos/ana/4200000001/",
    "geo": [{"latitude": "38710000", "longitude": "-140000", "accuracy": "16"}],
    "tags": [{"tag": "tram 28"}, {"tag": "uploaded:by=phone"}],
}
SEARCH = {
    "photos": {
        "perpage": 2,
        "photo": [
            {
                "id": "1",
                "owner": "7@N01",
                "title": "=Tram",
                "tags": "lisboa a:b=c",
                "latitude": 0,
                "longitude": 0,
            },
            {
                "id": 2,
                "description": {"_content": "Greenwich"},
                "datetaken": "2019-01-01 00:00:00",
                "datetakengranularity": "6",
                "latitude": "51.4779",
                "longitude": 0,
            },
        ],
    },
    "stat": "ok",
}
SEARCH_XML = """<?xml version="1.0"?><rsp stat="ok"><photos perpage="2">
<photo id="1" owner="7@N01" title="=Tram" tags="lisboa a:b=c" latitude="0" longitude="0"/>
<photo id="2" datetaken="2019-01-01 00:00:00" datetakengranularity="6" latitude="51.4779" longitude="0">
<description>Greenwich</description></photo></photos></rsp>"""


def takeout(title="IMG.jpg", latitude=0.0, longitude=0.0, **more):
    position = {"latitude": latitude, "longitude": longitude}
    return {"title": title, "photoTakenTime": {"timestamp": "1558181205"}, "geoData": position, **more}


def save(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        Image.new("RGB", (8, 8)).save(path, "JPEG")
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8")
    return path


@pytest.mark.parametrize(
    ("media", "expected"),
    [
        ("IMG.jpg", "IMG.jpg.json"),
        ("IMG(1).jpg", "IMG.jpg(1).json"),
        ("IMG(2).jpg", None),
        ("IMG(3).jpg", "IMG(3).jpg.json"),
        ("IMG-edited.jpg", "IMG.jpg.json"),
        ("IMG-bearbeitet(1).jpg", "IMG.jpg(1).json"),
        (unicodedata.normalize("NFD", "IMG-modifié.jpg"), "IMG.jpg.json"),
        ("IMG-porto.jpg", None),
        ("IMG.png", None),
        ("B.HEIC", "B.HEIC.supplemental-metadata.json"),
        ("B.MP4", "B.HEIC.supplemental-metadata.json"),
        ("B(1).HEIC", "B.HEIC.supplemental-metadata(1).json"),
        ("PXL_20231006_063851485.NIGHT.jpg", "PXL_20231006_063851485.NIGHT.jpg.supplemental-.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json"),
        (f"{LONG[:44]}-ed.jpg", f"{LONG[:44]}.j.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
    ],
)
def test_takeout_names(media, expected):
    names = [
        *("IMG.jpg.json", "IMG.jpg(1).json", "IMG(3).jpg.json", "metadata.json"),
        *("B.HEIC.supplemental-metadata.json", "B.HEIC.supplemental-metadata(1).json"),
        "PXL_20231006_063851485.NIGHT.jpg.supplemental-.json",
        *(f"{LONG[:46]}.json", f"{LONG[:46]}(1).json", f"{LONG[:44]}.j.json", f"{LONG[:41]}.jpg..json"),
    ]
    assert TakeoutNames(names).json_for(media) == expected


def test_a_takeout_folder_has_a_row_for_each_photo(tmp_path):
    album, rest = (tmp_path / part / "Google Photos" / "Trip" for part in ("Takeout 1", "Takeout 2"))
    for name in ("IMG.jpg", "IMG-edited.jpg", "IMG(1).jpg", "parted.jpg", "broken.jpg"):
        save(album / name)
    save(album / "IMG.jpg.json", takeout(latitude=38.71, longitude=-9.14))
    save(album / "IMG.jpg(1).json", takeout(description="In Hamburg"))
    save(rest / "parted.jpg.json", takeout("parted.jpg", geoDataExif={"latitude": 1.5, "longitude": 2.5}))
    save(album / "broken.jpg.json", '{"title": ')
    save(album / "métadonnées.json", {"title": "Trip", "date": {"timestamp": "1"}, "access": "protected"})
    table = read_table(tmp_path)
    taken = datetime(2019, 5, 18, 12, 6, 45)
    rows = table.frame.select("title", "description", "taken", "utc_offset", "latitude").rows()
    assert dict(zip(table.frame["folder"].str.extract("([^/]*)$"), rows, strict=True)) == {
        "IMG": (None, None, taken, 0, 38.71),
        "IMG-edited": (None, None, taken, 0, 38.71),
        "IMG(1)": (None, "In Hamburg", taken, 0, None),
        "parted": (None, None, taken, 0, 1.5),
        "broken": (None,) * 5,
    }
    [problem] = table.problems
    assert "broken.jpg.json is not valid JSON" in problem
    with pytest.raises(InputError, match="album"):
        read_table(album / "métadonnées.json")


def test_files_of_one_name_in_ordinary_folders_do_not_share_a_json(tmp_path):
    save(tmp_path / "2018" / "Trip" / "IMG.jpg")
    save(tmp_path / "2019" / "Trip" / "IMG.jpg.json", takeout(latitude=38.71, longitude=-9.14))
    assert read_table(tmp_path).frame["latitude"].to_list() == [None]


def test_a_lone_takeout_file_prefers_the_corrected_position(tmp_path):
    photo = takeout(latitude=38.71, longitude=-9.14, geoDataExif={"latitude": 1, "longitude": 2})
    frame = read_table(save(tmp_path / "a.json", photo)).frame
    assert frame.select("title", "latitude", "longitude").rows() == [("IMG.jpg", 38.71, -9.14)]


@pytest.mark.parametrize("name", ["tram-28_4200000001_o.jpg", "4200000001_0123456789_o.jpg"])
def test_a_flickr_export_is_paired_across_folders(tmp_path, name):
    save(tmp_path / "data-download-1" / name)
    save(tmp_path / "account" / "photo_4200000001.json", FLICKR_PHOTO)
    save(tmp_path / "account" / "albums.json", {"albums": []})
    for folder in (tmp_path, tmp_path / "account"):
        [row] = read_table(folder).frame.to_dicts()
        assert (row["title"], row["latitude"], row["longitude"]) == ("Tram", 38.71, -0.14)
        assert (row["tags"][0], row["taken"]) == ("tram 28", datetime(2019, 5, 18, 14))


@pytest.mark.parametrize("content", [json.dumps(SEARCH), f"jsonFlickrApi({json.dumps(SEARCH)});", SEARCH_XML])
def test_a_search_reads_alike_in_every_form(tmp_path, content):
    frame = read_table(save(tmp_path / "response", content)).frame
    assert frame.drop("uploaded", "hometown", "accuracy").rows() == [
        ("1", "7@N01", "=Tram", None, ["lisboa"], ["a:b=c"], None, None, None),
        ("2", None, None, "Greenwich", [], [], None, 51.4779, 0.0),
    ]


def test_get_info_keeps_raw_tags_and_not_the_looked_up_town(tmp_path):
    xml = """<rsp stat="ok"><photo id="5" dateuploaded="86400"><owner nsid="7@N01" location="Leeds"/>
    <title>Robot</title><dates taken="2011-04-02 18:55:46"/><tags><tag raw="New York">newyork</tag></tags>
    <location latitude="40.7" longitude="-74" accuracy="13"><locality>Soho</locality></location>
    </photo></rsp>"""
    times = datetime(2011, 4, 2, 18, 55, 46), datetime(1970, 1, 2)
    assert read_table(save(tmp_path / "a.xml", xml)).frame.rows() == [
        ("5", "7@N01", "Robot", None, ["New York"], [], *times, "Leeds", 13, 40.7, -74.0)
    ]


def test_a_stranger_s_title_never_becomes_a_formula(tmp_path):
    table = read_table(save(tmp_path / "a.json", SEARCH))
    write_table(table.frame, tmp_path / "out.csv", template=table)
    assert pl.read_csv(tmp_path / "out.csv")["title"][0] == "'=Tram"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", '<!DOCTYPE rsp [<!ENTITY a "b">]><rsp stat="ok">&a;</rsp>', "declares XML entities"),
        ("a.xml", '<rsp stat="fail"><err code="100" msg="Invalid API Key"/></rsp>', "Invalid API Key"),
        ("a.json", {"stat": "fail", "code": 1, "message": "Photo not found"}, "Photo not found"),
        ("a.json", json.dumps(SEARCH)[:-30], "not valid JSON"),
        ("a.json", {"something": "else"}, "not from Google Takeout"),
    ],
)
def test_bad_responses_are_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(tmp_path / name, content))
