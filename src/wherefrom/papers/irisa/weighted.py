"""`irisa-weighted`: the area that the query's weighted tags favour, and then the point inside it."""

from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array, groups_of, offsets
from wherefrom.papers.irisa.areas import areas_of
from wherefrom.papers.irisa.cascade import Cascade
from wherefrom.papers.irisa.medoid import medoids
from wherefrom.papers.irisa.people import People
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.ranking import Runs, best_rows
from wherefrom.papers.irisa.settings import WeightedSettings
from wherefrom.papers.irisa.training_tags import TrainingTags
from wherefrom.papers.irisa.weights import levels, strengths
from wherefrom.papers.irisa.whitening import Whitening
from wherefrom.papers.vocabulary import Vocabulary

_LEAST_WEIGHT = 1e-20  # keeps a tag's areas in the running when whitening leaves it no sparse part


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
