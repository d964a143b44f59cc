"""What the visual run keeps of the training pictures."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from PIL import Image

from wherefrom.errors import InputError
from wherefrom.kernels import Array
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.settings import VisualSettings
from wherefrom.papers.vocabulary import Vocabulary
from wherefrom.vision import sift
from wherefrom.vision.describing import Describer, described, short_names
from wherefrom.vision.quantising import quantised
from wherefrom.vision.vlad import Encoder

_LEAST_DIMENSIONS = 8
_SIFT = Describer("Finding features", sift.SIDE, lambda files: [_descriptors(frames) for frames in files])


class Pictures(NamedTuple):
    encoder: Encoder
    codes: Array  # the index of every frame
    file: Array  # of each frame
    point: Array  # of each file
    vectors: Array  # of each point
    names: Vocabulary  # of each file

    @classmethod
    def of(cls, items: pl.DataFrame, settings: VisualSettings) -> "Pictures":
        """`items` have a `path` and a position."""
        items = items[np.random.default_rng(settings.seed).permutation(items.height)]
        sample = _sample(items["path"], settings.sample_frames)
        frames = [frame for file in sample for frame in file]
        if not frames:
            raise InputError(
                "No training row has a picture with anything to see in it. Give a folder of photos or "
                "videos, or a table whose path column names them."
            )
        # Whitening every axis would leave the frames all equally far apart.
        dimensions = min(settings.dimensions, max(1 << len(frames).bit_length() >> 2, _LEAST_DIMENSIONS))
        encoder = Encoder.of(frames, words=settings.words, dimensions=dimensions, seed=settings.seed)
        counts: list[int] = []

        def parts() -> Iterator[Array]:
            for files in (map(encoder.encoded, sample), encoded(items["path"][len(sample) :], encoder)):
                for vectors in files:
                    counts.append(len(vectors))
                    yield vectors

        codes = quantised(parts(), settings.code_bytes, len(frames) * items.height // len(sample))
        points = Points.of(items["latitude"].to_numpy(), items["longitude"].to_numpy())
        names = short_names(items["path"])
        file = np.repeat(np.arange(items.height, dtype=np.int32), counts)
        return cls(encoder, codes, file, points.of_item, points.vectors, Vocabulary.unmatched(names))


def encoded(paths: pl.Series, encoder: Encoder) -> Iterator[Array]:
    """For each path, a vector for each of its frames that is not blank."""
    digest = hashlib.sha256()
    for array in (*encoder.local, encoder.words, *encoder.whole):
        digest.update(array.data)
    describer = Describer(
        "Describing pictures",
        sift.SIDE,
        lambda files: [encoder.encoded(_of_frames(_descriptors(frames))) for frames in files],
        kind=f"vlad-1-{digest.hexdigest()[:24]}",
    )
    nothing = encoder.encoded([])
    return (nothing if vectors is None else vectors for vectors in described(paths.to_list(), describer))


def _sample(paths: pl.Series, enough: int) -> list[list[Array]]:
    """The descriptors of the first files' frames."""
    files: list[list[Array]] = []
    for numbered in described(paths.to_list(), _SIFT):
        files.append([] if numbered is None else _of_frames(numbered))
        if (enough := enough - len(files[-1])) <= 0:
            break
    return files


def _descriptors(frames: Sequence[Image.Image]) -> Array:
    """Every frame's rows, each with the number of its frame in front."""
    return np.concatenate(
        [np.insert(sift.descriptors(each), 0, at, axis=1) for at, each in enumerate(frames)]
    )


def _of_frames(numbered: Array) -> list[Array]:
    return [numbered[numbered[:, 0] == frame, 1:] for frame in np.unique(numbered[:, 0])]
