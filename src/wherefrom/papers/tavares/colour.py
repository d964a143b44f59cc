"""The two runs of the paper's Table 3: the top photos by tag weight, without and with their colours."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
import polars as pl

from wherefrom.formats.histograms import Histograms
from wherefrom.kernels import Array, Runs, groups_of, in_threads, offsets, spans
from wherefrom.papers.accuracy import accurate_enough
from wherefrom.papers.postings import sums
from wherefrom.papers.tavares.likeness import ColourModel, distances
from wherefrom.papers.tavares.method import Search, Tavares, corpus_of
from wherefrom.papers.tavares.midpoints import top_photos
from wherefrom.papers.tavares.settings import ColourSettings, TopSettings
from wherefrom.papers.tavares.tables import Tables, with_clusters
from wherefrom.problems import logger
from wherefrom.storage.scratch import scratch_record

_PAIRS_AT_ONCE = 200_000
_NO_PICTURE = "; by tag weight, as the row has no picture"
_NONE_TO_COMPARE = "; by tag weight, as those tags' photos have no pictures"


class TopPhotos(Tavares):
    name, uses_itf, shape = "tavares-top", False, "hull"
    Settings: ClassVar[type[TopSettings]] = TopSettings


class Colour(TopPhotos):
    name, Settings, Learned, implies_pixels = "tavares-colour", ColourSettings, ColourModel, True
    settings: ColourSettings

    @property
    def tables(self) -> Tables:
        model: ColourModel = self.learned
        return model.tables

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: Any) -> ColourModel:
        with scratch_record(Histograms) as record:

            def passing() -> Iterator[pl.DataFrame]:
                for items in accurate_enough(batches, settings.min_accuracy):
                    record.append(_histograms(items))
                    yield items

            corpus = corpus_of(passing(), settings)
            histograms = record.finished()
        if lacking := np.count_nonzero(np.diff(histograms.first) == 0):
            logger.warning(
                "%s of %s training rows have no picture or features. Give a path column, or feature files.",
                *(f"{lacking:,}", f"{len(corpus):,}"),
            )
        tables = Tables.of(corpus, settings, cls._measure(settings))
        tags = with_clusters(corpus.tags.matrix, tables.cluster, tables.vocabulary.size).sorted_indices()
        return ColourModel(tables, histograms, tags.indptr.astype(np.int64), tags.indices)

    def _placed(self, search: Search, queries: pl.DataFrame) -> tuple[Array, pl.Series]:
        vectors, names = super()._placed(search, queries)
        histograms = _histograms(queries["path", "histogram"][search.rows])
        pictured = np.flatnonzero(np.diff(histograms.first))
        step = max(_PAIRS_AT_ONCE // self.settings.top_photos, 1)
        batches = [pictured[start : start + step] for start in range(0, len(pictured), step)]
        compared = np.full(len(vectors), -1)
        found = in_threads(lambda rows: self._by_colour(search, histograms, rows), batches)
        for rows, (midpoints, counts) in zip(batches, found, strict=True):
            vectors[rows[counts > 0]], compared[rows] = midpoints[counts > 0], counts
        count = pl.col("count")
        how = (
            pl.when(count > 0)
            .then(pl.format("; by likeness (photos compared: {})", count))
            .otherwise(pl.when(count < 0).then(pl.lit(_NO_PICTURE)).otherwise(pl.lit(_NONE_TO_COMPARE)))
        )
        return vectors, names + pl.DataFrame({"count": compared}).select(how).to_series()

    def _by_colour(self, search: Search, histograms: Histograms, rows: Array) -> tuple[Array, Array]:
        """A vector for each row, and how many different photos with a histogram it comes from."""
        model, samples = self.learned, self.tables.samples
        sets, which = np.unique(search.which[rows], return_inverse=True)
        first, photo = top_photos(search.tags[sets], self._log_weight, samples, self.settings.top_photos)
        counts = np.diff(first)[which]
        first, photo = offsets(counts), photo[spans(first[which], counts)]
        own_tags = search.own_tags[rows].sorted_indices()
        apart = distances(model, first, photo, histograms.rows(rows), own_tags, self.settings.colour_scale)
        pictured = model.histograms.first[photo + 1] > model.histograms.first[photo]
        pairs = np.sort((groups_of(first) << 32 | photo)[pictured])
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        vectors = sums(samples.vector[photo] / (1 + apart[:, None]), first)
        return vectors, np.bincount(distinct >> 32, minlength=len(rows))


def _histograms(items: pl.DataFrame) -> Histograms:
    """From the feature files, or else from the pictures."""
    cells = items["histogram"]
    unread = cells.is_null() & items["path"].is_not_null()
    if unread.any():
        from wherefrom.vision.describing import described
        from wherefrom.vision.histograms import COLOURS

        nothing = np.empty(0, np.uint32)
        paths = items["path"].set(~unread, None).to_list()
        entries = [nothing if each is None else each for each in described(paths, COLOURS)]
        seen = Histograms(*Runs.of(entries))
        cells = seen.cells().zip_with(unread, cells)
    return Histograms.of(cells)
