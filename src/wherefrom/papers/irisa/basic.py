"""`irisa-basic`: the medoid of the training items that share the most local tags with the query."""

from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array, frozen, kernel, offsets
from wherefrom.papers.irisa.cascade import Cascade
from wherefrom.papers.irisa.medoid import medoids
from wherefrom.papers.irisa.people import People
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.ranking import Runs, best_rows
from wherefrom.papers.irisa.settings import BasicSettings
from wherefrom.papers.irisa.tag_sets import distinct_sets
from wherefrom.papers.irisa.training_tags import TrainingTags
from wherefrom.papers.vocabulary import Vocabulary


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
