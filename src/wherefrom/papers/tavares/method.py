"""The runs of the paper's Tables 2 and 3, and the cascade that they share."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.core.kernels import Array, Runs, frozen, groups_of, in_threads, inlined, kernel, offsets, spans
from wherefrom.core.sphere import positions, unit_vectors
from wherefrom.errors import logger
from wherefrom.formats.mediaeval_features import BINS, LEVEL_BITS, Histograms
from wherefrom.papers.base import VISUAL, Answers, PaperMethod, accurate_enough
from wherefrom.papers.corpus import Corpus, incidence, sums
from wherefrom.papers.tavares.geometry import box_areas_km2, hull_areas_km2, midpoints, top_photos
from wherefrom.papers.tavares.tables import (
    AreaSettings,
    ColourSettings,
    ConcaveSettings,
    Measure,
    OwnerTags,
    Tables,
    TavaresSettings,
    TopSettings,
    vocabulary_forms,
    with_clusters,
)
from wherefrom.storage.arrays import scratch_record

_BATCH_ROWS = 2048

_LEVEL = (1 << LEVEL_BITS) - 1

_PAIRS_AT_ONCE = 200_000
_NO_PICTURE = "; by tag weight, as the row has no picture"
_NONE_TO_COMPARE = "; by tag weight, as those tags' photos have no pictures"


class Search(NamedTuple):
    """The queries that one step answers."""

    rows: Array
    own_tags: sparse.csr_array  # of each of them
    tags: sparse.csr_array  # sets to search with, none of them empty
    which: Array  # each query's set


class Tavares(PaperMethod[TavaresSettings, Any]):
    Learned: ClassVar[type[Any]] = Tables
    uses_itf: ClassVar[bool]
    shape: ClassVar[Literal["box", "hull"] | None]

    @property
    def tables(self) -> Tables:
        tables: Tables = self.learned
        return tables

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: TavaresSettings) -> Any:
        corpus = _corpus_of(accurate_enough(batches, settings.min_accuracy), settings)
        return Tables.of(corpus, settings, cls._measure(settings))

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        tables, rows = self.tables, queries.height
        corpus = _corpus_of([queries, given], self.settings)
        matches = with_clusters(tables.vocabulary.match(corpus.tags), tables.cluster, tables.vocabulary.size)

        vectors, waiting = np.tile(tables.prior, (rows, 1)), np.arange(rows)
        steps = pl.repeat("prior", rows, eager=True)
        evidence = pl.repeat("a guess: the midpoint of all training photos", rows, eager=True)
        for step in self._steps():
            tags, which = self._tags_for(step, waiting, matches, corpus.owner)
            has_tags = np.diff(tags.indptr) > 0
            answered, waiting = waiting[has_tags[which]], waiting[~has_tags[which]]
            if len(answered):
                which = offsets(has_tags)[which[has_tags[which]]]
                search = Search(answered, matches[answered], tags[has_tags], which)
                vectors[answered], names = self._placed(search, queries)
                steps.scatter(answered, step)
                evidence.scatter(answered, names)
        return Answers(*positions(vectors), steps, evidence)

    def _steps(self) -> list[str]:
        local = ["local tags"] if isinstance(self.settings, AreaSettings) else []
        return [*local, "tags", *(["owner's tags"] if self.settings.owner_fallback else [])]

    def _tags_for(
        self, step: str, rows: Array, matches: sparse.csr_array, owner: Array
    ) -> tuple[sparse.csr_array, Array]:
        """Sets of tags to search with, and which of them is each row's."""
        size = self.tables.vocabulary.size
        if step == "owner's tags":
            owners, which = np.unique(owner[rows], return_inverse=True)
            trained, beside = self.tables.owner_tags, OwnerTags.of(owner, matches)
            return trained.tags_of(owners, size) + beside.tags_of(owners, size), which
        tags = matches[rows]
        if step == "local tags" and isinstance(self.settings, AreaSettings):
            local = self.tables.area_km2[tags.indices] <= self.settings.max_area_km2
            tags = incidence(offsets(local)[tags.indptr], tags.indices[local], size)
        return tags, np.arange(len(rows))

    def _placed(self, search: Search, queries: pl.DataFrame) -> tuple[Array, pl.Series]:
        """A vector and evidence for each of the search's rows."""
        tags = search.tags

        def place(start: int) -> tuple[Array, pl.Series]:
            batch = tags[start : start + _BATCH_ROWS]
            vectors, pulls = midpoints(batch, self._log_weight, self.tables, self.settings.top_photos)
            return vectors, self.tables.vocabulary.evidence(batch, pulls)

        vectors, names = zip(*in_threads(place, range(0, tags.shape[0], _BATCH_ROWS)), strict=True)
        return np.concatenate(vectors)[search.which], pl.concat(names).gather(search.which)

    @cached_property
    def _log_weight(self) -> Array:
        """With no shape every area is zero, which leaves itf alone."""
        log_itf = np.log(self.tables.itf) if self.uses_itf else 0.0
        return np.asarray(log_itf - np.sqrt(self.tables.area_km2))

    @classmethod
    def _measure(cls, settings: TavaresSettings) -> Measure | None:
        if cls.shape != "hull":
            return box_areas_km2 if cls.shape else None
        ratio = settings.concave_ratio if isinstance(settings, ConcaveSettings) else None
        return lambda latitude, longitude, first: hull_areas_km2(
            unit_vectors(latitude, longitude), first, ratio
        )


def _corpus_of(batches: Iterable[pl.DataFrame], settings: TavaresSettings) -> Corpus:
    return Corpus.of(batches, {"tags": partial(vocabulary_forms, settings=settings)})


class Itf(Tavares):
    name, uses_itf, shape, Settings = "tavares-itf", True, None, TavaresSettings


class IafBox(Tavares):
    name, uses_itf, shape, Settings = "tavares-iaf-bbox", False, "box", AreaSettings


class IafConvex(Tavares):
    name, uses_itf, shape, Settings = "tavares-iaf-convex", False, "hull", AreaSettings


class IafConcave(Tavares):
    name, uses_itf, shape, Settings = "tavares-iaf-concave", False, "hull", ConcaveSettings


class CombBox(IafBox):
    name, uses_itf = "tavares-comb-bbox", True


class CombConvex(IafConvex):
    name, uses_itf = "tavares-comb-convex", True


class CombConcave(IafConcave):
    name, uses_itf = "tavares-comb-concave", True


class ColourModel(NamedTuple):
    tables: Tables
    histograms: Histograms  # of every training photo
    first_tag: Array  # offsets for the photos
    tag: Array  # sorted within a photo


def distances(
    model: ColourModel, first: Array, photo: Array, colours: Histograms, tags: sparse.csr_array, scale: float
) -> Array:
    """From each query to its group of training photos.

    A vector of tags has length 1, and a histogram has length `scale`. One that is missing is as far from
    the other as can be.
    """
    pairs = frozen(first), frozen(photo)
    by_colour = _colour_cosines(*pairs, *map(frozen, (*colours, *model.histograms)))
    by_tags = _tag_cosines(*pairs, *map(frozen, (tags.indptr, tags.indices, model.first_tag, model.tag)))
    return np.asarray(np.sqrt(np.maximum(2 * scale**2 * (1 - by_colour) + 2 * (1 - by_tags), 0)))


@inlined
def _cosine(product: int, squares: int, other_squares: int) -> float:
    return float(product / np.sqrt(float(squares) * other_squares)) if product else 0.0


@kernel
def _colour_cosines(
    first: Array, photo: Array, first_asked: Array, asked: Array, first_known: Array, known: Array
) -> Array:
    cosines, levels = np.empty(len(photo)), np.empty(BINS, np.int64)
    for query in range(len(first) - 1):
        levels[:] = 0
        for entry in asked[first_asked[query] : first_asked[query + 1]]:
            levels[entry >> LEVEL_BITS] = entry & _LEVEL
        own_squares = (levels * levels).sum()
        for pair in range(first[query], first[query + 1]):
            product = squares = 0
            for at in range(first_known[photo[pair]], first_known[photo[pair] + 1]):
                level = known[at] & _LEVEL
                product += level * levels[known[at] >> LEVEL_BITS]
                squares += level * level
            cosines[pair] = _cosine(product, own_squares, squares)
    return cosines


@kernel
def _tag_cosines(
    first: Array, photo: Array, first_asked: Array, asked: Array, first_known: Array, known: Array
) -> Array:
    cosines = np.empty(len(photo))
    for query in range(len(first) - 1):
        start, end = first_asked[query], first_asked[query + 1]
        for pair in range(first[query], first[query + 1]):
            ours, opening, closing, shared = start, first_known[photo[pair]], first_known[photo[pair] + 1], 0
            for at in range(opening, closing):
                while ours < end and asked[ours] < known[at]:
                    ours += 1
                shared += ours < end and asked[ours] == known[at]
            cosines[pair] = _cosine(shared, end - start, closing - opening)
    return cosines


class TopPhotos(Tavares):
    name, uses_itf, shape = "tavares-top", False, "hull"
    Settings: ClassVar[type[TopSettings]] = TopSettings


class Colour(TopPhotos):
    name, Settings, Learned, capabilities = "tavares-colour", ColourSettings, ColourModel, VISUAL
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

            corpus = _corpus_of(passing(), settings)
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
        for rows, (middles, counts) in zip(batches, found, strict=True):
            vectors[rows[counts > 0]], compared[rows] = middles[counts > 0], counts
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
        from wherefrom.vision.features import COLOURS, extracted

        nothing = np.empty(0, np.uint32)
        paths = items["path"].set(~unread, None).to_list()
        entries = [nothing if each is None else each for each in extracted(paths, COLOURS)]
        seen = Histograms(*Runs.of(entries))
        cells = seen.cells().zip_with(unread, cells)
    return Histograms.of(cells)
