"""Photos and XMP, opened with exiv2."""

import mmap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.parsers import expat

import exiv2

from wherefrom.errors import InputError
from wherefrom.formats.media.exif import read_exif
from wherefrom.formats.media.iptc import read_iptc
from wherefrom.formats.media.marks import heeding, read_marks
from wherefrom.formats.media.record import NOTHING, Metadata, merged
from wherefrom.formats.media.xmp import read_xmp

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
# Two threads in its XMP parser at once now and then lose a whole packet, without an error.
_EXIV2 = threading.Lock()


def read_photo(path: str) -> Metadata:
    """`path` is absolute, so that exiv2 cannot take it for an address."""
    with _opened(path if path.isascii() else _mapped(path)) as image:
        exif, iptc, xmp = read_exif(image.exifData()), read_iptc(image.iptcData()), read_xmp(image.xmpData())
        marks = read_marks(image.xmpData())
    exif, iptc, xmp = (heeding(marks, account) for account in (exif, iptc, xmp))
    # Editors keep text in XMP, but the tools that correct a time or a position often change only EXIF.
    facts = Metadata(taken=exif.taken, position=exif.position)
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
    with _opened(packet) as image:
        found = heeding(read_marks(image.xmpData()), read_xmp(image.xmpData()))
    if found is NOTHING:  # exiv2 is silent about XML that it cannot parse
        try:
            expat.ParserCreate().Parse(packet, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(f"not well-formed XML: {error}") from error
    return found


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
