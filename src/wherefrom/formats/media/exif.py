"""EXIF, from exiv2."""

from typing import Any

from wherefrom.formats.media import values
from wherefrom.formats.media.record import NOTHING, Metadata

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

    def angle(key: str) -> str | None:
        return f"{text(key) or ''} {(text(key + 'Ref') or '')[:1]}" if key in keys else None

    clock = text("Exif.Photo.DateTimeOriginal") or text("Exif.Image.DateTimeOriginal")
    taken, utc_offset = values.moment(clock and clock + (text("Exif.Photo.OffsetTimeOriginal") or ""))
    method = "Exif.GPSInfo.GPSProcessingMethod"
    position, estimate = values.real_or_estimate(
        values.position(angle("Exif.GPSInfo.GPSLatitude"), angle("Exif.GPSInfo.GPSLongitude")),
        # Without its NULs, the mark reads the same in ASCII and in UTF-16.
        raw(method).replace(b"\0", b"").decode("latin-1") if method in keys else None,
    )
    serial = next((text(key) for key in _SERIAL_NUMBERS if key in keys), None)
    keywords = windows_text("Exif.Image.XPKeywords")
    return Metadata(
        title=windows_text("Exif.Image.XPTitle"),
        description=values.caption(text("Exif.Image.ImageDescription"))
        or windows_text("Exif.Image.XPComment"),
        keywords=values.texts(keywords.split(";")) if keywords else (),
        taken=taken,
        utc_offset=utc_offset,
        camera=values.camera(text("Exif.Image.Make"), text("Exif.Image.Model"), serial),
        position=position,
        estimate=estimate,
    )
