import csv
import os
import sys
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from PIL import Image

import wherefrom
from tests.media_files import at, gps, photo, sidecar, video
from wherefrom.errors import InputError
from wherefrom.formats import read_batches, read_table, write_table
from wherefrom.formats.media import library, scan
from wherefrom.formats.media.scan import read_file, read_media
from wherefrom.formats.media.sidecars import fingerprint

NOON = "2019:05:31 12:00:00"
SANTIAGO = gps("33/1 30/1 0/1 S", "70/1 45/1 0/0 W")
LISBON = (("exif:GPSLatitude", "38,45N"), ("exif:GPSLongitude", "9,7,30W"))
OURS = ("exif:GPSProcessingMethod", "wherefrom estimate")


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "Pictures").mkdir()
    return tmp_path / "Pictures"


@pytest.fixture
def reads(tmp_path, monkeypatch):
    """The names of the files that are opened, with an empty cache."""
    monkeypatch.setenv("WHEREFROM_CACHE", str(tmp_path / "cache"))
    names = []
    monkeypatch.setattr(library, "read_file", lambda path: names.append(Path(path).name) or read_file(path))
    return names


def by_name(source, *columns):
    rows = read_table(source).frame.select("path", *columns).rows()
    return {Path(path).name: cells[0] if len(cells) == 1 else tuple(cells) for path, *cells in rows}


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp", "DNG"])
def test_a_photo(pictures, ending):
    tags = SANTIAGO | at(NOON, "-04:00") | {"Xmp.dc.title": "Río", "Xmp.dc.subject": "a, b"}
    tags |= {"Exif.Image.Make": "Canon", "Exif.Image.Model": "Canon R5", "Exif.Photo.BodySerialNumber": "042"}
    tags |= {"Exif.Image.ImageDescription": "OLYMPUS DIGITAL CAMERA  ", "Xmp.photoshop.City": "Maipú"}
    path = photo(pictures / "2019 Chile" / f"A.{ending}", tags)
    [row] = read_table(pictures).frame.to_dicts()
    assert {name: cell for name, cell in row.items() if cell is not None} == {
        "path": str(path),
        "fingerprint": fingerprint(path),
        "owner": "me",
        "folder": "Pictures/2019 Chile/A",
        "tags": ["a, b"],
        "title": "Río",
        "city": "Maipú",
        "taken": datetime(2019, 5, 31, 12),
        "utc_offset": -240,
        "camera": "Canon R5 #42",
        "latitude": -33.5,
        "longitude": -70.75,
    }
    assert read_table(path).frame.to_dicts() == [row | {"folder": "A"}]


def test_avif(pictures):
    exif = Image.Exif()
    exif[0x8769] = {0x9003: NOON}
    Image.new("RGB", (16, 16)).save(pictures / "a.avif", exif=exif)
    assert by_name(pictures, "taken") == {"a.avif": datetime(2019, 5, 31, 12)}


def test_iptc_in_either_encoding_and_keywords_for_windows(pictures):
    fields = {"City": "K_ln", "Keywords": "Výlet", "SubLocation": "Dom", "ProvinceState": "NRW"}
    path = photo(pictures / "a.jpg", {f"Iptc.Application2.{name}": text for name, text in fields.items()})
    path.write_bytes(path.read_bytes().replace(b"K_ln", b"K\xf6ln"))
    photo(
        pictures / "b.jpg", {"Exif.Image.XPKeywords": " ".join(map(str, "東京;tram\0".encode("utf-16-le")))}
    )
    assert by_name(pictures, "tags", "location", "city", "state") == {
        "a.jpg": (["Výlet"], "Dom", "Köln", "NRW"),
        "b.jpg": (["東京", "tram"], None, None, None),
    }


def test_people_are_not_left_as_plain_keywords(pictures):
    photo(pictures / "a.jpg", {"Iptc.Application2.Keywords": "Paris"})
    sidecar(
        pictures / "a.xmp",
        ("dc:subject", ["Paris", "Austin", "Sofia"]),
        ("lr:hierarchicalSubject", ["People|Paris"]),
        ("digiKam:TagsList", ["People/Paris", "Places/USA/Austin"]),
        '<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>'
        '<rdf:li mwg-rs:Name="Sofia" mwg-rs:Type="Face"/><rdf:li mwg-rs:Name="Austin" mwg-rs:Type="Focus"/>'
        "</rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>",
        '<ext:LocationCreated><rdf:Bag><rdf:li ext:City="Waco"/></rdf:Bag></ext:LocationCreated>',
    )
    tags = ["Austin", "People|Sofia", "People|Paris", "Places|USA|Austin"]
    assert by_name(pictures, "tags", "city") == {"a.jpg": (tags, "Waco")}


def test_zeros_are_missing_but_greenwich_is_not(pictures):
    photo(pictures / "a.jpg", gps("0/1 0/1 0/1 N", "0/1 0/1 0/1 E") | at("0000:00:00 00:00:00"))
    photo(pictures / "b.jpg", gps("0/0 0/0 0/0 N", "9/1 0/1 0/1 E") | at("    :  :     :  :  "))
    photo(pictures / "c.jpg", gps("514779/10000 0/1 0/1 N", "0/1 0/1 0/1 E"))
    assert by_name(pictures, "latitude", "longitude", "taken") == {
        "a.jpg": (None, None, None),
        "b.jpg": (None, None, None),
        "c.jpg": (51.4779, 0.0, None),
    }


def test_video_times_are_utc_unless_zoned(pictures):
    utc = {"creation_time": "2019-06-01T00:32:00Z"}
    video(pictures / "a.mp4", utc | {"location": "-33.8570-070.6000/", "title": "Río"})
    apple = {"creationdate": "2019-05-31T20:32:00-0400", "keywords": "tram,Lisboa", "model": "iPhone 6"}
    video(pictures / "b.mov", utc | {f"com.apple.quicktime.{name}": text for name, text in apple.items()})
    assert by_name(pictures, "taken", "utc_offset", "longitude", "title", "tags", "camera") == {
        "a.mp4": (datetime(2019, 6, 1, 0, 32), 0, -70.6, "Río", [], None),
        "b.mov": (datetime(2019, 5, 31, 20, 32), -240, None, None, ["tram", "Lisboa"], "iPhone 6"),
    }


def test_a_z_after_the_cameras_local_time_is_not_believed(pictures):
    photo(pictures / "a.jpg", at(NOON) | {"Xmp.exif.DateTimeOriginal": "2019-05-31T12:00:00Z"})
    photo(pictures / "b.jpg", at(NOON) | {"Xmp.exif.DateTimeOriginal": "2019-05-31T12:00:00+09:00"})
    photo(pictures / "c.jpg", at(NOON, "+00:00") | {"Xmp.exif.DateTimeOriginal": "2019-05-31T12:00:00"})
    assert by_name(pictures, "utc_offset") == {"a.jpg": None, "b.jpg": 540, "c.jpg": 0}


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp", "a.XMP"])
def test_a_sidecars_position_counts(pictures, name):
    path = photo(pictures / "a.jpg", {"Xmp.dc.subject": "Paris"})
    before = fingerprint(path)
    sidecar(pictures / name, *LISBON)
    assert read_media(path).position == (38.75, -9.125)
    assert by_name(pictures, "latitude", "fingerprint") == {"a.jpg": (38.75, fingerprint(path))}
    assert fingerprint(path) != before
    assert by_name(pictures / name, "longitude") == {name: -9.125}


def test_our_estimates_are_not_positions(pictures):
    marked = SANTIAGO | {"Exif.GPSInfo.GPSProcessingMethod": "charset=Ascii wherefrom estimate"}
    photo(pictures / "embedded.jpg", marked)
    photo(pictures / "copied.jpg", marked)
    sidecar(pictures / "copied.xmp", ("exif:GPSLatitude", "33,30.0001S"), ("exif:GPSLongitude", "70,45W"))
    for name, tags in (("beside", None), ("real", SANTIAGO)):
        photo(pictures / f"{name}.jpg", tags)
        sidecar(pictures / f"{name}.xmp", *LISBON, OURS)
    latitudes = {"embedded.jpg": None, "copied.jpg": None, "beside.jpg": None, "real.jpg": -33.5}
    assert by_name(pictures, "latitude") == latitudes
    assert read_media(pictures / "beside.jpg").estimate == (38.75, -9.125)


def test_a_shot_is_a_stem_and_a_time(pictures):
    photo(pictures / "A.DNG", at(NOON))
    photo(pictures / "A.JPG", at(NOON) | SANTIAGO)
    sidecar(pictures / "A.DNG.xmp", ("dc:subject", ["tram"]))
    video(pictures / "A.MOV", {"creation_time": "2019-05-31T15:59:58Z"})
    photo(pictures / "B.DNG", at(NOON))
    photo(pictures / "B.JPG", at("2021:01:01 09:00:00"))
    sidecar(pictures / "B.xmp", *LISBON)
    shot = (-33.5, ["tram"], datetime(2019, 5, 31, 12))
    assert by_name(pictures, "latitude", "tags", "taken") == dict.fromkeys(
        ("A.DNG", "A.JPG", "A.MOV"), shot
    ) | {
        "B.DNG": (38.75, [], datetime(2019, 5, 31, 12)),
        "B.JPG": (None, [], datetime(2021, 1, 1, 9)),
    }
    assert by_name(pictures / "A.MOV", "latitude", "tags", "taken") == {"A.MOV": shot}


def test_damaged_files_are_named_and_keep_their_rows(pictures):
    whole = photo(pictures / "whole.jpg", SANTIAGO).read_bytes()
    film = video(pictures / "film.mp4", {"title": "tram"}).read_bytes()
    damaged = {"empty.jpg": b"", "head.jpg": whole[:40], "tail.jpg": whole[:-200], "text.heic": b"no photo"}
    damaged |= {"head.mp4": film[:40], "tail.mp4": film[:-5], "text.mov": b"no film"}
    for name, data in (damaged | {"motion.jpg": whole + film}).items():
        (pictures / name).write_bytes(data)
    cut = sidecar(pictures / "whole.xmp", *LISBON)
    cut.write_bytes(cut.read_bytes()[:-30])
    for _ in ("scan", "rescan"):
        table = read_table(pictures)
        assert {Path(problem.split()[0]).name for problem in table.problems} == {*damaged, "whole.xmp"}
    latitudes = by_name(pictures, "latitude")
    assert len(latitudes) == 10
    assert {name for name in latitudes if latitudes[name]} == {"whole.jpg", "tail.jpg", "motion.jpg"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names of any bytes")
def test_what_a_walk_meets(pictures):
    for name in (
        ".trash/a",
        "@eaDir/a",
        "Previews.lrdata/0/a",
        "._a",
        "z/kept",
        "x.photoslibrary/resources/a",
    ):
        photo(pictures / f"{name}.jpg")
    photo(pictures / "odd.jpg", SANTIAGO).rename(pictures / os.fsdecode(b"caf\xe9.jpg"))
    (pictures / "notes.txt").write_text("unknown files are left alone")
    os.mkfifo(pictures / "pipe.jpg")
    for link, target in {
        "z/loop": pictures,
        "alias": pictures / "z",
        "self": "self",
        "gone.jpg": "no",
    }.items():
        (pictures / link).symlink_to(target)
    table = read_table(pictures)
    assert table.frame["folder", "latitude"].rows() == [
        ("Pictures/caf\\xe9", -33.5),
        ("Pictures/gone", None),
        ("Pictures/z/kept", None),
    ]
    assert len(table.problems) == 2


def test_a_rescan_reads_only_what_changed(pictures, reads):
    for name in "abc":
        photo(pictures / f"{name}.jpg", SANTIAGO | at(NOON) | {"Xmp.dc.subject": name})
    first = read_table(pictures).frame
    reads.clear()
    assert read_table(pictures).frame.equals(first)
    assert reads == []
    edited = (pictures / "a.jpg").stat()
    photo(pictures / "a.jpg")
    os.utime(pictures / "a.jpg", ns=(edited.st_atime_ns, edited.st_mtime_ns))
    sidecar(pictures / "b.xmp", *LISBON)
    (pictures / "c.jpg").unlink()
    assert by_name(pictures, "latitude") == {"a.jpg": None, "b.jpg": 38.75}
    assert reads == ["a.jpg", "b.xmp"]
    assert sorted(path.name for path in pictures.iterdir()) == ["a.jpg", "b.jpg", "b.xmp"]


def test_an_interrupted_scan_resumes(pictures, reads, monkeypatch):
    for name in "abc":
        photo(pictures / f"{name}.jpg")
    monkeypatch.setattr(scan, "_FILES_A_JOB", 1)

    def interrupted(path):
        if path.endswith("c.jpg"):
            raise KeyboardInterrupt
        return read_file(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(library, "read_file", interrupted)
        read_table(pictures)
    assert [table.frame.height for table in read_batches(pictures, 2)] == [2, 1]
    assert reads == ["c.jpg"]


def test_a_scan_outlives_its_cache(pictures, reads, tmp_path, monkeypatch, caplog):
    photo(pictures / "a.jpg", SANTIAGO)
    read_table(pictures)
    [cache] = (tmp_path / "cache").iterdir()
    cache.write_bytes(b"damaged" * 100)
    assert by_name(pictures, "latitude") == by_name(pictures, "latitude") == {"a.jpg": -33.5}
    assert len(reads) == 2
    monkeypatch.setenv("WHEREFROM_CACHE", str(cache / "not a folder"))
    assert by_name(pictures, "latitude") == {"a.jpg": -33.5}
    assert caplog.text.count("cannot be kept") == 1


def test_text_from_media_is_no_formula(pictures, tmp_path):
    photo(pictures / "a.jpg", SANTIAGO | {"Xmp.dc.title": "=1+1", "Xmp.dc.subject": "@home"})
    table = read_table(pictures)
    mixed = pl.concat([table.frame, pl.DataFrame({"title": ["=own"]})], how="diagonal")
    write_table(mixed, tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["title"], row["tags"], row["latitude"]) for row in rows] == [
        ("'=1+1", "'@home", "-33.5"),
        ("'=own", "", ""),
    ]


def test_other_folders(pictures):
    with pytest.raises(InputError, match="no photos"):
        read_table(pictures)
    photo(pictures / "frame.jpg")
    (pictures / "1.xml").write_text("<Video><VideoID>7</VideoID></Video>")
    assert read_table(pictures).frame["id"].to_list() == ["7"]


def test_a_folder_is_located(pictures):
    photo(pictures / "a.jpg", {"Xmp.dc.subject": "Kyoto, Japan", "Exif.Image.Model": "R5"})
    assert wherefrom.locate(pictures)["estimated_latitude"][0] == pytest.approx(35.0, abs=0.2)
