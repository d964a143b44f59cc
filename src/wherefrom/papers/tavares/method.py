"""The seven runs of the paper's Table 2, and the cascade that they share."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array, in_threads, offsets
from wherefrom.papers.accuracy import accurate_enough
from wherefrom.papers.answers import Answers
from wherefrom.papers.base import PaperMethod
from wherefrom.papers.corpus import Corpus, incidence
from wherefrom.papers.tavares.boxes import box_areas_km2
from wherefrom.papers.tavares.cleaning import vocabulary_forms
from wherefrom.papers.tavares.midpoints import midpoints
from wherefrom.papers.tavares.settings import AreaSettings, ConcaveSettings, TavaresSettings
from wherefrom.papers.tavares.tables import Measure, OwnerTags, Tables, with_clusters
from wherefrom.sphere import positions, unit_vectors

_BATCH_ROWS = 2048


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
        corpus = corpus_of(accurate_enough(batches, settings.min_accuracy), settings)
        return Tables.of(corpus, settings, cls._measure(settings))

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        tables, rows = self.tables, queries.height
        corpus = corpus_of([queries, given], self.settings)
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
        from wherefrom.papers.tavares.hulls import hull_areas_km2

        ratio = settings.concave_ratio if isinstance(settings, ConcaveSettings) else None
        return lambda latitude, longitude, first: hull_areas_km2(
            unit_vectors(latitude, longitude), first, ratio
        )


def corpus_of(batches: Iterable[pl.DataFrame], settings: TavaresSettings) -> Corpus:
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
