import polars as pl
import pytest

from wherefrom.items import ITEM_SCHEMA
from wherefrom.items.tags import apply_position_tags, strip_position_tags


def items(*rows):
    return pl.DataFrame(rows, schema=ITEM_SCHEMA)


def tagged_positions(frame):
    return apply_position_tags(frame).select("latitude", "longitude")


@pytest.mark.parametrize(
    "row",
    [
        {"tags": ["tram", "geo:lat=38.71", "geo:lon=-9.14"]},
        {"machine_tags": ["GEO:LONG=-9.14", "Geo:Lat=+38.71"]},
        {"tags": ["geolat=38.71"], "machine_tags": ["geo:longitude=−9.14"]},
        {"title": "Tram, geo:lat=38.71, geo:lon=-9.14."},
    ],
)
def test_tags_give_a_position_until_stripped(row):
    assert tagged_positions(items({}, row)).rows() == [(None, None), (38.71, -9.14)]
    assert "38" not in str(strip_position_tags(items(row)).row(0))


@pytest.mark.parametrize(
    "title",
    [
        "geo:lat=38.71",
        "geo:lat=139.7 geo:lon=35.7",
        "geo:lat=0 geo:lon=0.0",
        "geo:lat=38.71S geo:lon=9.14W",
        "geolat38 geolon9",
    ],
)
def test_half_or_doubtful_positions_are_not_read(title):
    assert tagged_positions(items({"title": title})).rows() == [(None, None)]


def test_stripping_keeps_everything_else():
    stripped = strip_position_tags(
        items(
            {"tags": ["geology", "geolatte"], "title": "Geolongo"},
            {"tags": ["geolat3871", "tram", "geo:lon=914"], "description": "Tram geo:lat=38,71"},
            {},
        )
    )
    assert stripped.schema == ITEM_SCHEMA
    assert stripped.select("tags", "title", "description").rows() == [
        (["geology", "geolatte"], "Geolongo", None),
        (["tram"], None, "Tram "),
        (None, None, None),
    ]
