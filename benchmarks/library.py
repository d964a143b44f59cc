"""Scanning and placing a synthetic photo library, beside exiftool reading the same files.

python -m benchmarks.library 50000
"""

import argparse
import io
import os
import random
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import exiv2
import polars as pl
from PIL import Image

from benchmarks import timing
from wherefrom.formats.media.scan import ScanCache

_TOWNS = {
    "Lisbon": (38.72, -9.14),
    "Kyoto": (35.01, 135.77),
    "Sydney": (-33.87, 151.21),
    "Boston": (42.36, -71.06),
    "Hamburg": (53.55, 9.99),
    "Cusco": (-13.53, -71.97),
}
_SUBJECTS = ("harbour", "market", "sunset", "museum", "dinner", "bridge", "garden", "tram")
_PHOTOS_A_TRIP = 400
_GLOBBED = 12_000  # a command line holds little more
# What a camera writes besides, so that there is a usual amount to read.
_EXPOSURE = {
    "Exif.Image": "Orientation=1 XResolution=72/1 YResolution=72/1 ResolutionUnit=2 Software=1.0 "
    "YCbCrPositioning=1",
    "Exif.Photo": "ExposureTime=1/250 FNumber=28/10 ExposureProgram=2 ISOSpeedRatings=200 MeteringMode=5 "
    "ShutterSpeedValue=8/1 ApertureValue=3/1 BrightnessValue=7/1 ExposureBiasValue=0/1 MaxApertureValue=2/1 "
    "Flash=16 FocalLength=35/1 SubSecTimeOriginal=120 ColorSpace=1 PixelXDimension=6000 PixelYDimension=4000 "
    "SensingMethod=2 CustomRendered=0 ExposureMode=0 WhiteBalance=0 DigitalZoomRatio=1/1 Contrast=0 "
    "FocalLengthIn35mmFilm=52 SceneCaptureType=0 Saturation=0 Sharpness=0 LensMake=Acme LensModel=35mm",
}
_SCAN = "import sys; from wherefrom.formats import read_table; read_table(sys.argv[1])"


def build(folder: Path, count: int) -> None:
    """Half from a phone with GPS, half from a camera without. A third have keywords, a tenth a sidecar."""
    chance, pixels = random.Random(0), io.BytesIO()
    Image.effect_noise((96, 64), 40).convert("RGB").save(pixels, "JPEG")
    for number in range(count):
        trip, step = divmod(number, _PHOTOS_A_TRIP)
        town = list(_TOWNS)[trip % len(_TOWNS)]
        taken = datetime(2012, 1, 1, 8) + timedelta(days=20 * trip, minutes=11 * step)
        path = folder / str(taken.year) / f"{trip:03} {town if trip % 2 else 'Trip'}" / f"IMG_{number:05}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        tags = _camera_tags(taken, _TOWNS[town] if chance.random() < 0.5 else None, chance)
        if number % 3 == 0:
            subject = chance.choice(_SUBJECTS)
            tags |= {"Xmp.dc.subject": subject, "Xmp.lr.hierarchicalSubject": f"Places|{town}"}
            tags["Iptc.Application2.Keywords"] = subject
        path.write_bytes(pixels.getvalue())
        _tag(exiv2.ImageFactory.open(str(path)), tags)
        if number % 10 == 0:
            sidecar = exiv2.ImageFactory.create(exiv2.ImageType.xmp, f"{path}.xmp")
            _tag(sidecar, {"Xmp.dc.title": f"{chance.choice(_SUBJECTS)} in {town}", "Xmp.xmp.Rating": "3"})


def _camera_tags(taken: datetime, near: tuple[float, float] | None, chance: random.Random) -> dict[str, str]:
    settings = ((group, pair.split("=")) for group, pairs in _EXPOSURE.items() for pair in pairs.split())
    tags = {f"{group}.{name}": value for group, (name, value) in settings}
    tags["Exif.Image.Make"], tags["Exif.Image.Model"] = "Acme", "Phone 8" if near else "Reflex 2"
    tags["Exif.Photo.DateTimeOriginal"] = tags["Exif.Image.DateTime"] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if near:
        for axis, letters, centre in zip(("Latitude", "Longitude"), ("NS", "EW"), near, strict=True):
            degrees = centre + chance.gauss(0, 0.01)
            tags[f"Exif.GPSInfo.GPS{axis}"] = f"{round(abs(degrees) * 1e6)}/1000000 0/1 0/1"
            tags[f"Exif.GPSInfo.GPS{axis}Ref"] = letters[degrees < 0]
    return tags


def _tag(image: exiv2.Image, tags: dict[str, str]) -> None:
    blocks = {"Exif": image.exifData(), "Iptc": image.iptcData(), "Xmp": image.xmpData()}
    for key, value in tags.items():
        blocks[key.partition(".")[0]][key] = value
    image.writeMetadata()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=50_000, help="photos in the library")
    count = parser.parse_args().count
    if not shutil.which("exiftool"):
        sys.exit("Install exiftool, which this is measured against.")
    with tempfile.TemporaryDirectory() as scratch:
        library, estimates = Path(scratch, "Pictures"), Path(scratch, "estimates.csv")
        build(library, count)
        # The gazetteer's index and the compiled kernels are made once for each install, not each library.
        timing.wherefrom("locate", "--example")
        own_cache = {"WHEREFROM_CACHE": str(Path(scratch, "cache"))}
        locate = ("locate", library, "-o", estimates, "--overwrite")
        costs = {
            "exiftool -fast2 -json -r": timing.program("exiftool", "-q", "-fast2", "-json", "-r", library),
            "scan": timing.python("-c", _SCAN, library, **own_cache),
            "scan again": timing.python("-c", _SCAN, library, **own_cache),
            "locate": timing.wherefrom(*locate),
            "locate again": timing.wherefrom(*locate),
        }
        # One large folder, by its name and as the shell expands `*.jpg`.
        flat = library / "flat"
        flat.mkdir()
        for path in sorted(library.glob("*/*/*.jpg"))[:_GLOBBED]:
            (flat / path.name).hardlink_to(path)
        files, output = sorted(flat.iterdir()), ("-o", Path(scratch, "flat.csv"), "--overwrite")
        flat_costs = {}
        for name, given in (("as a folder", [flat]), ("file by file", files)):
            _forget(library)
            flat_costs[f"locate {len(files):,} {name}"] = timing.wherefrom("locate", *given, *output)
        placed = pl.read_csv(estimates, infer_schema=False)["estimated_latitude"].count()
        _forget(library)
    exiftool = next(iter(costs.values())).seconds
    print(
        f"{count:,} photos, {placed:,} placed\n\n| Run | Cost | Times exiftool's speed |\n| --- | --- | --- |"
    )
    for name, cost in costs.items():
        print(f"| {name} | {cost} | {exiftool / cost.seconds:.1f} |")
    for name, cost in flat_costs.items():
        print(f"| {name} | {cost} | |")


def _forget(library: Path) -> None:
    """`locate` ran with the user's own cache, for its gazetteer."""
    ScanCache().unchanged(f"{library}{os.sep}", {})


if __name__ == "__main__":
    main()
