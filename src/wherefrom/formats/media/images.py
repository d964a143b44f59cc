"""Photos and XMP, opened with exiv2."""

import codecs
import mmap
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.parsers import expat

import exiv2

from wherefrom.errors import InputError
from wherefrom.formats.media.copies import without_copies
from wherefrom.formats.media.exif import read_exif
from wherefrom.formats.media.iptc import read_iptc
from wherefrom.formats.media.marks import heeding, read_marks
from wherefrom.formats.media.record import NOTHING, Metadata, merged
from wherefrom.formats.media.xmp import read_xmp

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
# Two threads in its XMP parser at once now and then lose a whole packet, without an error.
_EXIV2 = threading.Lock()
_GIF_XMP = re.compile(rb"\x21\xff\x0bXMP DataXMP([^\x01]*)\x01")


def read_photo(path: str) -> Metadata:
    """`path` is absolute, so that exiv2 cannot take it for an address."""
    with _opened(path if path.isascii() else _mapped(path)) as image:
        exif, iptc, xmp = read_exif(image.exifData()), read_iptc(image.iptcData()), read_xmp(image.xmpData())
        marks = read_marks(image.xmpData())
    exif, iptc, xmp = (heeding(marks, account) for account in (exif, iptc, xmp))
    # Editors keep text in XMP, but the tools that correct a time or a position often change only EXIF.
    facts = Metadata(taken=exif.taken, is_time_fallback=exif.is_time_fallback, position=exif.position)
    if xmp.keywords or iptc.keywords:
        exif = exif._replace(keywords=())  # the copy for Windows, which not every program separates alike
    return exif if xmp is iptc is NOTHING else merged([facts, xmp, iptc, exif])


def largest_preview(path: str) -> tuple[bytes, int] | None:
    """The picture that the camera put in a RAW file, and the file's EXIF orientation."""
    with _opened(_mapped(path)) as image:
        previews = exiv2.PreviewManager(image)
        if not (listed := previews.getPreviewProperties()):
            return None
        turn = exiv2.orientation(image.exifData())
        return bytes(previews.getPreviewImage(listed[-1]).data()), 1 if turn is None else turn.toInt64()


def read_packet(packet: bytes) -> Metadata:
    """A sidecar's contents, or the XMP inside a video."""
    if packet.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0", b"\0<")):
        packet = _as_utf8(packet)
    with _opened(packet) as image:
        found = heeding(read_marks(image.xmpData()), read_xmp(image.xmpData()))
        found = without_copies(image.xmpData(), found)
    if found is NOTHING:  # exiv2 is silent about XML that it cannot parse
        try:
            expat.ParserCreate().Parse(packet, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(f"not well-formed XML: {error}") from error
    return found


def read_gif(path: str) -> Metadata:
    """exiv2 opens a GIF, but does not look for its XMP."""
    with _mapped(path) as data:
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
        raise InputError("damaged, cut short or not what its ending says") from error


@contextmanager
def _opened(source: str | bytes | mmap.mmap) -> Iterator[Any]:
    try:
        with _EXIV2:
            image = exiv2.ImageFactory.open(source)
            image.readMetadata()
            yield image
    except (exiv2.Exiv2Error, RuntimeError, OverflowError, IndexError, ValueError, MemoryError) as error:
        raise InputError("damaged, cut short or not what its ending says") from error


def _mapped(path: str) -> mmap.mmap:
    """exiv2 cannot open every name that the system can."""
    with Path(path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
