"""Times from names and file numbers, and times that are no evidence."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl
import pytest

from wherefrom.items import to_items
from wherefrom.items.capture_times import capture_times, device_names

DAY = 86_400
NOON = datetime(2019, 6, 3, 12, 7, 31)
Span = tuple[str, str] | None


def items(*rows: dict[str, Any]) -> pl.DataFrame:
    table = pl.DataFrame([{"owner": "me", "title": "x", **row} for row in rows], infer_schema_length=None)
    return to_items(table).frame


def spans(*rows: dict[str, Any], scanners: tuple[str, ...] = ()) -> list[Span]:
    frame = items(*rows)
    times = capture_times(frame, scanners=scanners)
    assert times.equals(capture_times(frame.reverse(), scanners=scanners).reverse())
    return [
        taken and (short(taken - timedelta(seconds=slack)), short(taken + timedelta(seconds=slack)))
        for taken, _, slack in times.iter_rows()
    ]


def short(moment: datetime) -> str:
    return str(moment).removesuffix(" 00:00:00")


def exactly(moment: object) -> Span:
    return str(moment), str(moment)


SECOND, ONE_DAY = exactly("2019-06-03 10:42:11"), ("2019-06-03", "2019-06-04")
MONTH, YEAR = ("2019-06-01", "2019-07-01"), ("2019-01-01", "2020-01-01")
FILES = {
    SECOND: "IMG_20190603_104211|20190603_104211(1)|VID_20190603_104211_HDR|IMG20190603104211"
    "|2019-06-03 10.42.11|signal-2019-06-03-104211|signal-2019-06-03-10-42-11-123|photo_2019-06-03_10-42-11"
    "|WhatsApp Image 2019-06-03 at 10.42.11 (2)|WhatsApp Bild 2019-06-03 um 10.42.11|WP_20190603_10_42_11_Pro"
    "|DJI_20190603104211_0001_D|photo_12@03-06-2019_10-42-11|00000IMG_00000_BURST20190603104211123_COVER"
    "|PXL_20190603_104211123.MP|20190603_104211123_iOS|FB_IMG_1559558531123|mmexport1559558531123"
    "|Photo 2019-06-03, 10 42 11|PHOTO-2019-06-03-10-42-11|KakaoTalk_20190603_104211123_01"
    "|2019_0603_104211_001|20190603T104211Z",
    exactly("2019-06-03 21:05:09"): "WhatsApp Image 2019-06-03 at 9.05.09 PM",
    ONE_DAY: "IMG-20190603-WA0001|VID-20190603-WA0012|WP_20190603_001|2019-06-03 Lisbon 12|20190603-DSC_1042"
    "|Lissabon 03.06.2019|20190603_12345",
    MONTH: "Lisbon June 2019 012",
    None: "IMG_2019|DSC02019|P1020304|2019|20190231_104211|20110603_ab12cd34ef_o|48201906031_ab12cd34ef_o"
    "|20190603-1a2b-4c3d-8e9f-0123456789ab"
    "|ab20190603cdef0123456789abcdef01|1920x1080|received_1559558531123456"
    "|20120603_10153412345678901_123456789_n|Scan 2019-06-03 0001|IMG_2019-06",
}
FOLDERS = {
    ONE_DAY: "2019-06-03 Lisbon|2019/06/03|2019/2019_06_03|20190603 Porto/raw|Faro, 3 June 2019|June 3, 2019"
    "|Hochzeit 3.6.2019|2019年6月3日|2019/06-03 Faro",
    MONTH: "2019/06|June 2019|2019-06 Lisbon|2019/06 June|Juin 2019|junio de 2019|2019/Jun|Rom 06.2019",
    YEAR: "2019|Europe 2019|Photos from 2019|Backup 2023-01-05/2019/Rome|Sommer2019|2019/01 Paris|03-06-2019",
    ("2019-06-03", "2019-06-11"): "2019-06-03 - 2019-06-10 Crete|2019-06-03 to 10|2019-06-03..06-10 Kos",
    ("2015-01-01", "2020-01-01"): "2015-2019",
    None: "DCIM/100CANON|1920x1080|Roll 2019|Cyberpunk 2077"
    "|Backup 2023-01-05|Scans 2021|120190|D2000|Lightroom 2020",
}


@pytest.mark.parametrize(("expected", "names"), FILES.items())
def test_file_names(expected: Span, names: str) -> None:
    for column, form in ("path", "/{}/{}.jpg"), ("folder", "{}/{}"):
        stems = names.split("|")
        found = spans(*({column: form.format(at, stem)} for at, stem in enumerate(stems)))
        assert dict(zip(stems, found, strict=True)) == dict.fromkeys(stems, expected)


@pytest.mark.parametrize(("expected", "names"), FOLDERS.items())
def test_folder_names(expected: Span, names: str) -> None:
    folders = names.split("|")
    found = spans(*({"folder": f"Photos/{folder}/a"} for folder in folders))
    assert dict(zip(folders, found, strict=True)) == dict.fromkeys(folders, expected)


def test_only_some_names_are_in_utc() -> None:
    names = "PXL_20190603_104211123.jpg", "20190603_104211123_iOS.heic", "IMG_20190603_104211.jpg"
    assert capture_times(items(*({"path": name} for name in names)))["utc_offset"].to_list() == [0, 0, None]


def test_a_real_time_outranks_names() -> None:
    assert spans({"path": "2001/IMG_20200101_101010.jpg", "taken": NOON}, {"path": "a.jpg"}) == [
        exactly(NOON),
        None,
    ]


def test_an_undated_file_lies_between_its_neighbours() -> None:
    later = NOON + timedelta(hours=2)
    found = spans(
        {"path": "a/IMG_0010.JPG", "taken": NOON},
        {"path": "a/IMG_0020.JPG", "taken": later},
        {"path": "a/IMG_0030.JPG", "taken": NOON - timedelta(days=400)},
        {"path": "a/IMG_0015.PNG"},
        {"path": "a/IMG_0020-edit.JPG"},
        *(
            {"path": path}
            for path in ("a/IMG_0025.JPG", "a/IMG_0031.JPG", "b/IMG_0015.JPG", "a/DSC_0015.JPG")
        ),
        {"path": "a/IMG_0016.JPG", "owner": "you"},
    )
    assert found[3:] == [(str(NOON), str(later)), exactly(later), *[None] * 5]


def test_scanners() -> None:
    scanners = [
        "EPSON Perfection V600",
        "Nikon LS-5000",
        "NORITSU KOKI QSS-32_33",
        "FUJI PHOTO FILM CO., LTD. SP-3000",
        "Canon CanoScan 9000F",
        "Plustek OpticFilm 8200i",
        "Google PhotoScan",
        "HP Scanjet G4050",
        "Canon MG5200 series",
    ]
    cameras = [
        "Canon EOS 6D",
        "SEIKO EPSON CORP. R-D1",
        "OLYMPUS SP500UZ",
        "OLYMPUS SP-100EE",
        "HP PhotoSmart R707",
    ]
    rows = [{"camera": name, "taken": NOON, "path": "IMG_20190603_120731.jpg"} for name in scanners + cameras]
    assert spans(*rows) == [None] * len(scanners) + [exactly(NOON)] * len(cameras)
    slide = {"camera": "Canon EOS 6D", "taken": NOON, "folder": "Slides/1984 Crete/IMG_0001"}
    typed = slide | {"taken": datetime(1984, 7, 2, 12)}
    assert spans(slide, typed, scanners=("eos",)) == [
        ("1984-01-01", "1985-01-01"),
        ("1984-07-02", "1984-07-03"),
    ]


def shots(count: int, taken: datetime, *, first: int = 1, step: int = 1) -> list[dict[str, Any]]:
    return [
        {"camera": "X", "taken": taken, "path": f"a/IMG_{first + at * step:04}.jpg"} for at in range(count)
    ]


def test_stuck_dates() -> None:
    for default in (datetime(1970, 1, 1), datetime(2000, 1, 1, 0, 3, 9), datetime(2002, 12, 8, 12)):
        assert spans(*shots(1, default)) == [None]
    assert spans(*shots(40, NOON)) == [None] * 40
    assert spans(*shots(4, NOON, step=150)) == [None] * 4
    named = [{"taken": NOON, "path": f"IMG_2020{month:02}03_104211.jpg"} for month in (1, 4)]
    assert spans(*named) == [exactly("2020-01-03 10:42:11"), exactly("2020-04-03 10:42:11")]


@pytest.mark.parametrize(
    "rows",
    [
        shots(20, NOON),
        shots(60, NOON) + shots(45, NOON + timedelta(seconds=1), first=61),
        shots(20, NOON) + [row | {"path": row["path"].replace("jpg", "CR2")} for row in shots(20, NOON)],
        shots(50, datetime(2019, 6, 3), step=20) + shots(50, datetime(2019, 1, 1))[:1],
        shots(50, datetime(2019, 6, 3, 10, 15)) + shots(2, datetime(2019, 6, 3, 10, 40), first=51),
        [{"taken": NOON, "path": name} for name in ("IMG_20190603_120731.jpg", "edit_20190720_090000.jpg")],
    ],
)
def test_times_that_only_look_stuck(rows: list[dict[str, Any]]) -> None:
    frame = items(*rows)
    assert capture_times(frame)["taken"].equals(frame["taken"])


def test_a_clip_with_no_camera_has_a_name() -> None:
    frame = items({"path": "a/GX01.MP4"}, {"path": "a/b.jpg"}, {"path": "c.mov", "camera": "DJI"})
    assert device_names(frame).to_list() == ["video GX01.MP4", "b.jpg", "DJI"]
