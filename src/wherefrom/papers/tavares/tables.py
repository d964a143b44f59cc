"""What training keeps for each tag and each owner."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array, offsets, spans
from wherefrom.keys import KeyIndex
from wherefrom.papers.corpus import NO_OWNER, Corpus, Tagging, incidence
from wherefrom.papers.postings import Postings, sums
from wherefrom.papers.tavares.outliers import inliers
from wherefrom.papers.tavares.settings import TavaresSettings
from wherefrom.papers.vocabulary import Vocabulary
from wherefrom.sphere import unit_vectors

# From latitudes, longitudes and offsets to km². A group's positions are distinct, and run west to east.
Measure: TypeAlias = Callable[[Array, Array, Array], Array]


class OwnerTags(NamedTuple):
    owners: KeyIndex
    first: Array
    tag: Array

    @classmethod
    def of(cls, owner: Array, photos_by_tags: sparse.csr_array) -> "OwnerTags":
        photos = np.flatnonzero(owner != NO_OWNER)
        owners, counts = np.unique(owner[photos], return_counts=True)
        by_owner = incidence(offsets(counts), photos[np.argsort(owner[photos])], len(owner)) @ photos_by_tags
        by_owner.sort_indices()
        return cls(KeyIndex.of(owners), by_owner.indptr.astype(np.int64), by_owner.indices)

    def tags_of(self, owners: Array, vocabulary_size: int) -> sparse.csr_array:
        at = self.owners.lookup(owners)
        counts = np.where(at >= 0, self.first[at + 1] - self.first[at], 0)
        return incidence(offsets(counts), self.tag[spans(self.first[at], counts)], vocabulary_size)


class Samples(NamedTuple):
    """For `top_photos`: that many of each tag's photos, in a random order."""

    first: Array
    photo: Array
    vector: Array  # of every training photo


class Tables(NamedTuple):
    vocabulary: Vocabulary  # the tags, and then their clusters
    cluster: Array  # where in the vocabulary each tag's cluster is, or -1
    itf: Array
    area_km2: Array
    total: Array  # the sum of the unit vectors of a tag's photos
    samples: Samples
    owner_tags: OwnerTags
    prior: Array

    @classmethod
    def of(cls, corpus: Corpus, settings: TavaresSettings, measure: Measure | None) -> "Tables":
        cluster, names = _clusters(corpus.tags, settings)
        matrix = with_clusters(corpus.tags.matrix, cluster, len(names))
        vectors = unit_vectors(corpus.latitude, corpus.longitude)
        # Complex numbers sort by their real part first: here, from west to east.
        spots, spot_of = np.unique(corpus.longitude + 1j * corpus.latitude, return_inverse=True)
        lots = np.random.default_rng(settings.seed).permutation(len(corpus))

        def summarise(run: Postings) -> tuple[Array, ...]:
            if settings.remove_outliers:
                run = run.where(inliers(vectors[run.photo], run.tag, settings.outlier_factor))
            areas = _areas(run, spots, spot_of, measure) if measure and len(run) else np.zeros(len(run))
            if settings.top_photos:
                sample = run.sample(settings.top_photos, lots)
            else:
                sample = Postings(np.zeros(1, np.int64), np.empty(0, np.int32))
            return areas, sums(vectors[run.photo], run.first), sample.counts, sample.photo

        postings = Postings.of(matrix)
        areas, totals, sampled, photos = postings.in_runs(summarise)
        remembered = slice(None) if settings.owner_fallback else slice(0)
        return cls(
            Vocabulary.of(corpus.tags.keys, names),
            cluster,
            1 + np.log(len(corpus) / postings.counts),
            areas,
            totals,
            Samples(offsets(sampled), photos, vectors if settings.top_photos else np.empty((0, 3))),
            OwnerTags.of(corpus.owner[remembered], matrix[remembered]),
            vectors.sum(axis=0),
        )


def with_clusters(matches: sparse.csr_array, cluster: Array, vocabulary_size: int) -> sparse.csr_array:
    """Each row with the clusters of its tags added, as further tags."""
    if vocabulary_size == len(cluster):
        return matches
    joins = cluster[matches.indices]
    added = incidence(offsets(joins >= 0)[matches.indptr], joins[joins >= 0], vocabulary_size)
    added.sum_duplicates()
    return incidence(matches.indptr, matches.indices, vocabulary_size) + added


def _clusters(tags: Tagging, settings: TavaresSettings) -> tuple[Array, pl.Series]:
    """Each tag's cluster, and the names of the tags and clusters. A cluster takes its commonest tag's."""
    if settings.tag_clusters is None:
        return np.full(len(tags.keys), -1, np.int32), tags.names
    from wherefrom.papers.tavares.clusters import cluster_tags

    cluster = cluster_tags(tags.matrix, settings.tag_clusters, settings.embedding_size, settings.seed)
    commonest = np.argsort(-np.bincount(tags.matrix.indices), kind="stable")
    commonest = commonest[cluster[commonest] >= 0]
    names = "tags like " + tags.names.gather(commonest[np.unique(cluster[commonest], return_index=True)[1]])
    return np.where(cluster >= 0, cluster + len(cluster), -1), pl.concat([tags.names, names])


def _areas(run: Postings, spots: Array, spot_of: Array, measure: Measure) -> Array:
    pairs = np.sort(run.tag << 32 | spot_of[run.photo])
    distinct = np.diff(pairs, prepend=-1) > 0
    spot = spots[pairs[distinct].astype(np.uint32)]
    return measure(spot.imag, spot.real, offsets(distinct)[run.first])
