"""A video's metadata, which camera made it, and what its clock said."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import IO

import av

from wherefrom.errors import InputError
from wherefrom.formats.media import metadata
from wherefrom.formats.media.containers import boxes
from wherefrom.formats.media.metadata import NOTHING, Metadata, iso_6709, merged
from wherefrom.formats.media.photo import opened_image, read_exif, read_packet
from wherefrom.items.dates import MAX_OFFSET_MINUTES

# With no decoder allowed, opening does not stop to decode a frame.
_OPTIONS = {"codec_whitelist": "none", "probesize": "32"}
_OWN_OPTIONS = {
    "mov": {"export_all": "1", "export_xmp": "1"},
    **{name: {"probesize": "500000"} for name in ("mpeg", "mpegts")},  # no header lists their streams
}
_APPLE = "com.apple.quicktime."
_POSITION_TAG = re.compile(
    r"(?:^location(?:-\w+)?|iso6709|xyz|latitude|longitude|gps_?(?:coordinates|position)?)$"
)
_NUMBERS = re.compile(r"\d\W*[NS]?[-+,; ]+[EW]?\d")
_NO_FIX = re.compile(r"(?:[-+][0.,]+){2}[-+/]")  # an altitude may follow
_INSTA360_MARK = b"8db42d694ccc418790edff439fe026bf"
_AVCHD_MARK = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_AVCHD_DATE, _AVCHD_LATITUDE, _AVCHD_LONGITUDE = 0x18, 0xB1, 0xB5
_LONGEST_AVCHD_LIST = 2048
_3GPP_TEXTS = (b"titl", b"dscp")
_LONGEST_BOX = 262_144


def read_video(file: IO[bytes], size: int, container: str) -> Metadata:
    file.seek(0)
    if file.read(8)[4:] == b"ftyp":  # whatever its ending says
        container = "mov"
    file.seek(0)
    options = _OPTIONS | _OWN_OPTIONS.get(container, {})
    try:
        with av.open(file, "r", format=container, container_options=options) as video:
            tags = {name.lower(): value for name, value in video.metadata.items()}
            signatures = [
                each.metadata.get(name, "")
                for each in (video, *video.streams)
                for name in ("handler_name", "encoder")
            ]
            if container == "mpegts" and video.streams.video:
                return _read_avchd(bytes(next(video.demux(video.streams.video[0]))))
    except (av.FFmpegError, ValueError) as error:
        raise InputError("damaged, cut short or not what its ending says") from error
    user_data = _user_data(file, size) if container == "mov" else {}
    tags |= {kind.decode(): _3gpp_text(user_data[kind]) for kind in _3GPP_TEXTS if kind in user_data}

    def text(*names: str) -> str | None:
        return next(filter(None, (metadata.text(tags.get(name)) for name in names)), None)

    zoned, utc = (
        metadata.moment(text(_APPLE + "creationdate", "date", "date_recorded")),
        metadata.moment(text("creation_time")),
    )
    taken, utc_offset = zoned if zoned[1] is not None or utc[0] is None else utc
    own = Metadata(
        title=text(_APPLE + "title", _APPLE + "displayname", "title", "titl"),
        description=text(_APPLE + "description", "description", "dscp", _APPLE + "comment", "comment"),
        location=text(_APPLE + "location.name"),
        keywords=metadata.texts(re.split("[,;]", text(_APPLE + "keywords", "keywords", "kywd") or "")),
        taken=taken,
        utc_offset=utc_offset,
        camera=metadata.camera(
            text(_APPLE + "make", "com.android.manufacturer", "make"),
            text(_APPLE + "model", "com.android.model", "model"),
        ),
    )
    if container == "mov":
        stamped = by_camera(own, [*signatures, "Insta360" * _is_insta360(file, size)], user_data)
        own = stamped if zoned[1] is None else own._replace(camera=stamped.camera)
    xmp = NOTHING
    if packet := tags.get("xmp"):
        try:
            xmp = read_packet(packet.encode())
        except InputError:
            xmp = metadata.located(None, None, re.findall(r"(?:Latitude|Longitude)\W+([^<\"']*)", packet))
    # A time in UTC is worth more than one with no zone.
    if own.taken and not xmp.utc_offset and (own.utc_offset is not None or xmp.is_time_fallback):
        xmp = xmp._replace(taken=None, utc_offset=None)
    return merged([Metadata(title=own.title, description=own.description), xmp, own, _located(tags)])


def _located(tags: dict[str, str]) -> Metadata:
    # Apple's own is the finest. A plain `location` may also be a name.
    names = sorted(filter(_POSITION_TAG.search, tags), key=lambda name: not name.startswith(_APPLE))
    written = [tags[name].strip() for name in names if "location" not in name or _NUMBERS.search(tags[name])]
    written = [one for one in written if not _NO_FIX.match(one)]
    return metadata.located(next(filter(None, map(iso_6709, written)), None), None, written)


def _read_avchd(frame: bytes) -> Metadata:
    """Camcorders put a list in each key frame: a byte for the tag, then four for the value."""
    listed = frame.partition(_AVCHD_MARK)[2][:_LONGEST_AVCHD_LIST].replace(b"\0\0\3", b"\0\0")
    end = min(1 + 5 * int.from_bytes(listed[:1]), len(listed) - 4)
    fields = {listed[at]: listed[at + 1 : at + 5] for at in range(1, end, 5)}

    def angle(tag: int) -> str:
        parts = [fields[part] for part in range(tag + 1, tag + 4) if part in fields]
        fractions = " ".join(f"{int.from_bytes(part[:2])}/{int.from_bytes(part[2:])}" for part in parts)
        return fractions + (metadata.text(fields.get(tag, b"").decode("latin-1")) or "")

    digits = (fields.get(_AVCHD_DATE, b"")[1:] + fields.get(_AVCHD_DATE + 1, b"")).hex()
    clock = re.sub("(....)(..)(..)(..)(..)(..)", r"\1-\2-\3 \4:\5:\6", digits)
    north, east = angle(_AVCHD_LATITUDE), angle(_AVCHD_LONGITUDE)
    found = metadata.located(metadata.position(north, east), None, (north, east))
    return found._replace(taken=metadata.moment(clock)[0])


def _is_insta360(file: IO[bytes], size: int) -> bool:
    file.seek(max(size - len(_INSTA360_MARK), 0))
    return file.read() == _INSTA360_MARK


def _user_data(file: IO[bytes], size: int) -> dict[bytes, bytes]:
    """The boxes that FFmpeg leaves out, or reads as empty."""
    level = list(boxes(file, 0, size))
    for kind in (b"moov", b"udta"):
        level = [
            inner for box in level if box.kind == kind for inner in boxes(file, box.start, min(box.end, size))
        ]
    found = {}
    for box in level:
        if box.kind in _3GPP_TEXTS or box.kind in CAMERA_BOXES:
            file.seek(box.start)
            found[box.kind] = file.read(min(box.end - box.start, _LONGEST_BOX))
    return found


def _3gpp_text(box: bytes) -> str:
    """A title or description, as iMovie and some phones write them."""
    data = box[6:]  # after flags and language
    return data.decode("utf-16" if data.startswith(b"\xfe\xff") else "utf-8", errors="replace")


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
