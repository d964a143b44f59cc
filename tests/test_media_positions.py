"""Positions, times and kinds of file as other programs really write them."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import av
import polars as pl
import pytest
from PIL import Image

import wherefrom
from tests.media_files import at, gps, photo, sidecar, video
from wherefrom.errors import InputError
from wherefrom.formats import read_table
from wherefrom.formats.media import library
from wherefrom.formats.media.metadata import iso_6709, position
from wherefrom.formats.media.scan import read_file, read_media
from wherefrom.formats.media.sidecars import fingerprint
from wherefrom.pipeline.inputs import Reader

NOON = "2019:05:31 12:00:00"
VIENNA = (("exif:GPSLatitude", "48,15N"), ("exif:GPSLongitude", "16,30E"))
DJI = 'xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/"'


def rows(source, *columns):
    return {Path(path).name: cells for path, *cells in read_table(source).frame["path", *columns].rows()}


def dji(name, value):
    return f"<drone-dji:{name} {DJI}>{value}</drone-dji:{name}>"


def iptc_location(kind):
    inside = "<exif:GPSLatitude>33,30S</exif:GPSLatitude><exif:GPSLongitude>70,45W</exif:GPSLongitude>"
    return (f"ext:Location{kind}", f'<rdf:Bag><rdf:li rdf:parseType="Resource">{inside}</rdf:li></rdf:Bag>')


@pytest.mark.parametrize(
    ("north", "east", "references", "expected"),
    [
        ("47.61", "122.33", "NW", (47.61, -122.33)),
        ("33.5", "151.2", ("South", "East"), (-33.5, 151.2)),
        ("-33.5", "-70.75", "SW", (-33.5, -70.75)),
        ("33,30S", "70,45W", "NE", (-33.5, -70.75)),
        ("36,6N", "244,48E", "", (36.1, -115.2)),
        ("36.1", "244.8", "", (36.1, -115.2)),
        ("50,05,250000,N", "14,25,100000,E", "", (50.0875, 14.418333)),
        ("47,6754N", "8,5E", "", (47.6754, 8.5)),
        ("-34,6", "-58,38", "", (-34.6, -58.38)),
        ("10,30,36,0S", "20,15,18,0E", "", (-10.51, 20.255)),
        ("10,30,36S", "20,15,18E", "", (-10.51, 20.255)),
        ("10° 30' 36,0\" S", "20 deg 15' 18.00\" E", "", (-10.51, 20.255)),
        ("N 10.5", "\u221220.25", "", (10.5, -20.25)),
        ("51.48", "-5e-04", "", (51.48, -0.0005)),
        ("95,0N", "10,0E", "", None),
        ("10,0E", "50,0N", "", None),
        ("48,75.5N", "16,2.5E", "", None),
        ("48.2", "16.3", "NO", None),
        ("36.1N", "244.8W", "", None),
    ],
)
def test_angles(north, east, references, expected):
    found = position(north, east, references=tuple(references) or (None, None))
    assert found == (expected and pytest.approx(expected))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("+3606.75-11510.33/", (36.1125, -115.172167)),
        ("-333000+1511200+012CRSWGS_84/", (-33.5, 151.2)),
        ("+003036.0-0001518.0/", (0.51, -0.255)),
        ("+48,2100+016,3700/", (48.21, 16.37)),
        ("+36.1+244.8/", (36.1, -115.2)),
        ("+5.5-3.25/", (5.5, -3.25)),
        ("+3606.75-115.17/", None),
        ("+3675.00-11510.33/", None),
    ],
)
def test_iso_6709(written, expected):
    assert iso_6709(written) == (expected and pytest.approx(expected))


@pytest.mark.parametrize(
    "properties",
    [
        [iptc_location("Created")],
        [dji("GpsLatitude", "-33.5"), dji("GpsLongitude", "-70.75")],
        [dji("GpsLatitude", "-33.5"), dji("GpsLongtitude", "-70.75")],
        [dji("Latitude", "-33.5"), dji("Longitude", "-70.75")],
        [
            *(("exif:GPSLatitude", "33.5"), ("exif:GPSLatitudeRef", "S")),
            *(("exif:GPSLongitude", "70.75"), ("exif:GPSLongitudeRef", "W")),
        ],
        [iptc_location("Created"), *VIENNA, ("exif:GPSProcessingMethod", "wherefrom estimate")],
    ],
)
def test_positions_in_xmp(tmp_path, properties):
    found = read_file(str(sidecar(tmp_path / "a.xmp", *properties)))
    assert (found.position, found.problems) == ((-33.5, -70.75), ())


@pytest.mark.parametrize(
    "make",
    [
        lambda path: sidecar(path.with_suffix(".xmp"), VIENNA[0]),
        lambda path: sidecar(path.with_suffix(".xmp"), ("exif:GPSLatitude", "148,15N"), VIENNA[1]),
        lambda path: sidecar(path.with_suffix(".xmp"), iptc_location("Shown")),
        lambda path: sidecar(path.with_suffix(".xmp"), '<g:lat xmlns:g="urn:geo/">48.2</g:lat>'),
        lambda path: photo(path, gps("99/1 0/1 0/1 N", "9/1 0/1 0/1 E")),
        lambda path: photo(path, gps("9/1 0/1 0/1  ", "9/1 0/1 0/1  ")),
        lambda path: video(path.with_suffix(".mp4"), {"location": "48.2 N; 16.3 E"}),
    ],
)
def test_what_looks_like_a_position_is_named_and_not_written_over(tmp_path, make):
    made = make(photo(tmp_path / "a.jpg"))
    path = made if made.suffix == ".mp4" else tmp_path / "a.jpg"
    [problem] = read_table(path).problems
    assert f"{made} holds what looks like a position" in problem
    estimates = {"estimated_latitude": 1.0, "estimated_longitude": 2.0, "radius_km": 1.0}
    outcome = wherefrom.write(pl.DataFrame({"path": str(path), **estimates}))
    assert (outcome.changed, list(outcome.skipped)) == ([], [path])


def test_no_fix_and_names_are_no_problem(tmp_path):
    photo(tmp_path / "a.jpg", gps("0/0 0/0 0/0 N", "0/1 0/1 0/1000 E"))
    sidecar(tmp_path / "a.xmp", dji("GpsLatitude", "+0.000000"), dji("GpsLongitude", "+0.000000"))
    video(tmp_path / "b.mp4", {"location": "Route 66"})
    video(tmp_path / "c.mp4", {"location": "+00.0000+000.0000/"})
    video(tmp_path / "d.mp4", {"location": "+00.0000+000.0000+012.5/"})
    assert read_table(tmp_path).problems == []


@pytest.mark.parametrize("others", [0, 70])
@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("IMG_1.JPG", "IMG_1.jpg.xmp"),
        ("old town.jpg", "Old Town.JPG.XMP"),
        ("IMG_1.jpg", "img_1.xmp"),
        ("a.jpg", "a.jpg.Xmp"),
        ("caf\u00e9.jpg", "cafe\u0301.jpg.xmp"),
    ],
)
def test_a_sidecar_spelt_otherwise(tmp_path, name, beside, others):
    path = photo(tmp_path / name)
    sidecar(tmp_path / beside, *VIENNA)
    for number in range(others):
        (tmp_path / f"{number}.aae").touch()
    assert read_media(path).position == (48.25, 16.5)
    expected = {name: [48.25, fingerprint(path)]}
    assert rows(tmp_path, "latitude", "fingerprint") == rows(path, "latitude", "fingerprint") == expected


def test_a_sidecar_stays_with_the_file_that_it_fits_exactly(tmp_path):
    photo(tmp_path / "a.jpg")
    if (tmp_path / "A.JPG").exists():
        pytest.skip("this file system ignores case")
    other = photo(tmp_path / "A.JPG")
    sidecar(tmp_path / "a.jpg.xmp", *VIENNA)
    assert rows(tmp_path, "latitude") == {"a.jpg": [48.25], "A.JPG": [None]}
    assert read_media(other).position is None


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("opening", ["", "\ufeff", '\ufeff<?xml version="1.0" encoding="UTF-16"?>\r\n'])
def test_utf16_sidecar(tmp_path, encoding, opening):
    path = sidecar(tmp_path / "a.xmp", *VIENNA, ("dc:subject", ["東京"]))
    path.write_bytes((opening + path.read_text(encoding="utf-8")).encode(encoding))
    found = read_file(str(path))
    assert (found.position, found.keywords, found.problems) == ((48.25, 16.5), ("東京",), ())


def test_create_date_counts_only_without_a_time_taken(tmp_path):
    made = {"Xmp.xmp.CreateDate": "2021-07-03T10:04:45-07:00"}
    photo(tmp_path / "xmp.jpg", made)
    photo(tmp_path / "exif.jpg", {"Exif.Photo.DateTimeDigitized": NOON})
    photo(tmp_path / "both.jpg", made | at(NOON))
    photo(tmp_path / "edited.jpg", at(NOON))
    adobe = '<x:CreateDate xmlns:x="http://ns.adobe.com/xap/1.0/">2021-07-03T10:04:45</x:CreateDate>'
    sidecar(tmp_path / "edited.xmp", adobe)
    assert rows(tmp_path, "taken", "utc_offset") == {
        "xmp.jpg": [datetime(2021, 7, 3, 10, 4, 45), -420],
        **{name: [datetime(2019, 5, 31, 12), None] for name in ("exif.jpg", "both.jpg", "edited.jpg")},
    }


@pytest.mark.parametrize(
    ("in_takeout", "in_sidecar", "expected"),
    [
        ("1998-08-02 09:00", None, "1998-08-02 09:00"),
        ("2019-06-01 12:00", None, "2019-06-01 12:00"),
        ("2019-05-31 15:07", None, "2019-05-31 15:07"),
        ("2019-05-31 06:15", None, "2019-05-31 12:00"),  # a zone
        ("2019-05-31 18:59:20", None, "2019-05-31 12:00"),
        ("2023-01-01 00:00", None, "2019-05-31 12:00"),  # the upload
        ("1998-08-02 09:00", "2019-05-31T12:00", "1998-08-02 09:00"),
        ("1998-08-02 09:00", "2001-01-01T08:00", "2001-01-01 08:00"),
    ],
)
def test_a_date_corrected_in_takeout(tmp_path, in_takeout, in_sidecar, expected):
    def stamp(clock):
        return {"timestamp": str(int(datetime.fromisoformat(clock).replace(tzinfo=UTC).timestamp()))}

    photo(tmp_path / "a.jpg", at(NOON))
    described = {"photoTakenTime": stamp(in_takeout), "creationTime": stamp("2023-01-01")}
    (tmp_path / "a.jpg.json").write_text(json.dumps(described))
    if in_sidecar:
        sidecar(tmp_path / "a.jpg.xmp", ("exif:DateTimeOriginal", in_sidecar))
    assert rows(tmp_path, "taken") == {"a.jpg": [datetime.fromisoformat(expected)]}


def test_screenshots_with_ordinary_names_get_no_answer(tmp_path):
    photo(tmp_path / "a.jpg", at(NOON) | gps("50/1 5/1 0/1 N", "14/1 25/1 0/1 E"))
    for name, key, comment in [
        ("IMG_1.PNG", "Xmp.exif.UserComment", "Screenshot"),
        ("IMG_2.jpg", "Exif.Photo.UserComment", "charset=Ascii Screenshot"),
        ("IMG_3.jpg", "Exif.Photo.UserComment", "charset=Unicode Screenshot"),
        ("IMG_4.jpg", "Exif.Image.ImageDescription", "Screenshot"),
        ("IMG_5.jpg", "Exif.Photo.UserComment", "Not a Screenshot"),
    ]:
        photo(tmp_path / name, at(NOON) | {key: comment})
    placed = wherefrom.locate(tmp_path).drop_nulls("estimated_latitude")
    assert [Path(path).name for path in placed["path"]] == ["IMG_5.jpg", "a.jpg"]


def clip(path, container, tags, after_frame=b""):
    with av.open(str(path), "w", format=container) as output:
        output.metadata.update(tags)
        stream = output.add_stream("mpeg4", rate=25)
        stream.cctx.width = stream.cctx.height = 16
        for _ in range(30):
            for packet in stream.encode(av.VideoFrame(16, 16, "yuv420p")):
                longer = av.Packet(bytes(packet) + after_frame)
                longer.stream, longer.pts, longer.dts = stream, packet.pts, packet.dts
                output.mux(longer)


def test_more_kinds_of_file_and_a_count_of_the_rest(tmp_path, caplog):
    clip(
        tmp_path / "a.mkv", "matroska", {"creation_time": "2019-05-31T12:00:00Z", "location": "+10.5+020.5/"}
    )
    clip(tmp_path / "b.AVI", "avi", {"date": "2019-05-31 12:00:00"})
    avchd = bytes.fromhex(
        "17ee8c60f84d11d98cd60800200c9a66 4d44504d 0a 1802201905 1931120000"
        "b153000003 00b2002100 01b3001e00 01b4000003 0001 b557000003 00b6004600 01b7002d00 01b8000003 0001"
    )
    clip(tmp_path / "c.MTS", "mpegts", {}, avchd)
    Image.new("P", (4, 4)).save(tmp_path / "d.gif")
    packet = sidecar(tmp_path / "e.gif", *VIENNA).read_bytes()
    extension = b"\x21\xff\x0bXMP DataXMP" + packet + bytes([1, *range(255, -1, -1), 0])
    (tmp_path / "e.gif").write_bytes((tmp_path / "d.gif").read_bytes()[:-1] + extension + b";")
    resource = b"8BIM\x04\x24\0\0" + len(packet).to_bytes(4) + packet + b"\0" * (len(packet) % 2)
    header = b"8BPS" + bytes.fromhex("0001 000000000000 0001 00000001 00000001 0008 0001 00000000")
    (tmp_path / "f.psd").write_bytes(header + len(resource).to_bytes(4) + resource + bytes(7))
    for name in ("1.pdf", "2.PDF", "3.zip", "Thumbs.db", "a.aae"):
        (tmp_path / name).touch()
    noon = datetime(2019, 5, 31, 12)
    assert read_table(tmp_path).problems == []
    assert rows(tmp_path, "taken", "latitude", "longitude") == {
        "a.mkv": [noon, 10.5, 20.5],
        "b.AVI": [noon, None, None],
        "c.MTS": [noon, -33.5, -70.75],
        "d.gif": [None, None, None],
        "e.gif": [None, 48.25, 16.5],
        "f.psd": [None, 48.25, 16.5],
    }
    assert "passed over 3 of its files for their kind: 2 .pdf, 1 .zip. Unpack" in caplog.text


@pytest.mark.parametrize("name", ["takeout.zip", "takeout-001.TGZ", "photos.tar.gz", "flickr.7z"])
def test_an_archive_is_to_be_unpacked(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    for given in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match="Unpack"):
            read_table(given)


def test_many_files_list_their_folder_once_and_keep_their_order(tmp_path, monkeypatch):
    listed, list_folder = [], library.list_folder
    monkeypatch.setattr(library, "list_folder", lambda folder: listed.append(folder) or list_folder(folder))
    paths = [photo(tmp_path / name, {"Xmp.dc.title": name}) for name in ("c.jpg", "a.jpg", "b.jpg", "d.jpg")]
    photo(tmp_path / "a.png")
    given = [*paths[:2], pl.DataFrame({"title": ["row"]}), paths[2], paths[0]]
    assert Reader().read(given).items["title"].to_list() == ["c.jpg", "a.jpg", "row", "b.jpg", "c.jpg"]
    assert listed == [os.fspath(tmp_path)]
