"""Small photos, videos and sidecars with chosen metadata."""

import av
import exiv2
from PIL import Image

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}


def photo(path, tags=None):
    """`tags` are by exiv2's keys."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.effect_noise((64, 64), 60).convert("RGB").save(path, "TIFF" if path.suffix == ".DNG" else None)
    return tag(path, tags) if tags else path


def tag(path, tags):
    image = exiv2.ImageFactory.open(str(path))
    image.readMetadata()
    blocks = {"Exif": image.exifData(), "Iptc": image.iptcData(), "Xmp": image.xmpData()}
    for key, value in tags.items():
        blocks[key.partition(".")[0]][key] = value
    image.writeMetadata()
    return path


def gps(latitude, longitude):
    """Each as rationals and a hemisphere: `33/1 30/1 0/1 S`."""
    tags = {}
    for axis, angle in (("Latitude", latitude), ("Longitude", longitude)):
        tags |= {f"Exif.GPSInfo.GPS{axis}": angle[:-2], f"Exif.GPSInfo.GPS{axis}Ref": angle[-1]}
    return tags


def at(clock, zone=None):
    return {"Exif.Photo.DateTimeOriginal": clock} | ({"Exif.Photo.OffsetTimeOriginal": zone} if zone else {})


def video(path, tags):
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags+faststart"}) as container:
        container.metadata.update(tags)
        stream = container.add_stream("mpeg4", rate=1)
        stream.cctx.width = stream.cctx.height = 16
        container.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode()])
    return path


def sidecar(path, *properties):
    """Each property is its XML, or its name and its text or list."""
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    body = "".join(one if isinstance(one, str) else _element(*one) for one in properties)
    path.write_text(
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}>'
        f'<rdf:Description rdf:about="">{body}</rdf:Description></rdf:RDF></x:xmpmeta>',
        encoding="utf-8",
    )
    return path


def _element(name, value):
    if isinstance(value, list):
        value = f"<rdf:Bag>{''.join(f'<rdf:li>{member}</rdf:li>' for member in value)}</rdf:Bag>"
    return f"<{name}>{value}</{name}>"
