"""The 512-bin RGB histogram, with the bins and the scale of LIRe, which made MediaEval's feature files."""

import numpy as np
from PIL import Image

from wherefrom.formats.histograms import BINS, PEAK, entries_of
from wherefrom.kernels import Array
from wherefrom.vision.describing import Describer

_LEVEL = np.digitize(np.arange(256), [18, 55, 91, 128, 165, 201, 238])


def histogram(frames: list[Image.Image]) -> Array:
    """Of all the frames together, with the fullest bin at `PEAK`."""
    pixels = np.concatenate([np.asarray(frame).reshape(-1, 3) for frame in frames])
    counts = np.bincount(_LEVEL[pixels] @ (1, 8, 64), minlength=BINS)
    return np.asarray(counts * PEAK // counts.max())


COLOURS = Describer(
    "Counting colours",
    side=256,
    describe=lambda files: [entries_of(histogram(frames)) for frames in files],
    kind="rgb-512-1",
)
