"""Davies et al. (MediaEval 2013): the mode of a density made of the query's tags, by mean shift."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, frozen, inlined, kernel, offsets
from wherefrom.core.sphere import unit_vectors
from wherefrom.papers.base import AccuracySettings, Answers, PaperMethod, accurate_enough, bounded
from wherefrom.papers.corpus import Cells, Postings, Vocabulary, answer_by_vote, lower_cased_corpus

_MOST_STEPS = 100
_TIE = 1e-6


class Clouds(NamedTuple):
    first: Array  # offsets; the last cloud takes part in every query
    x: Array
    y: Array
    z: Array  # ascending within a cloud, so that the points near a place are in one short run
    weight: Array
    cell: Array


@kernel
def _heaviest_modes(
    rows: Array, wanted: Array, clouds: Clouds, cells: int, reach: float, seeds: int
) -> tuple[Array, Array]:
    """Each row's mode, and each of its clouds' weight there. `reach` is the bandwidth as a chord."""
    modes, support = np.zeros((len(rows) - 1, 3)), np.zeros(len(wanted))
    slot = np.zeros(cells, np.int32)
    for row in range(len(modes)):
        own = np.full(rows[row + 1] - rows[row] + 1, len(clouds.first) - 2)
        for at in range(len(own) - 1):
            own[at] = wanted[rows[row] + at]
        starts, best = _heaviest_cells(own, clouds, slot, seeds), 0.0
        for seed in range(len(starts)):
            x, y, z, weight = _climb(starts[seed, 0], starts[seed, 1], starts[seed, 2], own, clouds, reach)
            if weight > best + _TIE:
                modes[row, 0], modes[row, 1], modes[row, 2], best = x, y, z, weight
        for at in range(rows[row], rows[row + 1]):
            support[at] = _window(modes[row, 0], modes[row, 1], modes[row, 2], wanted[at], clouds, reach)[3]
    return modes, support


@kernel
def _heaviest_cells(own: Array, clouds: Clouds, slot: Array, seeds: int) -> Array:
    """The summed x, y, z and weight of the heaviest cells, in order. `slot` is zero before and after."""
    first, x, y, z, weight, cell = clouds
    points = 0
    for cloud in own:
        points += first[cloud + 1] - first[cloud]
    total, cell_in, used = np.zeros((points + 1, 4)), np.empty(points + 1, np.int32), 0
    for cloud in own:
        for at in range(first[cloud], first[cloud + 1]):
            if slot[cell[at]] == 0:
                used += 1
                slot[cell[at]], cell_in[used] = used, cell[at]
            into, share = slot[cell[at]], np.float64(weight[at])
            total[into, 0] += share * x[at]
            total[into, 1] += share * y[at]
            total[into, 2] += share * z[at]
            total[into, 3] += share

    top = np.zeros(min(seeds, used) + 1, np.int64)  # slot 0 weighs nothing
    for new in range(1, used + 1):
        slot[cell_in[new]] = 0
        place = min(new, len(top)) - 1
        while place > 0:
            lead = total[new, 3] - total[top[place - 1], 3]
            if lead < -_TIE or (lead < _TIE and cell_in[new] > cell_in[top[place - 1]]):
                break
            top[place] = top[place - 1]
            place -= 1
        top[place] = new
    heaviest = np.empty((len(top) - 1, 4))
    for place in range(len(heaviest)):
        for axis in range(4):
            heaviest[place, axis] = total[top[place], axis]
    return heaviest


@inlined
def _climb(x: float, y: float, z: float, own: Array, clouds: Clouds, reach: float) -> tuple[float, ...]:
    weight = 0.0
    for _ in range(_MOST_STEPS):
        length = np.sqrt(x * x + y * y + z * z)
        x, y, z = x / length, y / length, z / length
        sum_x = sum_y = sum_z = weight = 0.0
        for cloud in own:
            part = _window(x, y, z, cloud, clouds, reach)
            sum_x, sum_y, sum_z, weight = sum_x + part[0], sum_y + part[1], sum_z + part[2], weight + part[3]
        if weight == 0:
            break
        length = np.sqrt(sum_x * sum_x + sum_y * sum_y + sum_z * sum_z)
        if (sum_x / length - x) ** 2 + (sum_y / length - y) ** 2 + (sum_z / length - z) ** 2 < 1e-20:
            break
        x, y, z = sum_x, sum_y, sum_z
    length = np.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length, weight


@inlined
def _window(x: float, y: float, z: float, cloud: int, clouds: Clouds, reach: float) -> tuple[float, ...]:
    """The weighted sum, and the weight, of one cloud's points within reach."""
    start, end = clouds.first[cloud], clouds.first[cloud + 1]
    heights = clouds.z[start:end]
    start, end = start + np.searchsorted(heights, z - reach), start + np.searchsorted(heights, z + reach)
    xs, ys, zs, weights = (
        clouds.x[start:end],
        clouds.y[start:end],
        clouds.z[start:end],
        clouds.weight[start:end],
    )
    sum_x = sum_y = sum_z = weight = 0.0
    for at in range(len(xs)):
        is_near = (xs[at] - x) ** 2 + (ys[at] - y) ** 2 + (zs[at] - z) ** 2 <= reach * reach
        share = np.float64(weights[at]) if is_near else 0.0
        sum_x += share * xs[at]
        sum_y += share * ys[at]
        sum_z += share * zs[at]
        weight += share
    return sum_x, sum_y, sum_z, weight


@dataclass(frozen=True, kw_only=True)
class DaviesSettings(AccuracySettings):
    samples: int = bounded(1000, least=1, most=1_000_000)
    bandwidth_degrees: float = bounded(0.01, least=0.0001, most=45)
    starts: int = bounded(16, least=1, most=1_000_000)
    seed: int = bounded(0, least=0)


class DaviesTables(NamedTuple):
    vocabulary: Vocabulary
    clouds: Clouds  # one a tag, and then the prior
    cells: Array  # how many


class Davies(PaperMethod[DaviesSettings, DaviesTables]):
    name = "davies"
    Settings = DaviesSettings
    Learned = DaviesTables

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: DaviesSettings) -> DaviesTables:
        corpus = lower_cased_corpus(accurate_enough(batches, settings.min_accuracy))
        cells = Cells.of(corpus.latitude, corpus.longitude, settings.bandwidth_degrees)
        lots = np.random.default_rng(settings.seed).permutation(len(corpus))
        # Complex numbers sort by their real part first: here, from south to north.
        spots, photo_at, spot_of = np.unique(
            corpus.latitude + 1j * corpus.longitude, return_index=True, return_inverse=True
        )
        axes = unit_vectors(spots.real, spots.imag).T.astype(np.float32)

        def clouds_of(run: Postings) -> tuple[Array, ...]:
            sample = run.sample(settings.samples, lots)
            pair, photos = np.unique(sample.tag << 32 | spot_of[sample.photo], return_counts=True)
            tag, spot = pair >> 32, pair.astype(np.uint32)
            # Weights stand in for drawing a rare tag's photos again and again.
            weight = (photos / sample.counts[tag]).astype(np.float32)
            return np.bincount(tag), *axes[:, spot], weight, cells.of_photo[photo_at[spot]]

        tags = Postings.of(corpus.tags.matrix)
        with_prior = Postings(
            np.append(tags.first, tags.first[-1] + len(corpus)),
            np.append(tags.photo, np.arange(len(corpus), dtype=np.int32)),
        )
        counts, *points = with_prior.in_runs(clouds_of)
        vocabulary = Vocabulary.of(corpus.tags.keys, corpus.tags.names)
        return DaviesTables(
            vocabulary, Clouds(frozen(offsets(counts)), *points), np.array([len(cells.total)])
        )

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        vocabulary, clouds, cells = self.learned
        reach = 2 * np.sin(np.radians(self.settings.bandwidth_degrees) / 2)
        return answer_by_vote(
            queries,
            vocabulary,
            lambda rows, tags: _heaviest_modes(rows, tags, clouds, cells[0], reach, self.settings.starts),
        )
