"""One column of tags in the training items, with the statistics that both methods judge a tag by."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array
from wherefrom.papers.corpus import Tagging
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.spread import mean_distances_km
from wherefrom.papers.vocabulary import Vocabulary


@dataclass(frozen=True)
class TrainingTags:
    keys: Array
    names: pl.Series
    matrix: sparse.csr_array  # boolean, items by tags
    count: Array
    spread_km: Array
    in_gazetteer: Array  # such a tag is a place's name however rare it is

    @classmethod
    def of(cls, tagging: Tagging, points: Points, *, photos: int, spread_pairs: int) -> Self:
        """The items after the first `photos` come from the gazetteer."""
        # With each tag's items in order of position, the pairs drawn do not depend on the input's order.
        order = np.argsort(points.of_item)
        by_tag = tagging.matrix[order].tocsc()
        first, point = by_tag.indptr.astype(np.int64), points.of_item[order][by_tag.indices]
        spread_km = mean_distances_km(points.vectors, first, point, tagging.keys.copy(), spread_pairs)
        in_gazetteer = np.zeros(len(tagging.keys), bool)
        in_gazetteer[tagging.matrix[photos:].indices] = True
        return cls(tagging.keys, tagging.names, tagging.matrix, np.diff(first), spread_km, in_gazetteer)

    def vocabulary(self, kept: Array) -> Vocabulary:
        return Vocabulary.of(self.keys[kept], self.names.gather(kept))
