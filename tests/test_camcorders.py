"""Which camera made a clip, and whether its time is local."""

import io
from datetime import datetime

import av
import polars as pl
import pytest
from PIL import Image

from wherefrom.formats.media.containers import boxes
from wherefrom.formats.media.scan import read_media
from wherefrom.items import to_items
from wherefrom.items.capture_times import capture_times

STAMP = datetime(2021, 6, 1, 17, 3)


def box(kind, data):
    return (8 + len(data)).to_bytes(4) + kind + data


def text(kind, value):
    return box(kind, len(value).to_bytes(2) + b"\x15\xc7" + value)


def thumbnail(make, model):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x10F], exif[0x110] = make, model
    exif.get_ifd(0x8769)[0x9003] = "2021:06:01 19:03:00"
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)
    return file.getvalue()


def clip(path, handler, user_data, trailer=b""):
    with av.open(file := io.BytesIO(), "w", format="mp4") as video:
        video.metadata["creation_time"] = f"{STAMP.isoformat()}Z"
        stream = video.add_stream("mpeg4", rate=1, width=16, height=16)
        stream.metadata["handler_name"] = handler
        video.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode()])
    data = file.getvalue()
    moov = next(each for each in boxes(file, 0, len(data)) if each.kind == b"moov")
    path.write_bytes(
        data[: moov.start - 8] + box(b"moov", data[moov.start :] + box(b"udta", user_data)) + trailer
    )
    return read_media(path)


HERO = b"MINFc\x01\x00\x0cHERO12 Black"


@pytest.mark.parametrize(
    ("handler", "user_data", "camera", "hour", "zone"),
    [
        ("\tGoPro AVC", b"", "GoPro", 17, None),
        (
            "Video",
            text(b"\xa9mak", b"GoPro") + text(b"\xa9mod", b"HERO9 Black"),
            "GoPro HERO9 Black",
            17,
            None,
        ),
        ("GoPro H.265", box(b"GPMF", HERO + b"TZONs\x02\x00\x01\xfe\x5c"), "GoPro HERO12 Black", 10, -420),
        ("GoPro H.265", box(b"GPMF", HERO + b"TZONs\x02\x00\x01\0\0"), "GoPro HERO12 Black", 17, None),
        ("\x10DJI.AVC", box(b"\xa9mdl", b"FC220\0\0"), "DJI FC220", 17, None),
        ("Video", box(b"NCDT", b"NIKON CORPORATION\0\0\2NIKON D750\0"), "NIKON D750", 17, None),
        ("Video", box(b"TAGS", b"OLYMPUS DIGITAL CAMERA\0"), "OLYMPUS", 17, None),
        ("Video", box(b"CNTH", box(b"CNDA", thumbnail("Canon", "Canon EOS 6D"))), "Canon EOS 6D", 19, None),
        ("Video", box(b"CNTH", b"\xff\xd8\xff\xe1cut"), "Canon", 17, None),
        ("Video", box(b"PANA", bytes(99) + thumbnail("Panasonic", "DC-G9")), "Panasonic DC-G9", 19, None),
        ("Video", text(b"\xa9mak", b"Sony") + text(b"\xa9mod", b"ILCE-7M3"), "Sony ILCE-7M3", 17, 0),
        ("Core Media Video", text(b"\xa9mak", b"Apple"), "Apple", 17, 0),
        ("VideoHandle", text(b"\xa9cmt", b"Djibouti"), None, 17, 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_camera_and_its_clock(tmp_path, handler, user_data, camera, hour, zone):
    found = clip(tmp_path / "a.mp4", handler, user_data)
    assert (found.camera, found.taken, found.utc_offset) == (camera, STAMP.replace(hour=hour), zone)


def test_insta360_is_known_by_its_trailer(tmp_path):
    found = clip(tmp_path / "a.mp4", "Video", b"", box(b"inst", b"8db42d694ccc418790edff439fe026bf"))
    assert (found.camera, found.utc_offset) == ("Insta360", None)


def test_a_drone_clip_is_timed_by_its_name():
    table = pl.DataFrame({"title": "x", "path": ["DJI_20210601190300_0001_D.MP4"], "taken": STAMP})
    assert capture_times(to_items(table).frame).row(0) == (STAMP.replace(hour=19), None, 0)
