"""`irisa-basic` and `irisa-weighted`: the medoid of the items, or of the area, that a query's tags favour."""

from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.core.kernels import Array, frozen, groups_of, kernel, offsets
from wherefrom.papers.corpus import Vocabulary
from wherefrom.papers.irisa.cascade import Cascade, People
from wherefrom.papers.irisa.points import Points, areas_of, medoids
from wherefrom.papers.irisa.settings import BasicSettings, WeightedSettings
from wherefrom.papers.irisa.tags import Runs, TrainingTags, best_rows, distinct_sets

_DENSE_UP_TO = 200  # areas
_NEGLIGIBLE = 1e-6  # as a variance or a squared length: the vectors are single precision

_LEAST_WEIGHT = 1e-20  # keeps a tag's areas in the running when whitening leaves it no sparse part


class Documents(NamedTuple):
    """A document is a set of tags, with the points of all the items that have exactly that set."""

    vocabulary: Vocabulary
    weight: Array
    first_document: Array  # offsets for the tags
    document: Array
    first_point: Array  # offsets for the documents
    point: Array  # one an item


class BasicModel(NamedTuple):
    vectors: Array
    prior: Array
    people: People
    machine_tags: Documents
    tags: Documents


class IrisaBasic(Cascade[BasicSettings, Documents]):
    name: ClassVar[str] = "irisa-basic"
    Settings = BasicSettings
    Learned = BasicModel

    @classmethod
    def index(
        cls, tags: TrainingTags, points: Points, settings: BasicSettings, *, machine: bool
    ) -> Documents:
        common = (tags.count > settings.count_above) | tags.in_gazetteer
        # A machine tag is already known to name a place.
        kept = np.flatnonzero(machine | (common & (tags.spread_km < settings.spread_below_km)))
        matrix = tags.matrix[:, kept]
        tagged = np.diff(matrix.indptr) > 0
        sets, document = distinct_sets(matrix[tagged], tags.keys[kept])
        by_tag = sets.tocsc()
        point = np.sort(document * len(points) + points.of_item[tagged]) % len(points)
        return Documents(
            tags.vocabulary(kept),
            np.ones(len(kept), np.float32),
            by_tag.indptr.astype(np.int64),
            by_tag.indices.astype(np.int32, copy=False),
            offsets(np.bincount(document)),
            point.astype(np.int32),
        )

    def match(self, index: Documents, queries: sparse.csr_array) -> Array:
        tag = queries.indices
        runs = Runs(
            queries.indptr, index.first_document[tag], index.first_document[tag + 1], index.weight[tag]
        )
        first, best = best_rows(runs, len(index.first_point) - 1, index.document)
        limit = self.settings.medoid_items or len(index.point)
        first, item = _items_of(first, best, frozen(index.first_point), limit)
        return medoids(self.learned.vectors, first, index.point[item])


@kernel
def _items_of(first: Array, document: Array, first_item: Array, limit: int) -> tuple[Array, Array]:
    """The items of each query's documents: all of them, or `limit` at even steps."""
    queries = len(first) - 1
    held, first_taken = np.zeros(queries, np.int64), np.zeros(queries + 1, np.int64)
    for query in range(queries):
        for at in range(first[query], first[query + 1]):
            held[query] += first_item[document[at] + 1] - first_item[document[at]]
        first_taken[query + 1] = first_taken[query] + min(held[query], limit)
    taken = np.empty(first_taken[-1], np.int64)
    for query in range(queries):
        at, passed, size = first[query], 0, min(held[query], limit)
        for step in range(size):
            wanted = (2 * step + 1) * held[query] // (2 * size)
            while wanted - passed >= first_item[document[at] + 1] - first_item[document[at]]:
                passed += first_item[document[at] + 1] - first_item[document[at]]
                at += 1
            taken[first_taken[query] + step] = first_item[document[at]] + wanted - passed
    return first_taken, taken


def levels(tags: TrainingTags, settings: WeightedSettings) -> Array:
    """The paper's four weights. A tag that is dropped has 0."""
    count, spread = tags.count, tags.spread_km
    noise = (count > settings.noise_count_above) | (
        (spread < settings.noise_spread_below_km) & ~tags.in_gazetteer
    )
    high = (
        (count >= settings.high_min_count)
        & (spread >= settings.high_min_spread_km)
        & (spread <= settings.high_max_spread_km)
    )
    middle = (count >= settings.middle_min_count) & (spread <= settings.middle_max_spread_km)
    noise_weight = -1.0 if settings.noise_tags == "subtracted" else 0.0
    return np.select([noise, high, middle], [noise_weight, settings.high_weight, settings.middle_weight], 1.0)


def strengths(
    counts: sparse.csr_array, first: Array, collection: Array, level: Array, settings: WeightedSettings
) -> Array:
    """BM25 or TF-IDF, square root and L2 norm, for each entry of a matrix of tags by places.

    Each place belongs to a `collection`, which is weighed as if the others were not there. `first` holds
    the offsets of the runs of entries with one tag and one collection. A level's sign is left to the query.
    """
    place, holders = counts.indices, np.diff(first)
    places = np.bincount(collection)
    among = places[collection[place[first[:-1]]]]
    value = counts.data.astype(np.float32)
    if settings.weighting == "bm25":
        length = np.asarray(counts.sum(axis=0), np.float64)
        relative = length / (np.bincount(collection, length) / places)[collection]
        damping = (settings.k1 * (1 - settings.b + settings.b * relative)).astype(np.float32)
        value *= (settings.k1 + 1) / (value + damping[place])
        rarity = np.log1p((among - holders + 0.5) / (holders + 0.5))
    else:
        rarity = np.log1p(among / holders)
    tag = groups_of(np.searchsorted(first, counts.indptr))
    value *= np.repeat((rarity * np.abs(level[tag])).astype(np.float32), holders)
    # The squared length of a vector of square roots is the plain sum.
    if settings.unit_length == "tag":
        value /= np.repeat(np.add.reduceat(value, first[:-1]), holders)
    else:
        value /= np.bincount(place, value).astype(np.float32)[place]
    return np.asarray(np.sqrt(value, out=value))


class Whitening(NamedTuple):
    """A tag's whitened value in an area is `scale * value + tag_factors @ area_factors`.

    With c a centred vector, U the leading axes, g their gains and r 1 or 0 as the minor axes are kept or
    dropped, the whitened vector is r c + U (g - r) U'c, at unit length: a sparse part and one of low rank.
    """

    scale: Array
    tag_factors: Array
    area_factors: Array

    @classmethod
    def of(cls, vectors: sparse.csr_array, dimensions: int, *, keep_minor_axes: bool) -> "Whitening":
        tags, areas = vectors.shape
        vectors = vectors.astype(np.float64)
        mean = vectors.sum(axis=0) / max(tags, 1)
        centred_squares = vectors.power(2).sum(axis=1) - 2 * (vectors @ mean) + mean @ mean
        if not dimensions or centred_squares.sum() <= _NEGLIGIBLE * tags:
            return cls(np.ones(tags), np.empty((tags, 0), np.float32), np.empty((areas, 0), np.float32))
        variance, axes = _leading_axes(vectors, mean, dimensions)
        gain, rest = np.sqrt(variance.min() / variance), float(keep_minor_axes)
        along = vectors @ axes - mean @ axes
        squares = rest * centred_squares + along**2 @ (gain**2 - rest)
        scale = 1 / np.sqrt(np.maximum(squares, _NEGLIGIBLE))
        tag_factors = np.column_stack([along * (gain - rest), np.full(tags, -rest)]) * scale[:, None]
        return cls(
            rest * scale, tag_factors.astype(np.float32), np.column_stack([axes, mean]).astype(np.float32)
        )


def _leading_axes(vectors: sparse.csr_array, mean: Array, dimensions: int) -> tuple[Array, Array]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    tags, areas = vectors.shape
    if areas <= max(_DENSE_UP_TO, 2 * dimensions + 1):
        variance, axes = np.linalg.eigh((vectors.T @ vectors).toarray() / tags - np.outer(mean, mean))
    else:
        covariance = LinearOperator(
            (areas, areas), lambda x: vectors.T @ (vectors @ x) / tags - mean * (mean * x).sum(), dtype=float
        )
        start = np.random.default_rng(0).standard_normal(areas)
        variance, axes = eigsh(covariance, dimensions, which="LA", v0=start, tol=1e-10)
    leading = np.argsort(variance)[::-1][:dimensions]
    leading = leading[variance[leading] > _NEGLIGIBLE * variance.max()]
    return variance[leading], axes[:, leading]


class Matrices(NamedTuple):
    """Tags by areas, and for each (tag, area) pair a run of spots: points, renumbered area by area."""

    vocabulary: Vocabulary
    weight: Array
    first_pair: Array  # offsets for the tags
    pair: Array  # sorted: tag * areas + area
    area: Array
    area_strength: Array
    whitening: Whitening
    first_spot: Array  # offsets for the pairs
    spot: Array
    spot_strength: Array
    point: Array  # of each spot


class WeightedModel(NamedTuple):
    vectors: Array
    prior: Array
    people: People
    machine_tags: Matrices
    tags: Matrices


class IrisaWeighted(Cascade[WeightedSettings, Matrices]):
    name: ClassVar[str] = "irisa-weighted"
    Settings = WeightedSettings
    Learned = WeightedModel

    @classmethod
    def index(
        cls, tags: TrainingTags, points: Points, settings: WeightedSettings, *, machine: bool
    ) -> Matrices:
        level = levels(tags, settings)
        kept = np.flatnonzero(level)
        level = level[kept]
        by_spot, point, area_of_spot = _counts_by_spot(tags.matrix[:, kept], points, settings)
        by_area, first_spot = _summed_by_area(by_spot, area_of_spot)
        areas = by_area.shape[1]
        by_area.data = strengths(by_area, by_area.indptr, np.zeros(areas, np.int64), level, settings)
        whitening = Whitening.of(
            by_area, settings.whitening_dimensions, keep_minor_axes=settings.minor_axes == "kept"
        )
        return Matrices(
            tags.vocabulary(kept),
            level,
            by_area.indptr,
            groups_of(by_area.indptr) * areas + by_area.indices,
            by_area.indices.astype(np.int32, copy=False),
            by_area.data,
            whitening,
            first_spot,
            by_spot.indices.astype(np.int32, copy=False),
            strengths(by_spot, first_spot, area_of_spot, level, settings),
            point,
        )

    def match(self, index: Matrices, queries: sparse.csr_array) -> Array:
        runs = _runs_inside(index, queries, *_best_areas(index, queries))
        first, spot = best_rows(runs, len(index.point), index.spot, index.spot_strength)
        return medoids(self.learned.vectors, first, index.point[spot])


def _counts_by_spot(
    matrix: sparse.csr_array, points: Points, settings: WeightedSettings
) -> tuple[sparse.csr_array, Array, Array]:
    """The items of each tag at each spot, and each spot's point and area."""
    item = np.flatnonzero(np.diff(matrix.indptr))
    point, of_item = np.unique(points.of_item[item], return_inverse=True)
    area = areas_of(points, point, settings)
    order = np.argsort(area, kind="stable")
    spot = np.argsort(order)[of_item]
    entries = np.ones(len(item), np.int32), (spot.astype(np.int32), item.astype(np.int32))
    items_at = sparse.csr_array(entries, shape=(len(point), matrix.shape[0]))
    return (items_at @ matrix).T.tocsr(), point[order], area[order].astype(np.int32)


def _summed_by_area(by_spot: sparse.csr_array, area_of_spot: Array) -> tuple[sparse.csr_array, Array]:
    """The items of each tag in each area, and where each such pair's spots start."""
    area = area_of_spot[by_spot.indices]
    opens = np.ones(len(area) + 1, bool)
    opens[1:-1] = area[1:] != area[:-1]
    opens[by_spot.indptr] = True
    first = np.flatnonzero(opens)
    count = np.add.reduceat(by_spot.data, first[:-1], dtype=np.int32)
    first_pair = np.searchsorted(first, by_spot.indptr).astype(by_spot.indptr.dtype)
    shape = by_spot.shape[0], area_of_spot.max(initial=-1) + 1
    return sparse.csr_array((count, area[first[:-1]], first_pair), shape=shape), first


def _best_areas(index: Matrices, queries: sparse.csr_array) -> tuple[Array, Array]:
    tag, (scale, tag_factors, area_factors) = queries.indices, index.whitening
    weight = index.weight[tag]
    by_entry = sparse.csr_array((weight, np.arange(len(tag)), queries.indptr), (queries.shape[0], len(tag)))
    sparse_weight = weight * np.maximum(scale[tag], _LEAST_WEIGHT)
    runs = Runs(queries.indptr, index.first_pair[tag], index.first_pair[tag + 1], sparse_weight)
    factors = by_entry @ tag_factors[tag]
    return best_rows(runs, len(area_factors), index.area, index.area_strength, factors, area_factors)


def _runs_inside(index: Matrices, queries: sparse.csr_array, first_area: Array, area: Array) -> Runs:
    """The spots of each query's tags in each of its best areas."""
    query = groups_of(first_area)
    repeated = queries[query]
    tag, entry = repeated.indices.astype(np.int64), groups_of(repeated.indptr)
    wanted = tag * len(index.whitening.area_factors) + area[entry]
    pair = np.minimum(np.searchsorted(index.pair, wanted), len(index.pair) - 1)
    found = index.pair[pair] == wanted
    first = offsets(np.bincount(query[entry[found]], minlength=queries.shape[0]))
    return Runs(
        first, index.first_spot[pair[found]], index.first_spot[pair[found] + 1], index.weight[tag[found]]
    )
