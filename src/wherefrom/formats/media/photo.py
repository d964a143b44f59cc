"""The EXIF, IPTC and XMP of photos and sidecars, read with exiv2."""

import codecs
import mmap
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.parsers import expat

import exiv2

from wherefrom.errors import InputError
from wherefrom.formats.media import metadata
from wherefrom.formats.media.metadata import (
    NOTHING,
    Metadata,
    merged,
    read_provenance,
    with_provenance,
    without_copies,
)

_CHARSET = re.compile(r"^charset=\S+ ")
_GPS = ("Latitude", "Longitude", "LatitudeRef", "LongitudeRef", "DestLatitude", "DestLongitude")
_SERIAL_NUMBERS = (
    "Exif.Photo.BodySerialNumber",
    "Exif.Image.CameraSerialNumber",
    "Exif.Canon.SerialNumber",
    "Exif.Nikon3.SerialNumber",
    "Exif.Fujifilm.SerialNumber",
    "Exif.OlympusEq.SerialNumber",
    "Exif.Pentax.SerialNumber",
)

_RECORD = "Iptc.Application2."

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


def read_exif(data: Any) -> Metadata:
    keys = {datum.key() for datum in data}
    if not keys:
        return NOTHING

    def text(key: str) -> str | None:
        return metadata.text(data[key].toString()) if key in keys else None

    def windows_text(key: str) -> str | None:
        return metadata.text(raw(key).decode("utf-16-le", errors="replace")) if key in keys else None

    def raw(key: str) -> bytes:
        datum = data[key]
        return bytes(datum.toInt64(index) & 0xFF for index in range(datum.count()))

    def encoded_text(key: str) -> str | None:
        """Without its NULs, a Latin text reads the same in ASCII and in UTF-16."""
        return raw(key).replace(b"\0", b"").decode("latin-1") if key in keys else None

    def moment(key: str, zone_key: str) -> tuple[datetime | None, int | None]:
        return metadata.moment((clock := text(key)) and clock + (text(zone_key) or ""))

    taken, utc_offset = moment("Exif.Photo.DateTimeOriginal", "Exif.Photo.OffsetTimeOriginal")
    if not taken:
        taken, utc_offset = moment("Exif.Image.DateTimeOriginal", "Exif.Photo.OffsetTimeOriginal")
    is_time_fallback = not taken
    if not taken:
        taken, utc_offset = moment("Exif.Photo.DateTimeDigitized", "Exif.Photo.OffsetTimeDigitized")
    north, east, north_ref, east_ref, *destination = (text("Exif.GPSInfo.GPS" + name) for name in _GPS)
    # EXIF's angles have no sign, so without hemispheres they fit four places.
    has_hemispheres = (north_ref and east_ref) or "-" in f"{north}{east}"
    place = metadata.located(
        metadata.position(north, east, references=(north_ref, east_ref)) if has_hemispheres else None,
        encoded_text("Exif.GPSInfo.GPSProcessingMethod"),
        (
            north,
            north_ref or (north and "(no N or S)"),
            east,
            east_ref or (east and "(no E or W)"),
            *destination,
        ),
    )
    caption = text("Exif.Image.ImageDescription")
    comment = _CHARSET.sub("", text("Exif.Photo.UserComment") or "")
    serial = next((text(key) for key in _SERIAL_NUMBERS if key in keys), None)
    keywords = windows_text("Exif.Image.XPKeywords")
    return Metadata(
        title=windows_text("Exif.Image.XPTitle"),
        description=metadata.caption(caption) or windows_text("Exif.Image.XPComment"),
        keywords=metadata.texts(keywords.split(";")) if keywords else (),
        taken=taken,
        utc_offset=utc_offset,
        camera=metadata.camera(text("Exif.Image.Make"), text("Exif.Image.Model"), serial),
        position=place.position,
        estimate=place.estimate,
        is_time_fallback=is_time_fallback and taken is not None,
        is_screenshot=metadata.SCREENSHOT in (caption, comment),
        problems=place.problems,
    )


def _read_iptc(data: Any) -> Metadata:
    fields = [(datum.key().removeprefix(_RECORD), datum.toString()) for datum in data]
    if not fields:
        return NOTHING
    single = dict(fields)

    def text(name: str) -> str | None:
        return metadata.text(single.get(name))

    # exiv2 adds +00:00 to a time that has no zone.
    clock = f"{single.get('DateCreated')} {single.get('TimeCreated')}".removesuffix("+00:00")
    taken, utc_offset = metadata.moment(clock)
    return Metadata(
        title=text("ObjectName") or text("Headline"),
        description=metadata.caption(text("Caption")),
        location=text("SubLocation"),
        city=text("City"),
        state=text("ProvinceState"),
        country=text("CountryName") or text("CountryCode"),
        keywords=metadata.texts(value for name, value in fields if name == "Keywords"),
        taken=taken,
        utc_offset=utc_offset,
    )


def _read_xmp(data: Any) -> Metadata:
    keys = [datum.key() for datum in data]
    if not keys:
        return NOTHING
    known = set(keys)

    def members(key: str) -> list[str]:
        return _members(data[key]) if key in known else []

    def text(*choices: str) -> str | None:
        for key in choices:
            if key in known and (found := metadata.texts(members(key))):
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
    taken, utc_offset = metadata.moment(text("Xmp.exif.DateTimeOriginal"))
    created, created_offset = metadata.moment(text("Xmp.photoshop.DateCreated"))
    if utc_offset is None and taken in (None, created):
        taken, utc_offset = created, created_offset
    made, made_offset = (None, None) if taken else metadata.moment(*map(text, _FALLBACK_TIMES))
    located = _located([key for key in keys if _COORDINATE.search(key)], text)
    serial = text("Xmp.exifEX.BodySerialNumber", "Xmp.aux.SerialNumber")
    model = text("Xmp.tiff.Model")
    return Metadata(
        title=text("Xmp.dc.title", "Xmp.photoshop.Headline"),
        description=metadata.caption(text("Xmp.dc.description")),
        location=place("Xmp.iptc.Location", "Sublocation"),
        city=place("Xmp.photoshop.City", "City"),
        state=place("Xmp.photoshop.State", "ProvinceState"),
        country=place("Xmp.photoshop.Country", "CountryName") or place("Xmp.iptc.CountryCode", "CountryCode"),
        keywords=metadata.texts(
            keyword.replace(mark, "|") for key, mark in _KEYWORD_LISTS.items() for keyword in members(key)
        ),
        people=metadata.texts(people),
        taken=taken or made,
        utc_offset=utc_offset if taken else made_offset,
        camera=model and metadata.camera(text("Xmp.tiff.Make"), model, serial),
        position=located.position,
        estimate=located.estimate,
        is_time_fallback=made is not None,
        is_screenshot=text("Xmp.exif.UserComment") == metadata.SCREENSHOT,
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
        found_position = metadata.position(
            text(north), text(east), references=(text(north + "Ref"), text(east + "Ref"))
        )
        method = text(prefix + "ProcessingMethod")
        accounts.append(metadata.located(found_position, method, (text(north), text(east))))
    return merged([*accounts, metadata.located(None, None, others)])


def _members(datum: Any) -> list[str]:
    """A list's members, a text's translations with the default first, or a plain value."""
    match datum.typeName():
        case "XmpBag" | "XmpSeq" | "XmpAlt":
            return [datum.toString(index) for index in range(datum.count())]
        case "LangAlt":
            translations = dict(datum.value().items())
            return [translations.pop("x-default", ""), *translations.values()]
    return [datum.toString()]


exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
# Two threads in its XMP parser at once now and then lose a whole packet, without an error.
_EXIV2 = threading.Lock()
_DAMAGED = "damaged, cut short or not what its ending says"
_GIF_XMP = re.compile(rb"\x21\xff\x0bXMP DataXMP([^\x01]*)\x01")


def read_photo(path: str) -> Metadata:
    """`path` is absolute, so that exiv2 cannot take it for an address."""
    with opened_image(path if path.isascii() else mapped_file(path)) as image:
        exif, iptc, xmp = (
            read_exif(image.exifData()),
            _read_iptc(image.iptcData()),
            _read_xmp(image.xmpData()),
        )
        provenance = read_provenance(image.xmpData())
    exif, iptc, xmp = (with_provenance(provenance, account) for account in (exif, iptc, xmp))
    # Editors keep text in XMP, but the tools that correct a time or a position often change only EXIF.
    facts = Metadata(taken=exif.taken, is_time_fallback=exif.is_time_fallback, position=exif.position)
    if xmp.keywords or iptc.keywords:
        exif = exif._replace(keywords=())  # the copy for Windows, which not every program separates alike
    return exif if xmp is iptc is NOTHING else merged([facts, xmp, iptc, exif])


def largest_preview(path: str) -> tuple[bytes, int] | None:
    """The picture that the camera put in a RAW file, and the file's EXIF orientation."""
    with opened_image(mapped_file(path)) as image:
        previews = exiv2.PreviewManager(image)
        if not (listed := previews.getPreviewProperties()):
            return None
        turn = exiv2.orientation(image.exifData())
        return bytes(previews.getPreviewImage(listed[-1]).data()), 1 if turn is None else turn.toInt64()


def read_packet(packet: bytes) -> Metadata:
    """A sidecar's contents, or the XMP inside a video."""
    if packet.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0", b"\0<")):
        packet = _as_utf8(packet)
    with opened_image(packet) as image:
        found = with_provenance(read_provenance(image.xmpData()), _read_xmp(image.xmpData()))
        found = without_copies(image.xmpData(), found)
    if found is NOTHING:  # exiv2 is silent about XML that it cannot parse
        try:
            expat.ParserCreate().Parse(packet, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(f"not well-formed XML: {error}") from error
    return found


def read_gif(path: str) -> Metadata:
    """exiv2 opens a GIF, but does not look for its XMP."""
    with mapped_file(path) as data:
        if data[:4] != b"GIF8":
            return read_photo(path)
        packet = _GIF_XMP.search(data)
        return read_packet(packet[1]) if packet else NOTHING


def _as_utf8(packet: bytes) -> bytes:
    """XMP allows UTF-16, which exiv2 does not open. An XML declaration would name the old encoding."""
    encoding = "utf-16-be" if packet.startswith((codecs.BOM_UTF16_BE, b"\0<")) else "utf-16-le"
    try:
        return re.sub(r"^\ufeff?(?:<\?xml\s[^>]*>)?\s*", "", packet.decode(encoding)).encode()
    except UnicodeDecodeError as error:
        raise InputError(_DAMAGED) from error


@contextmanager
def opened_image(source: str | bytes | mmap.mmap) -> Iterator[Any]:
    try:
        with _EXIV2:
            image = exiv2.ImageFactory.open(source)
            image.readMetadata()
            yield image
    except (exiv2.Exiv2Error, RuntimeError, OverflowError, IndexError, ValueError, MemoryError) as error:
        raise InputError(_DAMAGED) from error


def mapped_file(path: str) -> mmap.mmap:
    """exiv2 cannot open every name that the system can."""
    with Path(path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
