"""Everything that a model knows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.density import Density, sum_by
from wherefrom.fusion.learned.exemplars import Exemplars
from wherefrom.fusion.learned.shards import PARTITIONS, Triples, shard_of
from wherefrom.fusion.learned.term_table import Summaries, TermTable, merged, summarised
from wherefrom.kernels import Array, first_of_each, in_threads

DENSITY_LEVELS = (0, 2, 4, 6, 8, 11)
_MOST_CELLS = 5  # that one owner counts for in the density
_BUSIEST = 4
_SHARD_ROWS = 25_000


class Knowledge(NamedTuple):
    triples: Triples  # what the rest is derived from; `locate` never reads them
    terms: TermTable
    exemplars: Exemplars
    density: Density
    busiest: Array  # cells
    owners: Array  # how many

    @classmethod
    def of(cls, batches: Iterable[pl.DataFrame]) -> "Knowledge":
        shards = list(
            in_threads(shard_of, (part for batch in batches for part in batch.iter_slices(_SHARD_ROWS)))
        )

        def learn(partition: int) -> tuple[Triples, tuple[Array, Summaries]]:
            triples = merged([shard.partition(partition) for shard in shards])
            return triples, summarised(triples)

        triples, summaries = zip(*in_threads(learn, range(PARTITIONS)), strict=True)
        voice = np.unique(np.concatenate([shard.sightings.voice for shard in shards]))
        cells_each = np.unique(voice >> np.uint64(32), return_counts=True)[1]
        cells, weights = sum_by(
            voice.astype(np.uint32), np.minimum(_MOST_CELLS / cells_each, 1).repeat(cells_each)
        )
        density = Density.of(cells, weights, DENSITY_LEVELS)
        return cls(
            Triples(*(np.concatenate(part) for part in zip(*triples, strict=True))),
            TermTable.of(summaries),
            Exemplars.of([shard.sightings for shard in shards]),
            density,
            _busiest(cells.astype(np.int64), density),
            np.array([len(cells_each)]),
        )


def _busiest(cells: Array, density: Density) -> Array:
    """The most crowded cells, each in another part of the world."""
    ranked = cells[
        np.argsort(-np.array([0.2, 0.5, 1, 2, 3, 0]) @ np.log(density.around(cells)), kind="stable")
    ]
    return ranked[first_of_each(ranked >> 2 * 9)[:_BUSIEST]]
