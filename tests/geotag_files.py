"""Made-up photos to write into, and ways to look at them afterwards."""

import io
import json
import os
import shutil
import struct
import subprocess

import polars as pl
import pytest
from PIL import Image

from wherefrom.formats.media.sidecars import fingerprint

SANTIAGO = (-33.857, -70.6)
NOON = "2019:05:04 12:00:00"
VIDEO = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom\0\0\0\x14mdat" + b"frame frame "

EDITED = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Some Editor">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <!-- développé -->
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:odd="urn:odd/"
    xmlns:darktable="http://darktable.sf.net/" xmp:Rating='4' odd:Rule="a > b" MORE>
   <darktable:history><rdf:Seq><rdf:li darktable:operation="exposure"/></rdf:Seq></darktable:history>
   <odd:Note><![CDATA[</rdf:Description>]]></odd:Note>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""

needs_exiftool = pytest.mark.skipif(
    not shutil.which("exiftool") and os.environ.get("CI") != "true", reason="exiftool is not installed"
)


def sidecar(path, **properties):
    """`exif_GPSLatitude="..."` becomes an attribute."""
    more = 'xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"'
    more += "".join(f' {name.replace("_", ":")}="{value}"' for name, value in properties.items())
    path.write_text(EDITED.replace("MORE", more), encoding="utf-8")
    return path


def photo(path, *, taken=NOON, gps=None, maker_note=None, trailer=b"", kind=None, order=">", **options):
    """A RAW ending gets a TIFF, which RAW files are made of."""
    exif = Image.Exif()
    exif.endian = order
    exif[0x010F], exif[0x0110] = "Canon", "Canon Test"
    exif[0x8769] = {0x9003: taken} | ({0x927C: maker_note} if maker_note else {})
    if gps:
        exif[0x8825] = gps
    kind = kind or {".jpg": "JPEG", ".png": "PNG", ".webp": "WEBP"}.get(path.suffix.lower(), "TIFF")
    content = io.BytesIO()
    options |= {"exif": exif.tobytes()} if taken else {}
    Image.linear_gradient("L").resize((16, 16)).convert("RGB").save(content, kind, **options)
    path.write_bytes(content.getvalue() + trailer)
    return path


def photo_with_maker_note(path, **options):
    """Canon's notes give offsets from the start of the EXIF block, so they break if they are moved."""
    blank = b"?" * 34
    content = photo(path, maker_note=blank, order="<", **options).read_bytes()
    at = content.index(blank) - content.index(b"II*\0")
    note = struct.pack("<HHHIII", 1, 9, 2, 16, at + 18, 0) + b"Ada Lovelace".ljust(16, b"\0")
    path.write_bytes(content.replace(blank, note))
    return path


def table(*paths, at=SANTIAGO, radius_km=2.5):
    return pl.DataFrame(
        {
            "path": str(path),
            "fingerprint": fingerprint(path),
            "estimated_latitude": at[0],
            "estimated_longitude": at[1],
            "radius_km": radius_km,
            "estimated_by": "time",
        }
        for path in paths
    )


def snapshot(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file: (file.read_bytes(), file.stat().st_mtime_ns, file.stat().st_mode) for file in files}


def exiftool(*paths):
    """Every tag of each file, by group and name."""
    command = ["exiftool", "-j", "-n", "-a", "-u", "-b", "-G1", "--system:all", "--composite:all", *paths]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def names(paths):
    return sorted(path.name for path in paths)
