"""A new sidecar takes nothing away from its photo, here or in other programs."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from datetime import datetime
from pathlib import Path

import exiv2
import polars as pl
import pytest
from geotag_files import NOON, SANTIAGO, names, photo, table
from media_files import at, gps, tag, video

import wherefrom
from wherefrom.formats.media.photo import read_packet
from wherefrom.formats.media.scan import read_media
from wherefrom.geotag.edits import starting_packet
from wherefrom.geotag.files import Folders

TOKYO = (35.68, 139.76)
READER = Path(__file__).parent / "node_modules" / "exiftool-vendored"
IN_XMP = {
    "Xmp.dc.title": "Tōkyō & 東京",
    "Xmp.dc.description": "Die Straße",
    "Xmp.dc.creator": "Åsa",
    "Xmp.dc.rights": "© Åsa",
    "Xmp.dc.subject": "寺",
    "Xmp.xmp.Rating": "4",
}
IN_IPTC = {
    "Iptc.Envelope.CharacterSet": "\x1b%G",
    "Iptc.Application2.ObjectName": "Tōkyō & 東京",
    "Iptc.Application2.Caption": "Die Straße",
    "Iptc.Application2.Byline": "Åsa",
    "Iptc.Application2.Copyright": "© Åsa",
    "Iptc.Application2.Keywords": "寺",
}
IN_EXIF = {
    "Exif.Image.ImageDescription": "Harbour",
    "Exif.Image.Artist": "Ann",
    "Exif.Image.Copyright": "Ann 2019",
    "Exif.Image.Rating": "3",
}


def needs(is_there, name):
    return pytest.mark.skipif(not is_there and os.environ.get("CI") != "true", reason=f"needs {name}")


def properties(sidecar):
    image = exiv2.ImageFactory.open(sidecar.read_bytes())
    image.readMetadata()
    return {datum.key(): datum.toString().removeprefix('lang="x-default" ') for datum in image.xmpData()}


def windows_text(text):
    return " ".join(map(str, f"{text}\0".encode("utf-16-le")))


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.jpg", IN_XMP, IN_XMP),
        ("é.png", {}, {"Xmp.exif.DateTimeOriginal": "2019-05-04T12:00:00"}),
        ("a.webp", IN_XMP, IN_XMP),
        ("a.tif", IN_IPTC, {key: text for key, text in IN_XMP.items() if ".dc." in key}),
        ("a.jpg", IN_EXIF, {"Xmp.dc.creator": "Ann", "Xmp.dc.rights": "Ann 2019", "Xmp.xmp.Rating": "3"}),
        ("a.jpg", IN_XMP | IN_EXIF, IN_XMP),
        ("a.jpg", IN_XMP | {"Iptc.Application2.Keywords": "a, b"}, {"Xmp.dc.subject": "寺, a, b"}),
        ("a.jpg", {"Exif.Image.XPTitle": windows_text("Москва")}, {"Xmp.dc.title": "Москва"}),
        ("a.jpg", {"Exif.Image.XPKeywords": windows_text("sea;sand")}, {"Xmp.dc.subject": "sea, sand"}),
        ("a.jpg", {"Exif.Photo.UserComment": "charset=Unicode Ελλάδα"}, {"Xmp.exif.UserComment": "Ελλάδα"}),
        ("a.jpg", {"Iptc.Application2.Caption": 'lang="de" <b>'}, {"Xmp.dc.description": 'lang="de" <b>'}),
        ("a.jpg", {"Iptc.Application2.Caption": "one\r\ntwo\x0b"}, {"Xmp.dc.description": "one\r\ntwo"}),
        ("a.jpg", {"Iptc.Application2.City": "Porto"}, {"Xmp.photoshop.City": "Porto"}),
        ("a.jpg", {"Xmp.lr.hierarchicalSubject": "Pets|Rex"}, {"Xmp.lr.hierarchicalSubject": "Pets|Rex"}),
        (
            "a.jpg",
            at(NOON, "-03:30") | {"Exif.Photo.SubSecTimeOriginal": "07"},
            {"Xmp.exif.DateTimeOriginal": "2019-05-04T12:00:00.07-03:30"},
        ),
    ],
)
def test_it_starts_from_the_photos_metadata(album, name, tags, expected):
    path = photo(album / name)
    before = read_media(tag(path, tags) if tags else path)
    [sidecar] = wherefrom.write(table(path)).changed
    assert properties(sidecar).items() >= expected.items()
    assert read_media(path)._replace(provenance=()) == before._replace(estimate=SANTIAGO)


def test_faces_and_unknown_properties_are_copied_but_not_applied_edits_or_the_files_layout(album):
    packet = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
      xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:odd="urn:odd/"
      xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" xmlns:darktable="http://darktable.sf.net/"
      xmlns:GCamera="http://ns.google.com/photos/1.0/camera/"
      odd:Shelf="7" crs:Exposure2012="+1.0" GCamera:MotionPhoto="1">
      <darktable:history><rdf:Seq><rdf:li darktable:operation="exposure"/></rdf:Seq></darktable:history>
      <mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>
        <rdf:li mwg-rs:Name="Paris" mwg-rs:Type="Face"/><rdf:li mwg-rs:Name="Bo" mwg-rs:Type="Face"/>
      </rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
    </rdf:Description></rdf:RDF></x:xmpmeta>"""
    [sidecar] = wherefrom.write(table(photo(album / "a.jpg", xmp=packet.encode()))).changed
    copied = properties(sidecar)
    assert {"7", "Paris", "Bo"} <= set(copied.values())
    assert not {key.split(".")[1] for key in copied} & {"crs", "darktable", "GCamera"}


def test_a_shared_one_has_the_metadata_of_the_whole_shot(album):
    raw = tag(photo(album / "A.tif"), {"Xmp.xmp.Rating": "5", "Xmp.dc.subject": "tram"}).rename(
        album / "A.NEF"
    )
    jpeg = tag(photo(album / "A.JPG"), IN_XMP)
    [sidecar] = wherefrom.write(table(jpeg, raw), sidecar_names="adobe").changed
    assert (
        properties(sidecar).items()
        >= (IN_XMP | {"Xmp.xmp.Rating": "5", "Xmp.dc.subject": "tram, 寺"}).items()
    )


def test_the_copy_does_not_hide_later_edits_of_the_photo(album):
    path = tag(photo(album / "a.jpg"), IN_XMP | {"Xmp.photoshop.City": "Porto"})
    [sidecar] = wherefrom.write(table(path)).changed
    tag(photo(path, taken="2020:01:02 03:04:05"), {"Xmp.dc.title": "Kyoto", "Xmp.dc.subject": "shrine"})
    now = read_media(path)
    assert (now.title, now.keywords, now.city) == ("Kyoto", ("shrine",), None)
    assert now.taken == datetime(2020, 1, 2, 3, 4, 5)
    sidecar.write_bytes(sidecar.read_bytes().replace(b"Porto", b"Nara"))
    assert read_media(path).city == "Nara"


def test_an_embedded_estimate_is_not_copied_as_a_real_position_or_name(album):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path, at=TOKYO), embed=True, fill_names=True)
    copied = starting_packet([path])
    assert b"GPSLatitude" not in copied
    known = read_packet(copied)
    assert (known.position, known.city, known.country) == (None, None, None)


@pytest.mark.parametrize(
    ("raw", "jpeg", "expected"),
    [(0o600, 0o600, 0o600), (0o644, 0o640, 0o640), (0o400, 0o644, 0o600), (0o777, 0o755, 0o644)],
)
def test_it_is_no_more_readable_than_its_photos(album, raw, jpeg, expected):
    paths = photo(album / "A.NEF"), photo(album / "A.JPG")
    for path, mode in zip(paths, (raw, jpeg), strict=True):
        path.chmod(mode)
    [sidecar] = wherefrom.write(table(*paths), sidecar_names="adobe").changed
    assert stat.S_IMODE(sidecar.stat().st_mode) | expected == expected
    assert os.access(sidecar, os.R_OK | os.W_OK)


@pytest.mark.parametrize(("raw", "other"), [("A.NEF", "A.jpg"), ("b 1.cr2", "b 1.png"), ("C.ARW", "C.tif")])
@pytest.mark.parametrize("other_radius_km", [None, 1.0, 900.0])
def test_a_raw_file_gets_adobes_name_beside_an_undated_file_of_its_stem(album, raw, other, other_radius_km):
    raw, other = photo(album / raw), photo(album / other, taken=None)
    rows = [table(raw), *([table(other, at=TOKYO, radius_km=other_radius_km)] if other_radius_km else [])]
    changed = wherefrom.write(pl.concat(rows), sidecar_names="adobe").changed
    assert raw.with_suffix(".xmp") in changed and read_media(raw).estimate == SANTIAGO
    assert Folders().same_stem_files([raw]).photos[other].estimate == (
        TOKYO if other_radius_km == 1.0 else None
    )


def test_a_shared_one_is_not_put_beside_a_file_with_a_position_of_its_own(album):
    tag(photo(album / "A.jpg", taken=None), gps("48/1 0/1 0/1 N", "2/1 0/1 0/1 E"))
    assert names(wherefrom.write(table(photo(album / "A.NEF")), sidecar_names="adobe").changed) == [
        "A.NEF.xmp"
    ]


@needs(shutil.which("darktable-cli"), "darktable")
def test_darktable_imports_the_same_metadata_and_the_position(album, tmp_path):
    for kind, tags in enumerate((IN_XMP, IN_IPTC, IN_EXIF)):
        plain = tag(photo(album / f"plain{kind}.jpg"), tags)
        wherefrom.write(table(Path(shutil.copy(plain, album / f"placed{kind}.jpg"))))
    library = tmp_path / "library.db"
    settings = ["--library", library, "--configdir", tmp_path / "config", "--cachedir", tmp_path / "cache"]
    command = ["darktable-cli", album, tmp_path / "out.jpg", "--core", "--disable-opencl", *settings]
    subprocess.run(command, capture_output=True, check=True, timeout=120)
    with closing(sqlite3.connect(library)) as database:
        database.execute("attach ? as data", [str(tmp_path / "config" / "data.db")])

        def imported(name):
            query = "select id, latitude, flags & 7, datetime_taken from images where filename = ?"
            number, latitude, *facts = database.execute(query, [name]).fetchone()
            texts = database.execute("select value from meta_data where id = ?", [number]).fetchall()
            query = "select name from tags join tagged_images on id = tagid where imgid = ?"
            texts += database.execute(f"{query} and name not like 'darktable|%'", [number]).fetchall()
            return latitude, facts, {text for (text,) in texts if text != name}

        assert imported("plain0.jpg")[2] >= set(IN_XMP.values()) - {"4"}
        for kind in range(3):
            latitude, facts, texts = imported(f"placed{kind}.jpg")
            assert latitude == pytest.approx(SANTIAGO[0])
            assert facts == imported(f"plain{kind}.jpg")[1] and texts >= imported(f"plain{kind}.jpg")[2]


@needs(READER.is_dir(), "exiftool-vendored, as .ci/run installs it")
def test_immich_keeps_the_time(album):
    paths = [
        photo(album / "zoneless.jpg"),
        tag(photo(album / "zoned.jpg"), at(NOON, "+02:00") | {"Exif.Photo.SubSecTimeOriginal": "25"}),
        photo(album / "raw.nef"),
        tag(photo(album / "scan.jpg", taken=None), {"Exif.Photo.DateTimeDigitized": NOON}),
        video(album / "utc.mp4", {"creation_time": "2019-05-04T03:00:00Z"}),
    ]
    wherefrom.write(table(*paths, at=TOKYO))
    command = ["node", Path(__file__).with_name("immich_dates.cjs"), *paths]
    zoneless, zoned, raw, scan, film = json.loads(
        subprocess.run(command, capture_output=True, check=True).stdout
    )
    assert zoneless["latitude"] == pytest.approx(TOKYO[0])
    assert zoneless["clock"] == raw["clock"] == scan["clock"] == "2019-05-04T12:00:00.000"
    assert (zoned["clock"], zoned["utc"]) == ("2019-05-04T12:00:00.250", "2019-05-04T10:00:00.250Z")
    assert film["utc"] == "2019-05-04T03:00:00.000Z"
