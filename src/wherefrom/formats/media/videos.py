"""MP4 and MOV, opened with PyAV."""

import re
from contextlib import suppress
from typing import IO

import av

from wherefrom.errors import InputError
from wherefrom.formats.media import values
from wherefrom.formats.media.boxes import boxes
from wherefrom.formats.media.images import read_packet
from wherefrom.formats.media.record import NOTHING, Metadata, Position, merged

# With no decoder allowed, opening does not stop to decode a frame.
_OPTIONS = {"export_all": "1", "export_xmp": "1", "codec_whitelist": "none", "probesize": "32"}
_APPLE = "com.apple.quicktime."
_ISO_6709 = re.compile(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?![\d.])")
_LONGEST_3GPP_TEXT = 65_536


def read_video(file: IO[bytes], size: int) -> Metadata:
    file.seek(0)
    try:
        with av.open(file, "r", format="mov", container_options=_OPTIONS) as video:
            tags = dict(video.metadata)
    except (av.FFmpegError, ValueError) as error:
        raise InputError("damaged, cut short or not what its ending says") from error
    tags |= _3gpp_texts(file, size)

    def text(*names: str) -> str | None:
        return next(filter(None, (values.text(tags.get(name)) for name in names)), None)

    zoned, utc = values.moment(text(_APPLE + "creationdate", "date")), values.moment(text("creation_time"))
    taken, utc_offset = zoned if zoned[1] is not None or utc[0] is None else utc
    own = Metadata(
        title=text(_APPLE + "title", _APPLE + "displayname", "title", "titl"),
        description=text(_APPLE + "description", "description", "dscp", _APPLE + "comment", "comment"),
        location=text(_APPLE + "location.name"),
        keywords=values.texts(re.split("[,;]", text(_APPLE + "keywords", "keywords", "kywd") or "")),
        taken=taken,
        utc_offset=utc_offset,
        camera=values.camera(
            text(_APPLE + "make", "com.android.manufacturer", "make"),
            text(_APPLE + "model", "com.android.model", "model"),
        ),
        position=_position(text(_APPLE + "location.ISO6709", "location")),
    )
    xmp = NOTHING
    if packet := tags.get("xmp"):
        with suppress(InputError):
            xmp = read_packet(packet.encode())
    if taken and not xmp.utc_offset:  # a time in UTC is worth more than one with no zone
        xmp = xmp._replace(taken=None, utc_offset=None)
    return merged([Metadata(title=own.title, description=own.description), xmp, own])


def _position(written: str | None) -> Position | None:
    found = _ISO_6709.match(written or "")
    return values.position(found[1], found[2]) if found else None


def _3gpp_texts(file: IO[bytes], size: int) -> dict[str, str]:
    """The title and description that iMovie and some phones write, which FFmpeg reads as empty."""
    level = list(boxes(file, 0, size))
    for kind in (b"moov", b"udta"):
        level = [
            inner for box in level if box.kind == kind for inner in boxes(file, box.start, min(box.end, size))
        ]
    found = {}
    for box in level:
        if box.kind in (b"titl", b"dscp"):
            file.seek(box.start)
            data = file.read(min(box.end - box.start, _LONGEST_3GPP_TEXT))[6:]  # after flags and language
            encoding = "utf-16" if data.startswith(b"\xfe\xff") else "utf-8"
            found[box.kind.decode()] = data.decode(encoding, errors="replace")
    return found
