"""A few frames that stand for a video."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from wherefrom.errors import InputError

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
