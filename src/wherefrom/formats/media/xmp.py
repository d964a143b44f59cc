"""XMP, from exiv2."""

import re
from typing import Any

from wherefrom.formats.media import values
from wherefrom.formats.media.record import NOTHING, Metadata

# Each keyword list, and what separates the levels of a tree in it.
_KEYWORD_LISTS = {
    "Xmp.dc.subject": "|",
    "Xmp.lr.hierarchicalSubject": "|",
    "Xmp.digiKam.TagsList": "/",
    "Xmp.MicrosoftPhoto.LastKeywordXMP": "/",
}
_REGION_NAME = re.compile(r"(Xmp\.mwg-rs\.Regions/.*\]/[\w-]+:)Name|Xmp\.MP\..*:PersonDisplayName")
_LOCATION_PART = re.compile(r"Xmp\.iptcExt\.Location(Created|Shown)(?:\[1\])?/\w+:(\w+)")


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
    position, estimate = values.real_or_estimate(
        values.position(text("Xmp.exif.GPSLatitude"), text("Xmp.exif.GPSLongitude")),
        text("Xmp.exif.GPSProcessingMethod"),
    )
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
        taken=taken,
        utc_offset=utc_offset,
        camera=model and values.camera(text("Xmp.tiff.Make"), model, serial),
        position=position,
        estimate=estimate,
    )


def _members(datum: Any) -> list[str]:
    """A list's members, a text's translations with the default first, or a plain value."""
    match datum.typeName():
        case "XmpBag" | "XmpSeq" | "XmpAlt":
            return [datum.toString(index) for index in range(datum.count())]
        case "LangAlt":
            translations = dict(datum.value().items())
            return [translations.pop("x-default", ""), *translations.values()]
    return [datum.toString()]
