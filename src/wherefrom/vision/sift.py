"""Upright SIFT descriptors of a frame."""

import cv2
import numpy as np
from PIL import Image

from wherefrom.kernels import Array

SIDE = 320  # every frame is scaled to the area of a square this wide, so that its size does not matter
LENGTH = 128
_MOST = 1500
# Far below OpenCV's defaults: haze, foliage and skylines say where a photo was taken, too.
_CONTRAST, _EDGES = 0.005, 30


def descriptors(frame: Image.Image) -> Array:
    """A row of bytes for each keypoint. A blank frame has none."""
    scale = SIDE / np.sqrt(frame.width * frame.height)
    width, height = (max(round(length * scale), 1) for length in frame.size)
    grey = np.asarray(frame.convert("L").resize((width, height), Image.Resampling.BICUBIC))
    sift = cv2.SIFT.create(_MOST, contrastThreshold=_CONTRAST, edgeThreshold=_EDGES)
    # A point comes once for each of its orientations. Frames are upright already, so those are ignored.
    keypoints = list({keypoint.pt: keypoint for keypoint in sift.detect(grey, None)}.values())[:_MOST]
    if not keypoints:
        return np.empty((0, LENGTH), np.uint8)
    for keypoint in keypoints:
        keypoint.angle = 0
    return np.asarray(sift.compute(grey, keypoints)[1], np.uint8)
