"""What a write puts into a file, and what it leaves as it was."""

import struct

import pytest
from geotag_files import (
    EDITED,
    SANTIAGO,
    VIDEO,
    exiftool,
    names,
    needs_exiftool,
    photo,
    photo_with_maker_note,
    sidecar,
    snapshot,
    table,
)
from PIL import Image

import wherefrom
from wherefrom.formats.media.scan import read_media
from wherefrom.geotag.editors import GeotagValues, spliced
from wherefrom.geotag.editors.xmp import xmp_splices

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
NO_FIX = {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0), 6: 12.5, 9: "V"}
OURS = ("Latitude", "LatitudeRef", "Longitude", "LongitudeRef", "ProcessingMethod", "HPositioningError")


def others(tags):
    """All but the position, and what a longer first image changes."""
    ours = {"Position", "GPSVersionID", "GPSStatus", "ExifByteOrder", *(f"GPS{name}" for name in OURS)}
    moved = ("MPImage1:MPImageLength", "MPImage2:MPImageStart", "IFD1:ThumbnailOffset")
    return {key: value for key, value in tags.items() if key.split(":")[-1] not in ours and key not in moved}


def two_images(path, **options):
    return photo(path, kind="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8), "red")], **options)


@needs_exiftool
def test_exiftool_reads_the_same_signs(album):
    places = [SANTIAGO, (-0.5, -0.1276), (51.4779, 0.0), (9.99999999999, 179.9999999), (-90.0, 0.25)]
    files = []
    for number, place in enumerate(places):
        for embed in (False, True):
            path = photo(album / f"{number}{embed}.jpg", order="<>"[number % 2])
            files += wherefrom.write(table(path, at=place), embed=embed).changed
    read = exiftool(*files)
    for place, beside, inside in zip(places, read[::2], read[1::2], strict=True):
        for tags in (beside, inside):
            found = tags["XMP-exif:GPSLatitude"], tags["XMP-exif:GPSLongitude"]
            assert found == pytest.approx(place, abs=1e-7)
            assert tags["XMP-exif:GPSProcessingMethod"] == "wherefrom estimate"
            assert tags["XMP-exif:GPSHPositioningError"] == 2500
        north = inside["GPS:GPSLatitude"] * {"N": 1, "S": -1}[inside["GPS:GPSLatitudeRef"]]
        east = inside["GPS:GPSLongitude"] * {"E": 1, "W": -1}[inside["GPS:GPSLongitudeRef"]]
        assert (north, east) == pytest.approx(place, abs=1e-7)
        assert inside["GPS:GPSProcessingMethod"] == "wherefrom estimate"
        assert inside["GPS:GPSHPositioningError"] == 2500


@needs_exiftool
def test_exiftool_finds_nothing_else_changed(album):
    packet = sidecar(album / "raw.xmp").read_bytes().partition(b"\n")[2]
    photos = [
        photo_with_maker_note(album / "motion.jpg", trailer=VIDEO, xmp=packet),
        two_images(album / "stereo.jpg"),
        photo(album / "no fix.jpg", gps=NO_FIX, progressive=True),
        photo(album / "bare.jpg", taken=None),
        photo(album / "bare too.png", taken=None),
        photo(album / "drawing.png"),
        photo(album / "scan.tif"),
    ]
    files = [*photos, album / "raw.xmp"]
    estimates = table(*photos, photo(album / "raw.nef"))
    before, untouched = exiftool(*files), snapshot(album)
    pixels = [Image.open(path).tobytes() for path in photos]
    assert sorted(wherefrom.write(estimates, embed=True).changed) == sorted(files)
    after = exiftool(*files)
    assert [others(tags) for tags in after] == [others(tags) for tags in before]
    assert all(tags["XMP-exif:GPSLongitude"] == pytest.approx(-70.6) for tags in after)
    assert all(tags["GPS:GPSLongitude"] == pytest.approx(70.6) for tags in after[:-1])
    assert after[0]["Canon:OwnerName"] == "Ada Lovelace" and after[0]["XMP-xmp:Rating"] == 4
    assert after[1]["MPImage2:MPImage2"].startswith("base64:/9j/")
    assert after[2]["GPS:GPSAltitude"] == 12.5 and "GPS:GPSStatus" not in after[2]
    assert photos[0].read_bytes().endswith(b"\xff\xd9" + VIDEO)
    assert [Image.open(path).tobytes() for path in photos] == pixels
    wherefrom.undo()
    assert snapshot(album) == untouched


@pytest.mark.parametrize("xmp_last", [False, True])
def test_the_second_image_of_an_mpf_file_is_still_found(album, xmp_last):
    path = two_images(album / "a.jpg")
    content = path.read_bytes()
    second = content[content.rindex(b"\xff\xd8\xff") :]
    if xmp_last:
        body = b"http://ns.adobe.com/xap/1.0/\0" + f"<rdf:RDF {RDF}/>".encode()
        segment, at = b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body, content.index(b"\xff\xdb")
        size, offset = (
            Image.open(path).mpinfo[0xB002][n][key] for n, key in enumerate(["Size", "DataOffset"])
        )
        content = content[:at] + segment + content[at:]
        for number in (size, offset):
            content = content.replace(struct.pack("<I", number), struct.pack("<I", number + len(segment)), 1)
        path.write_bytes(content)
    assert wherefrom.write(table(path), embed=True).changed == [path]
    with Image.open(path) as image:
        assert image.mpinfo[0xB002][0]["Size"] == path.stat().st_size - len(second)
        image.seek(1)
        assert image.getpixel((4, 4)) == pytest.approx((255, 0, 0), abs=2)


def test_what_is_unsafe_to_embed_in_gets_a_sidecar(album):
    pointing = two_images(album / "preview.jpg", maker_note=b"notes:????")
    content = pointing.read_bytes()
    offset = content.rindex(b"\xff\xd8\xff") - content.index(b"MM\0*")
    pointing.write_bytes(content.replace(b"????", offset.to_bytes(4)))
    (album / "backup").hardlink_to(photo(album / "linked.jpg"))
    photo(album / "locked.jpg").chmod(0o444)
    photo(album / "full.jpg", maker_note=b"x" * 65_300)
    photo(album / "odd.jpg", trailer=b"an index of offsets")
    photo(album / "misnamed.jpg", kind="PNG")
    photo(album / "raw.nef")
    before = snapshot(album)
    outcome = wherefrom.write(table(*album.glob("*.*")), embed=True)
    assert {path.name: reason for path, reason in outcome.not_embedded.items()} == {
        "preview.jpg": "its maker notes point to a preview that would move",
        "linked.jpg": "it has hard links, which replacing it would break",
        "locked.jpg": "it is read-only",
        "full.jpg": "its metadata segment is full",
        "odd.jpg": "it ends in data of an unknown kind",
        "misnamed.jpg": "it is not what its ending says",
        "raw.nef": "only JPEG, PNG, TIFF and DNG are written into",
    }
    assert names(outcome.changed) == [f"{name}.xmp" for name in names(outcome.not_embedded)]
    assert before.items() <= snapshot(album).items()


def test_a_sidecar_keeps_every_byte_that_it_had(album):
    path, xmp = photo(album / "a.nef"), sidecar(album / "a.xmp")
    xmp.write_bytes(b"\xef\xbb\xbf" + xmp.read_bytes().replace(b"\n", b"\r\n"))
    old = xmp.read_bytes().split(b"\r\n")
    for place in ((1.0, 2.0), SANTIAGO):
        wherefrom.write(table(path, at=place))
    new = xmp.read_bytes().split(b"\r\n")
    assert new[:8] + new[13:] == old
    assert new[8] == b"   <exif:GPSLatitude>33,51.420000S</exif:GPSLatitude>"


@pytest.mark.parametrize(
    "packet",
    [
        f"<rdf:RDF {RDF}/>",
        f'<rdf:RDF {RDF}><rdf:Description rdf:about=""/></rdf:RDF>',
        f"<r:RDF {RDF.replace(':rdf', ':r')}><r:Description r:about='' xmlns:exif='urn:not-exif/'/></r:RDF>",
        EDITED.replace(
            "MORE", 'xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="0,0N" e:GPSLongitude=""'
        ),
        f'<rdf:RDF {RDF}><rdf:Description rdf:about=""/><rdf:Description rdf:about="">'
        '<GPSLatitude xmlns="http://ns.adobe.com/exif/1.0/"/></rdf:Description></rdf:RDF>',
    ],
)
def test_any_spelling_of_xmp_ends_with_one_position(packet):
    stamp = GeotagValues(*SANTIAGO, 2.5, city="Ñuñoa & <Co>")
    new = spliced(packet.encode(), xmp_splices(packet.encode(), stamp))
    assert new.count(b"GPSLatitude") == 2
    assert b">&#209;u&#241;oa &amp; &lt;Co&gt;<" in new
    assert spliced(new, xmp_splices(new, stamp)) == new


@pytest.mark.parametrize("embed", [False, True])
def test_our_estimate_is_replaced_until_the_user_moves_it(album, embed):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path, at=(1.0, 2.0)), embed=embed)
    [written] = wherefrom.write(table(path), embed=embed).changed
    assert (read_media(path).position, read_media(path).estimate) == (None, SANTIAGO)
    assert wherefrom.write(table(path), embed=embed).left_out == {path: "it has this estimate already"}
    # An editor changes the coordinates, and leaves the mark.
    old, new = (struct.pack(">2I", n, 1) for n in (33, 34)) if embed else (b">33,51", b">34,51")
    written.write_bytes(written.read_bytes().replace(old, new))
    assert read_media(path).position == (-34.857, -70.6)
    assert wherefrom.write(table(path), embed=embed).left_out == {path: "it has a position"}


def test_embedding_brings_an_earlier_estimate_in_a_sidecar_up_to_date(album):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path, at=(1.0, 2.0)))
    assert names(wherefrom.write(table(path), embed=True).changed) == ["a.jpg", "a.jpg.xmp"]
    assert read_media(path).estimate == SANTIAGO
