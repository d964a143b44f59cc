"""Which camera made an MP4 or MOV, and what its clock said. The format asks for UTC, which few know."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta

from wherefrom.errors import InputError
from wherefrom.formats.media import metadata
from wherefrom.formats.media.metadata import Metadata
from wherefrom.formats.media.photo import opened_image, read_exif
from wherefrom.items.dates import MAX_OFFSET_MINUTES

# Each maker's own boxes in the user data.
_MAKERS = {
    "GoPro": (b"GoPr", b"GPMF"),
    "DJI": (b"\xa9dji",),
    "Canon": (b"CNCV", b"CNTH", b"CNMN"),
    "NIKON": (b"NCDT",),
    "FUJIFILM": (b"FFMV", b"MVTG"),
    "OLYMPUS": (b"OLYM",),
    "Panasonic": (b"PANA",),
    "LEICA": (b"LEIC",),
    "PENTAX": (b"PENT", b"PXTH", b"PXMN"),
    "RICOH": (b"RMKN",),
    "CASIO": (b"QVMI",),
    "KODAK": (b"DcMD",),
    "SIGMA": (b"SIGM",),
}
_WITH_EXIF = (b"CNTH", b"PANA", b"LEIC")  # in a thumbnail
_WITH_MODEL = {
    b"GPMF": rb"(?s)MINFc...([ -~]+?)(?:\0|[A-Z]{4}[a-zA-Z][\0-\x1f])",
    b"NCDT": rb"(NIKON (?!CORP)[ -~]+)",
    b"CNMN": rb"([ -~]+)",
    b"\xa9mdl": rb"([ -~]{4,})",
}
CAMERA_BOXES = frozenset((b"TAGS", *_WITH_MODEL, *(kind for kinds in _MAKERS.values() for kind in kinds)))

_SIGNATURE = re.compile(
    r"(?i)^\W*(?:(gopro|dji|insta360)"
    r"|(?:eastman )?(fujifilm|nikon|olympus|pentax|kodak) (?:digital camera|company))"
)
# Sony and Panasonic ask for the zone when the clock is set, and write UTC as phones do.
_ON_LOCAL_TIME = re.compile(
    r"(?i)gopro|hero\d|dji|osmo|insta360|arashi|canon|nikon|fuji|olympus|om digital|pentax|ricoh|casio|kodak"
    r"|sigma|sanyo|minolta|akaso|sjcam"
)
_GOPRO_ZONE = re.compile(rb"(?s)TZONs\x02\0\x01(..)")


def by_camera(found: Metadata, signatures: list[str], user_data: Mapping[bytes, bytes]) -> Metadata:
    """`found` with the camera's name and clock. `signatures` are the names of handlers and encoders."""
    exif = _thumbnail_exif(user_data)
    camera = exif.camera or _name(found.camera, signatures, user_data)
    found = found._replace(camera=camera)
    if exif.taken:
        return found._replace(taken=exif.taken, utc_offset=exif.utc_offset)
    if found.taken and (zone := _GOPRO_ZONE.search(user_data.get(b"GPMF", b""))):
        # A GoPro that knows its zone writes UTC. One that was never told has 0 there.
        minutes = int.from_bytes(zone[1], signed=True)
        if 0 < abs(minutes) <= MAX_OFFSET_MINUTES:
            return found._replace(taken=found.taken + timedelta(minutes=minutes), utc_offset=minutes)
    return found._replace(utc_offset=None) if camera and _ON_LOCAL_TIME.search(camera) else found


def _name(stated: str | None, signatures: list[str], user_data: Mapping[bytes, bytes]) -> str | None:
    signed = map(_SIGNATURE.match, (*signatures, user_data.get(b"TAGS", b"")[:40].decode("latin-1")))
    makers = (maker for maker, kinds in _MAKERS.items() if not user_data.keys().isdisjoint(kinds))
    make = next((found[1] or found[2] for found in signed if found), None) or next(makers, None)
    models = (re.search(pattern, user_data.get(kind, b"")) for kind, pattern in _WITH_MODEL.items())
    model = stated or next((found[1].decode().strip() for found in models if found), None)
    return metadata.camera(make, model)


def _thumbnail_exif(user_data: Mapping[bytes, bytes]) -> Metadata:
    for data in (user_data.get(kind, b"") for kind in _WITH_EXIF):
        if start := re.search(rb"\xff\xd8\xff[\xe0\xe1]", data):
            with suppress(InputError), opened_image(data[start.start() :]) as image:
                return read_exif(image.exifData())
    return metadata.NOTHING
