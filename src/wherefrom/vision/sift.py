"""Local features: matching two pictures by them, and one short code for a frame."""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from wherefrom.core.kernels import Array
from wherefrom.vision.features import Extractor, extracted
from wherefrom.vision.search import centres_of, nearest_centres, sums_by_centre

WIDTH = 11  # 16-bit words a keypoint: its frame, x, y, and 128 bits
_KEYPOINT_SIDE = 288
_KEYPOINTS = 400
_RATIO = 0.85  # of the nearest descriptor's distance to the next one's
_SLACK_PIXELS = 8.0
_SQUARE_PIXELS = 24
_FEWEST_MATCHES = 6

SIFT_SIDE = 320  # every frame is scaled to the area of a square this wide, so that its size does not matter
_DESCRIPTOR_LENGTH = 128
_MOST_IN_A_FRAME = 1500
# Far below OpenCV's defaults: haze, foliage and skylines say where a photo was taken, too.
_CONTRAST, _EDGES = 0.005, 30

_LOCAL_DIMENSIONS = 64
_MOST_DESCRIPTORS = 100_000  # to learn the words from
_DESCRIPTORS_A_WORD = 40
_NEGLIGIBLE = 1e-5  # of the greatest variance: the vectors are single precision


def keypoints_of(paths: Sequence[str | None]) -> Generator[Array | None]:
    def extract(files: list[list[Image.Image]]) -> list[Array]:
        return [frame_keypoints(frames) for frames in files]

    return extracted(paths, Extractor("Finding details", _KEYPOINT_SIDE, extract, "keypoints 1"))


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


def descriptors(frame: Image.Image) -> Array:
    """A row of bytes for each keypoint. A blank frame has none."""
    scale = SIFT_SIDE / np.sqrt(frame.width * frame.height)
    width, height = (max(round(length * scale), 1) for length in frame.size)
    grey = np.asarray(frame.convert("L").resize((width, height), Image.Resampling.BICUBIC))
    sift = cv2.SIFT.create(_MOST_IN_A_FRAME, contrastThreshold=_CONTRAST, edgeThreshold=_EDGES)
    # A point comes once for each of its orientations. Frames are upright already, so those are ignored.
    keypoints = list({keypoint.pt: keypoint for keypoint in sift.detect(grey, None)}.values())[
        :_MOST_IN_A_FRAME
    ]
    if not keypoints:
        return np.empty((0, _DESCRIPTOR_LENGTH), np.uint8)
    for keypoint in keypoints:
        keypoint.angle = 0
    return np.asarray(sift.compute(grey, keypoints)[1], np.uint8)


class Whitening(NamedTuple):
    mean: Array
    axes: Array  # each divided by the root of its eigenvalue

    @classmethod
    def of(cls, rows: Array, dimensions: int) -> "Whitening":
        """Axes beyond those that the rows span are zero."""
        mean = rows.mean(axis=0)
        centred = rows - mean
        is_wide = len(rows) < rows.shape[1]  # then the rows' products give the same axes, and are fewer
        products = centred @ centred.T if is_wide else centred.T @ centred
        variance, vectors = np.linalg.eigh(products.astype(np.float64))
        leading = np.flatnonzero(variance > _NEGLIGIBLE * max(variance[-1], 1e-3))[::-1][:dimensions]
        variance, vectors = variance[leading], vectors[:, leading]
        axes = np.zeros((rows.shape[1], dimensions), np.float32)
        scaled = (vectors / (variance if is_wide else np.sqrt(variance))).astype(np.float32)
        axes[:, : len(leading)] = centred.T @ scaled if is_wide else scaled
        return cls(mean, axes)

    def applied(self, rows: Array) -> Array:
        """And brought to unit length."""
        return _unit((rows - self.mean) @ self.axes)


class Encoder(NamedTuple):
    local: Whitening
    words: Array
    whole: Whitening

    @classmethod
    def of(cls, frames: Sequence[Array], *, words: int, dimensions: int, seed: int) -> "Encoder":
        """From the descriptors of at least one frame, none of them empty."""
        random, each = np.random.default_rng(seed), -(-_MOST_DESCRIPTORS // len(frames))
        sample = _rooted(np.concatenate([random.permutation(frame)[:each] for frame in frames]))
        local = Whitening.of(sample, _LOCAL_DIMENSIONS)
        words = min(words, max(len(sample) // _DESCRIPTORS_A_WORD, 1))
        centroids = centres_of(local.applied(sample), words, seed=seed)
        aggregated = np.empty((len(frames), centroids.size), np.float32)
        for row, frame in enumerate(frames):
            aggregated[row] = vlad(local.applied(_rooted(frame)), centroids)
        return cls(local, centroids, Whitening.of(aggregated, dimensions))

    def encoded(self, frames: Sequence[Array]) -> Array:
        """A row for each frame's descriptors. They are done one by one, so that no row depends on another."""
        rows = [self.whole.applied(vlad(self.local.applied(_rooted(each)), self.words)) for each in frames]
        return np.array(rows, np.float32).reshape(len(frames), self.whole.axes.shape[1])


def vlad(points: Array, words: Array) -> Array:
    """The summed offsets of the points from their nearest words, with signed roots, at unit length."""
    nearest = nearest_centres(points, words)
    totals = sums_by_centre(points - words[nearest], nearest, len(words)).ravel()
    return _unit(np.sign(totals) * np.sqrt(np.abs(totals)))


def _rooted(descriptors: Array) -> Array:
    """RootSIFT."""
    return _unit(np.sqrt(descriptors, dtype=np.float32))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))
