"""What the visual run keeps of the training pictures, and those that look most like a query."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from PIL import Image

from wherefrom.core.kernels import Array, offsets
from wherefrom.errors import InputError
from wherefrom.papers.corpus import Vocabulary
from wherefrom.papers.irisa.points import Points, medoids
from wherefrom.papers.irisa.settings import VisualSettings
from wherefrom.vision import sift
from wherefrom.vision.features import Extractor, extracted, short_names
from wherefrom.vision.frames import KEYFRAMES
from wherefrom.vision.search import Neighbours, quantised
from wherefrom.vision.sift import Encoder

_LEAST_DIMENSIONS = 8
_SIFT = Extractor(
    "Finding features", sift.SIFT_SIDE, lambda files: [_descriptors(frames) for frames in files]
)

_QUERIES_AT_ONCE = 2048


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
    extractor = Extractor(
        "Describing pictures",
        sift.SIFT_SIDE,
        lambda files: [encoder.encoded(_of_frames(_descriptors(frames))) for frames in files],
        kind=f"vlad-1-{digest.hexdigest()[:24]}",
    )
    nothing = encoder.encoded([])
    return (nothing if vectors is None else vectors for vectors in extracted(paths.to_list(), extractor))


def _sample(paths: pl.Series, enough: int) -> list[list[Array]]:
    """The descriptors of the first files' frames."""
    files: list[list[Array]] = []
    for numbered in extracted(paths.to_list(), _SIFT):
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


class Matcher:
    def __init__(self, pictures: Pictures, settings: VisualSettings) -> None:
        self._pictures, self._settings = pictures, settings
        self._neighbours = Neighbours(pictures.codes)

    def placed(self, paths: pl.Series) -> tuple[Array, pl.Series]:
        """A unit vector and evidence for each path: NaN and null where there is nothing to see."""
        pictures = self._pictures
        vectors, evidence = np.full((len(paths), 3), np.nan), pl.Series(dtype=pl.String).clear(len(paths))
        rows = paths.is_not_null().arg_true().to_numpy()
        queries, done = encoded(paths.drop_nulls(), pictures.encoder), 0
        while batch := list(islice(queries, _QUERIES_AT_ONCE)):
            best = self.matches(batch)
            found = rows[done + best["query"].to_numpy()]
            vectors[found] = pictures.vectors[best["point"].to_numpy()]
            names = pictures.names.names(best["file"].to_numpy())
            evidence.scatter(found, "looks like " + names)
            done += len(batch)
        return vectors, evidence

    def matches(self, queries: list[Array]) -> pl.DataFrame:
        """For each `query` with a frame, the medoid's `point`, and the best `file` that is there."""
        listed = self._candidates(queries)
        counts = np.bincount(listed["query"].to_numpy(), minlength=len(queries))
        medoid = medoids(self._pictures.vectors, offsets(counts), listed["point"].to_numpy())
        at_medoid = listed.filter(listed["point"].to_numpy() == np.repeat(medoid, counts))
        return at_medoid.unique("query", keep="first", maintain_order=True)

    def _candidates(self, queries: list[Array]) -> pl.DataFrame:
        """By query, best first. A file scores as its best pair of frames does."""
        pictures, most = self._pictures, self._settings.candidates
        # Enough frames for that many files, even if each is a video.
        scores, frames = self._neighbours.nearest(np.concatenate(queries), most * KEYFRAMES)
        query = np.repeat(np.arange(len(queries)), [len(each) * frames.shape[1] for each in queries])
        is_found = frames.ravel() >= 0
        file, score = pictures.file[frames.ravel()[is_found]], pl.col("score")
        top = score.max().over("query")
        return (
            pl.DataFrame({"query": query[is_found], "file": file, "point": pictures.point[file]})
            .with_columns(score=scores.ravel()[is_found])
            .sort("query", "score", "file", descending=[False, True, False])
            .unique(["query", "file"], keep="first", maintain_order=True)
            .filter(pl.int_range(pl.len()).over("query") < most)
            .filter((score == top) | (score >= self._settings.least_share * top))
        )
