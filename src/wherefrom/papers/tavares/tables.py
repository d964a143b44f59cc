"""The settings of Tavares's methods, and what training keeps for each tag and each owner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, offsets, spans
from wherefrom.core.sphere import EARTH_RADIUS_KM, unit_vectors
from wherefrom.papers.base import AccuracySettings, bounded
from wherefrom.papers.corpus import (
    NO_OWNER,
    Corpus,
    Postings,
    Tagging,
    Vocabulary,
    incidence,
    sums,
    tag_set_keys,
)

# Photos placed in bulk share one position, which makes the median distance zero.
_ALWAYS_NEAR_KM = 1.0

# From latitudes, longitudes and offsets to km². A group's positions are distinct, and run west to east.
Measure: TypeAlias = Callable[[Array, Array, Array], Array]


_STOP_WORDS = """
    a about above across after again against all almost along already also although always am among an and
    another any anyone anything anywhere are around as at away back be became because become been before
    behind being below beside between beyond both but by can cannot could did do does doing done down during
    each either else enough etc even ever every everyone everything everywhere except few for from further
    get gets go goes gone got had has have having he her here hers herself him himself his how however i if
    in indeed inside instead into is it its itself just last least less let like many may maybe me might mine
    more most much must my myself near neither never next no nobody none nor not nothing now nowhere of off
    often on once one only onto or other others our ours ourselves out outside over own per perhaps quite
    rather really same several shall she should since so some someone something sometimes somewhere soon
    still such than that the their theirs them themselves then there therefore these they this those though
    through throughout thus to together too toward towards under unless until up upon us very via was we well
    were what whatever when whenever where wherever whether which while who whoever whom whose why will with
    within without would yes yet you your yours yourself yourselves
    aren't can't couldn't didn't doesn't don't hasn't haven't he's i'd i'll i'm i've isn't it's let's she's
    that's there's they're wasn't we're we've weren't what's won't wouldn't you're you've
"""

_CAMERA_MAKERS = (
    "canon|nikon|nikkor|sony|pentax|olympus|panasonic|fujifilm|leica|kodak|minolta|konica|casio|ricoh"
    "|samsung|sigma|tamron|tokina|zeiss|hasselblad|gopro"
)
_CAMERA_RANGES = "eos|powershot|ixus|coolpix|lumix|finepix|cybershot|iphone|zuiko"
# Matched against the whole tag, lower-cased and without spaces. `canoncity` and `mountolympus` are places.
_CAMERA_TAG = "|".join(
    [
        r"(?:geo|gps|exif|camera|lens|uploaded):.*",
        r"geo(?:tag|tagged|tagging|coded)|gps|exif|d?slr",
        r"[-+]?[0-9]{1,3}\.[0-9]{3,}(?:[,;][-+]?[0-9]{1,3}\.[0-9]{3,})?",
        rf"(?:{_CAMERA_MAKERS})(?:(?:{_CAMERA_RANGES}|digital|rebel|camera|lens).*|[a-z-]{{0,8}}[0-9].*)?",
        rf"(?:{_CAMERA_RANGES})(?:[a-z-]{{0,5}}[0-9].*|ography)?",
        r"d[0-9]{2,4}[sx]?|[0-9]{1,4}d(?:(?:mark|mk)(?:i+|iv|[0-9]))?|(?:dsc|dmc|ilce)-?[a-z]*[0-9].*",
        r"[a-z-]{0,12}[0-9][0-9.-]*mm(?:f/?[0-9].*)?",  # lenses
        r"[fƒ]/?[0-9]{1,2}(?:\.[0-9])?|iso[0-9]{2,6}|1/[0-9]+(?:s|sec)?",
    ]
)

# These bound the co-occurrence table, however large the corpus.
_MOST_PAIRS = 100_000_000
_MOST_TAGS = 50_000
_FEWEST_SETS = 3
_K_MEANS_ROUNDS = 15
_BLOCK_ROWS = 1024


@dataclass(frozen=True, kw_only=True)
class TavaresSettings(AccuracySettings):
    remove_stop_words: bool = True
    remove_camera_tags: bool = True
    add_lower_case: bool = True
    owner_fallback: bool = True
    top_photos: int | None = bounded(None, least=1, most=1_000_000)
    remove_outliers: bool = False
    outlier_factor: float = bounded(3.0, least=1)
    tag_clusters: int | None = bounded(None, least=1)
    embedding_size: int = bounded(64, least=1, most=1024)
    seed: int = bounded(0, least=0)


@dataclass(frozen=True, kw_only=True)
class AreaSettings(TavaresSettings):
    max_area_km2: float = bounded(62_500.0, least=0)


@dataclass(frozen=True, kw_only=True)
class ConcaveSettings(AreaSettings):
    concave_ratio: float = bounded(0.0, least=0, most=1)


@dataclass(frozen=True, kw_only=True)
class TopSettings(AreaSettings):
    top_photos: int = bounded(100, least=1, most=1_000_000)


@dataclass(frozen=True, kw_only=True)
class ColourSettings(TopSettings):
    colour_scale: float = bounded(1.0, above=0, most=1e6)


def inliers(vectors: Array, tag: Array, factor: float) -> Array:
    """Whether each point is within `factor` median distances of its tag's median. At least half are."""
    points = pl.DataFrame(dict(zip("xyz", vectors.T, strict=True)) | {"tag": tag}).set_sorted("tag")
    offset = points.select(pl.col("x", "y", "z") - pl.col("x", "y", "z").median().over("tag")).to_numpy()
    km = np.linalg.norm(offset, axis=1) * EARTH_RADIUS_KM
    usual = points.select("tag", km=km).select(pl.col("km").median().over("tag")).to_series().to_numpy()
    return np.asarray(km <= np.maximum(factor * usual, _ALWAYS_NEAR_KM))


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


def vocabulary_forms(tags: pl.Series, settings: TavaresSettings) -> pl.Series:
    """For each tag, a list of the forms that it is indexed under, or null.

    >>> vocabulary_forms(pl.Series(["Lisboa", "The", "Nikon D90"]), TavaresSettings()).to_list()
    [['Lisboa', 'lisboa'], None, None]
    """
    tag = pl.col("tag")
    lower = tag.str.to_lowercase()
    kept = tag.is_not_null()
    if settings.remove_stop_words:
        kept &= ~lower.is_in(_STOP_WORDS.split())
    if settings.remove_camera_tags:
        kept &= ~lower.str.replace_all(" ", "", literal=True).str.contains(f"^(?:{_CAMERA_TAG})$")
    forms = pl.concat_list(tag, lower) if settings.add_lower_case else tag
    return tags.to_frame("tag").select(pl.when(kept).then(forms)).to_series()


def cluster_tags(photos_by_tags: sparse.csr_array, clusters: int, size: int, seed: int) -> Array:
    """Each tag's cluster, numbered from 0, or -1 for a tag that is too rare or alone in its cluster."""
    random = np.random.default_rng(seed)
    # An album tagged alike is one sentence.
    sets = photos_by_tags[random.permutation(np.unique(tag_set_keys(photos_by_tags), return_index=True)[1])]
    sets = sets[np.flatnonzero(np.cumsum(np.diff(sets.indptr).astype(np.int64) ** 2) <= _MOST_PAIRS)]
    uses = np.bincount(sets.indices, minlength=sets.shape[1])
    tags = np.argsort(-uses, kind="stable")[: min(_MOST_TAGS, (uses >= _FEWEST_SETS).sum())]
    association = positive_pmi(sets[:, tags])
    co_occurs = np.diff(association.indptr) > 0
    cluster = np.full(len(uses), -1, np.int32)
    if co_occurs.sum() < 2:
        return cluster
    with threadpool_limits(1):  # BLAS rounds differently on more threads
        label = _k_means(_embeddings(association[co_occurs], size, random), clusters, random)
    shared = np.bincount(label)[label] > 1
    cluster[tags[co_occurs][shared]] = np.unique(label[shared], return_inverse=True)[1]
    return cluster


def positive_pmi(sets: sparse.csr_array) -> sparse.csr_array:
    """For two different tags, the log of how much more often they meet than by chance, if above zero."""
    counts = sets.astype(np.float32)
    together = (counts.T @ counts).tocoo()
    (row, column), met = together.coords, together.data
    row, column, met = (part[row != column] for part in (row, column, met))
    each = np.bincount(row, met)
    pmi = np.log(met * each.sum() / (each[row] * each[column])).astype(np.float32)
    return sparse.csr_array((pmi[pmi > 0], (row[pmi > 0], column[pmi > 0])), shape=together.shape)


def _k_means(points: Array, clusters: int, random: np.random.Generator) -> Array:
    """Lloyd's algorithm by cosine, in blocks: SciPy's would hold every point's distance to every centre."""
    centres = random.permutation(np.unique(points.round(3) + 0.0, axis=0))[:clusters]  # no two alike
    for _ in range(_K_MEANS_ROUNDS):
        blocks = np.split(points, range(_BLOCK_ROWS, len(points), _BLOCK_ROWS))
        label = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
        totals = np.zeros_like(centres)
        np.add.at(totals, label, points)
        centres = _unit_length(totals)
    return label


def _embeddings(association: sparse.csr_array, size: int, random: np.random.Generator) -> Array:
    rank = min(association.shape)
    if rank <= 4 * size:  # the sparse solver needs room beyond the vectors that it finds
        left, strength, _ = np.linalg.svd(association.toarray(), full_matrices=False)
    else:
        left, strength, _ = svds(association, size, v0=random.standard_normal(rank, np.float32), tol=1e-3)
    return _unit_length(left[:, :size] * np.sqrt(strength[:size]))


def _unit_length(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
