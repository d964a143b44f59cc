"""EXIF, from exiv2."""

import re
from datetime import datetime
from typing import Any

from wherefrom.formats.media import values
from wherefrom.formats.media.record import NOTHING, Metadata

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


def read_exif(data: Any) -> Metadata:
    keys = {datum.key() for datum in data}
    if not keys:
        return NOTHING

    def text(key: str) -> str | None:
        return values.text(data[key].toString()) if key in keys else None

    def windows_text(key: str) -> str | None:
        return values.text(raw(key).decode("utf-16-le", errors="replace")) if key in keys else None

    def raw(key: str) -> bytes:
        datum = data[key]
        return bytes(datum.toInt64(index) & 0xFF for index in range(datum.count()))

    def encoded_text(key: str) -> str | None:
        """Without its NULs, a Latin text reads the same in ASCII and in UTF-16."""
        return raw(key).replace(b"\0", b"").decode("latin-1") if key in keys else None

    def moment(key: str, zone_key: str) -> tuple[datetime | None, int | None]:
        return values.moment((clock := text(key)) and clock + (text(zone_key) or ""))

    taken, utc_offset = moment("Exif.Photo.DateTimeOriginal", "Exif.Photo.OffsetTimeOriginal")
    if not taken:
        taken, utc_offset = moment("Exif.Image.DateTimeOriginal", "Exif.Photo.OffsetTimeOriginal")
    is_time_fallback = not taken
    if not taken:
        taken, utc_offset = moment("Exif.Photo.DateTimeDigitized", "Exif.Photo.OffsetTimeDigitized")
    north, east, north_ref, east_ref, *destination = (text("Exif.GPSInfo.GPS" + name) for name in _GPS)
    # EXIF's angles have no sign, so without hemispheres they fit four places.
    has_hemispheres = (north_ref and east_ref) or "-" in f"{north}{east}"
    place = values.located(
        values.position(north, east, references=(north_ref, east_ref)) if has_hemispheres else None,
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
        description=values.caption(caption) or windows_text("Exif.Image.XPComment"),
        keywords=values.texts(keywords.split(";")) if keywords else (),
        taken=taken,
        utc_offset=utc_offset,
        camera=values.camera(text("Exif.Image.Make"), text("Exif.Image.Model"), serial),
        position=place.position,
        estimate=place.estimate,
        is_time_fallback=is_time_fallback and taken is not None,
        is_screenshot=values.SCREENSHOT in (caption, comment),
        problems=place.problems,
    )
