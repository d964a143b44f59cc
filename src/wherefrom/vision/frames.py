"""Any photo or video as a few upright RGB frames."""

import io
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

import av
import numpy as np
import pillow_heif
from av.container import InputContainer
from PIL import Image, ImageOps, UnidentifiedImageError

from wherefrom.errors import InputError
from wherefrom.formats.media.containers import boxes
from wherefrom.formats.media.photo import largest_preview
from wherefrom.formats.media.scan import is_cut_short
from wherefrom.formats.media.walk import RAW_ENDINGS, split_name

KEYFRAMES = 8
MAX_PIXELS = 250_000_000

# Playlists and the like are left out, since they make FFmpeg open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,avi,flv,matroska,mpeg,mpegts,asf"}
# A seek in these lands on any frame, and nothing can be decoded from there until the next keyframe.
_UNINDEXED = ("mpegts", "mpeg", "flv")
# On the way from a keyframe to the moment wanted: that many frames, or smaller ones with as many pixels.
_MOST_DECODED, _FULL_HD = 30, 1920 * 1080
_BLACK = 20  # out of 255
_FLAT, _ALIKE = 4.0, 6.0  # a spread of levels, and a mean difference between two frames' thumbnails

_VIDEO_ENDINGS = (".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv")
# Pillow knows others too, and hands some of those to outside programs.
_FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "TIFF", "WEBP", "GIF", "BMP")
_ORIENTATION = 0x0112
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)


def keyframes(file: IO[bytes], side: int, most: int) -> list[Image.Image]:
    """Spread evenly, upright and without black bars. Blank frames and repeats are left out."""
    try:
        frames = _frames(file, side, most, may_seek=True) or _frames(file, side, most, may_seek=False)
    except (av.FFmpegError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError("damaged, cut short or not a video") from error
    if not frames:
        raise InputError("damaged or cut short: no frame can be decoded")
    kept: list[tuple[Image.Image, np.ndarray]] = []
    for frame in map(_without_bars, frames):
        glance = np.asarray(frame.convert("L").resize((16, 16), Image.Resampling.BOX), np.float32)
        if glance.std() > _FLAT and all(np.abs(glance - other).mean() > _ALIKE for _, other in kept):
            kept.append((frame, glance))
    return [frame for frame, _ in kept] or frames[:1]


def _frames(file: IO[bytes], side: int, most: int, *, may_seek: bool) -> list[Image.Image]:
    file.seek(0)
    with av.open(file, "r", container_options=_OPTIONS) as video:
        return [_upright(frame, side) for frame in _sampled(video, most, may_seek)]


def _sampled(video: InputContainer, most: int, may_seek: bool) -> Iterator[av.VideoFrame]:
    stream = video.streams.best("video")
    if not isinstance(stream, av.VideoStream):
        raise InputError("it has no picture")
    if (pixels := stream.cctx.width * stream.cctx.height) > MAX_PIXELS:
        raise InputError(f"its frames have more than {MAX_PIXELS:,} pixels")
    start, length = (video.start_time or 0) / av.time_base, (video.duration or 0) / av.time_base
    reach = _MOST_DECODED * max(_FULL_HD // max(pixels, 1), 1)
    keyframe, onwards = None, video.decode(stream)
    for moment in start + length * (np.arange(most) + 0.5) / most:
        # A later keyframe is the quick way on. Without one, frames are decoded from the last.
        if may_seek and (keyframe is None or _has_keyframe(stream, keyframe, moment)):
            with suppress(av.FFmpegError):  # a lone frame leaves nothing to seek to
                video.seek(int(moment * av.time_base))
            onwards = video.decode(stream)
            if (frame := next(onwards, None)) is not None:
                keyframe = frame.time or 0
                yield frame
                continue
            if video.format.name not in _UNINDEXED:
                raise InputError("damaged or cut short")
            return
        frame = None
        for frame in islice(onwards, reach):
            if (frame.time or 0) >= moment:
                break
        if frame is not None:
            yield frame


def _has_keyframe(stream: av.VideoStream, after: float, until: float) -> bool:
    """True too where the file has no index to say."""
    entries, tick = stream.index_entries, float(stream.time_base or 1)
    found = entries.search_timestamp(int(until / tick), backward=True)
    return found < 0 or entries[found].timestamp * tick > after


def _upright(frame: av.VideoFrame, side: int) -> Image.Image:
    scale = min(2 * side / min(frame.width, frame.height), 1)  # with room to cut bars off
    picture: Image.Image = frame.to_image(
        width=max(round(frame.width * scale), 1),
        height=max(round(frame.height * scale), 1),
        interpolation="AREA",
    )
    return picture.rotate(frame.rotation, expand=True)


def _without_bars(frame: Image.Image) -> Image.Image:
    """Bars are as wide on both sides, unlike a night sky."""
    left, top, right, bottom = frame.convert("L").point(lambda level: level > _BLACK).getbbox() or (0,) * 4
    across, down = min(left, frame.width - right), min(top, frame.height - bottom)
    return frame.crop((across, down, frame.width - across, frame.height - down))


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
                return [_picture_of(file, side)]
        if (preview := largest_preview(path)) is None:
            raise InputError("a RAW file with no preview in it")
        return [_picture_of(io.BytesIO(preview[0]), side, orientation=preview[1])]
    except OSError as error:
        raise InputError(error.strerror or "it cannot be read") from error


def _picture_of(file: IO[bytes], side: int, orientation: int | None = None) -> Image.Image:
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
