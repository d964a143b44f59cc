"""Any photo or video as upright RGB frames."""

import io
import warnings
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from wherefrom.errors import InputError
from wherefrom.formats.media.boxes import boxes
from wherefrom.formats.media.endings import RAW_ENDINGS, split_name
from wherefrom.formats.media.images import largest_preview
from wherefrom.formats.media.wholeness import is_cut_short
from wherefrom.vision.keyframes import KEYFRAMES, MAX_PIXELS, keyframes

_VIDEO_ENDINGS = (".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv")
# Pillow knows others too, and hands some of those to outside programs.
_FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "TIFF", "WEBP", "GIF", "BMP")
_ORIENTATION = 0x0112
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

pillow_heif.register_heif_opener()
# Pillow warns from half of its own limit, which would refuse some phones' photos.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.")


def frames_of(path: str, side: int, most: int = KEYFRAMES) -> list[Image.Image]:
    """A photo, or up to `most` frames of a video, each shrunk until its shorter side is `side`.

    Raises `InputError` with the reason, which does not name the file.
    """
    ending = split_name(path)[1]
    if not Path(path).is_file():
        raise InputError("there is no such file")
    try:
        if not (size := Path(path).stat().st_size):
            raise InputError("it is empty")
        with Path(path).open("rb") as file:
            if ending in _VIDEO_ENDINGS:
                if is_cut_short(file, size):
                    raise InputError("cut short")
                return [shrunk(frame, side) for frame in keyframes(file, side, most)]
            if ending not in RAW_ENDINGS:
                return [picture_of(file, side)]
        if (preview := largest_preview(path)) is None:
            raise InputError("a RAW file with no preview in it")
        return [picture_of(io.BytesIO(preview[0]), side, orientation=preview[1])]
    except OSError as error:
        raise InputError(error.strerror or "it cannot be read") from error


def picture_of(file: IO[bytes], side: int, orientation: int | None = None) -> Image.Image:
    try:
        picture: Image.Image = Image.open(file, formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        picture.draft("RGB", (side, side))  # a JPEG decodes many times quicker at a fraction of its size
        picture.load()
        orientation = orientation or _orientation(picture, file)
        picture = shrunk(_as_rgb(picture), side)
    except Image.DecompressionBombError:
        raise InputError(f"it has more than {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format") from None
    except _DECODING_ERRORS as error:
        raise InputError("damaged or cut short") from error
    picture = Image.fromarray(np.asarray(picture))  # without metadata, which may be damaged too
    picture.getexif()[_ORIENTATION] = orientation
    return ImageOps.exif_transpose(picture)


def shrunk(picture: Image.Image, side: int) -> Image.Image:
    """A panorama's longer side is kept to four times `side`."""
    scale = min(side / min(picture.size), 4 * side / max(picture.size))
    if scale >= 1:
        return picture
    width, height = (max(round(length * scale), 1) for length in picture.size)
    return picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2.0)


def _orientation(picture: Image.Image, file: IO[bytes]) -> int:
    # HEIF is turned as it is decoded, unless the file has its turn in EXIF alone.
    turn = picture.info.get("original_orientation")
    return int(turn) if turn and not _turns_itself(file) else picture.getexif().get(_ORIENTATION, 1)


def _turns_itself(heif: IO[bytes]) -> bool:
    start, end = 0, heif.seek(0, io.SEEK_END)
    for kind, version_bytes in ((b"meta", 4), (b"iprp", 0), (b"ipco", 0)):
        found = (box for box in boxes(heif, start, end) if box.kind == kind)
        _, start, end = next(found, (kind, 0, 0))
        start += version_bytes
    return any(box.kind in (b"irot", b"imir") for box in boxes(heif, start, end))


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # `convert` would clip a 16-bit scan to white
        levels = np.nan_to_num(np.asarray(picture, np.float32)).clip(min=0)
        picture = Image.fromarray((levels * (255 / (levels.max() or 1))).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
