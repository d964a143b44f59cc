"""From a query's frames to the training files that look most like it, and the medoid of their positions."""

from itertools import islice

import numpy as np
import polars as pl

from wherefrom.kernels import Array, offsets
from wherefrom.papers.irisa.medoid import medoids
from wherefrom.papers.irisa.pictures import Pictures, encoded
from wherefrom.papers.irisa.settings import VisualSettings
from wherefrom.vision.keyframes import KEYFRAMES
from wherefrom.vision.neighbours import Neighbours

_QUERIES_AT_ONCE = 2048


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
