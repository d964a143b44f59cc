"""Whether two pictures show the very same thing: local features that agree on one geometry."""

from collections.abc import Generator, Sequence

import cv2
import numpy as np
from PIL import Image

from wherefrom.kernels import Array
from wherefrom.vision.describing import Describer, described

WIDTH = 11  # 16-bit words a keypoint: its frame, x, y, and 128 bits
SIDE = 288
_KEYPOINTS = 400
_RATIO = 0.85  # of the nearest descriptor's distance to the next one's
_SLACK_PIXELS = 8.0
_SQUARE_PIXELS = 24
_FEWEST_MATCHES = 6


def keypoints_of(paths: Sequence[str | None]) -> Generator[Array | None]:
    def describe(files: list[list[Image.Image]]) -> list[Array]:
        return [frame_keypoints(frames) for frames in files]

    return described(paths, Describer("Finding details", SIDE, describe, "keypoints 1"))


def frame_keypoints(frames: Sequence[Image.Image]) -> Array:
    """SIFT, with each of a descriptor's numbers cut to one bit."""
    parts = [np.empty((0, WIDTH), np.uint16)]
    for number, frame in enumerate(frames):
        points, descriptors = cv2.SIFT.create(_KEYPOINTS).detectAndCompute(
            np.asarray(frame.convert("L")), None
        )
        if points:
            bits = np.packbits(descriptors > np.median(descriptors, axis=1, keepdims=True), axis=1)
            where = np.array([(number, *point.pt) for point in points]).round().astype(np.uint16)
            parts.append(np.hstack([where, bits.view("<u2")]))
    return np.concatenate(parts)


def shared_squares(one: Array, other: Array) -> int:
    """How many small squares of a frame hold matches that agree. Counting those keeps a watermark small."""
    if min(len(one), len(other)) < _FEWEST_MATCHES:
        return 0
    ours, theirs = (np.ascontiguousarray(each[:, 3:]).view(np.uint8) for each in (one, other))
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(ours, theirs, k=2)
    pairs = [
        (best.queryIdx, best.trainIdx) for best, next_ in nearest if best.distance < _RATIO * next_.distance
    ]
    if len(pairs) < _FEWEST_MATCHES:
        return 0
    here, there = (
        each[list(at), 1:3] for each, at in zip((one, other), zip(*pairs, strict=True), strict=True)
    )
    found, agrees = cv2.findHomography(
        here.astype(np.float32), there.astype(np.float32), cv2.USAC_DEFAULT, _SLACK_PIXELS
    )
    if found is None:
        return 0
    return min(len(np.unique(each[agrees.ravel() > 0] // _SQUARE_PIXELS, axis=0)) for each in (here, there))
