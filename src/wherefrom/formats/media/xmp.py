"""XMP, from exiv2."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from wherefrom.formats.media import values
from wherefrom.formats.media.record import NOTHING, Metadata, merged

# Each keyword list, and what separates the levels of a tree in it.
_KEYWORD_LISTS = {
    "Xmp.dc.subject": "|",
    "Xmp.lr.hierarchicalSubject": "|",
    "Xmp.digiKam.TagsList": "/",
    "Xmp.MicrosoftPhoto.LastKeywordXMP": "/",
}
_REGION_NAME = re.compile(r"(Xmp\.mwg-rs\.Regions/.*\]/[\w-]+:)Name|Xmp\.MP\..*:PersonDisplayName")
_LOCATION_PART = re.compile(r"Xmp\.iptcExt\.Location(Created|Shown)(?:\[1\])?/\w+:(\w+)")
_FALLBACK_TIMES = ("Xmp.xmp.CreateDate", "Xmp.exif.DateTimeDigitized")
_EXIF = "Xmp.exif."
_COORDINATE = re.compile(
    r"(?:(?i:latitude|longt?itude|(?:gps|geo)(?:coordinates|position)|[.:](?:lat|lon|long|lng))|Lat|Lon|Lng)$"
)
# DJI has written `GpsLongtitude`, and `Latitude` with nothing before it.
_CAMERA_COORDINATE = re.compile(
    r"(?i)(Xmp\.(?:exif\.|drone(?:-dji)?\.|iptcExt\.LocationCreated(?:\[1\])?/\w+:)(?:GPS)?)(lat|lon)(?:gt?)?itude"
)


def read_xmp(data: Any) -> Metadata:
    keys = [datum.key() for datum in data]
    if not keys:
        return NOTHING
    known = set(keys)

    def members(key: str) -> list[str]:
        return _members(data[key]) if key in known else []

    def text(*choices: str) -> str | None:
        for key in choices:
            if key in known and (found := values.texts(members(key))):
                return found[0]
        return None

    nested = [key for key in keys if "/" in key]
    extended = {found.groups(): key for key in nested if (found := _LOCATION_PART.fullmatch(key))}

    def place(key: str, part: str) -> str | None:
        return text(key, extended.get(("Created", part), ""), extended.get(("Shown", part), ""))

    people = members("Xmp.iptcExt.PersonInImage")
    for region in filter(None, map(_REGION_NAME.fullmatch, nested)):
        if not region[1] or text(region[1] + "Type") in (None, "Face", "Pet"):
            people += members(region[0])
    taken, utc_offset = values.moment(text("Xmp.exif.DateTimeOriginal"))
    created, created_offset = values.moment(text("Xmp.photoshop.DateCreated"))
    if utc_offset is None and taken in (None, created):
        taken, utc_offset = created, created_offset
    made, made_offset = (None, None) if taken else values.moment(*map(text, _FALLBACK_TIMES))
    located = _located([key for key in keys if _COORDINATE.search(key)], text)
    serial = text("Xmp.exifEX.BodySerialNumber", "Xmp.aux.SerialNumber")
    model = text("Xmp.tiff.Model")
    return Metadata(
        title=text("Xmp.dc.title", "Xmp.photoshop.Headline"),
        description=values.caption(text("Xmp.dc.description")),
        location=place("Xmp.iptc.Location", "Sublocation"),
        city=place("Xmp.photoshop.City", "City"),
        state=place("Xmp.photoshop.State", "ProvinceState"),
        country=place("Xmp.photoshop.Country", "CountryName") or place("Xmp.iptc.CountryCode", "CountryCode"),
        keywords=values.texts(
            keyword.replace(mark, "|") for key, mark in _KEYWORD_LISTS.items() for keyword in members(key)
        ),
        people=values.texts(people),
        taken=taken or made,
        utc_offset=utc_offset if taken else made_offset,
        camera=model and values.camera(text("Xmp.tiff.Make"), model, serial),
        position=located.position,
        estimate=located.estimate,
        is_time_fallback=made is not None,
        is_screenshot=text("Xmp.exif.UserComment") == values.SCREENSHOT,
        problems=located.problems,
    )


def _located(keys: list[str], text: Callable[[str], str | None]) -> Metadata:
    """`keys` are those named like a coordinate. Only some are known to say where the camera was."""
    pairs = defaultdict[str, dict[str, str]](dict)
    others = []
    for key in sorted(keys, key=lambda key: not key.startswith(_EXIF)):
        if found := _CAMERA_COORDINATE.fullmatch(key):
            pairs[found[1]][found[2].lower()] = key
        elif not key.startswith("Xmp.wherefrom."):
            others.append(text(key))
    accounts = []
    for prefix, pair in pairs.items():
        north, east = pair.get("lat", ""), pair.get("lon", "")
        found_position = values.position(
            text(north), text(east), references=(text(north + "Ref"), text(east + "Ref"))
        )
        method = text(prefix + "ProcessingMethod")
        accounts.append(values.located(found_position, method, (text(north), text(east))))
    return merged([*accounts, values.located(None, None, others)])


def _members(datum: Any) -> list[str]:
    """A list's members, a text's translations with the default first, or a plain value."""
    match datum.typeName():
        case "XmpBag" | "XmpSeq" | "XmpAlt":
            return [datum.toString(index) for index in range(datum.count())]
        case "LangAlt":
            translations = dict(datum.value().items())
            return [translations.pop("x-default", ""), *translations.values()]
    return [datum.toString()]
