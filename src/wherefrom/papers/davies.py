"""Davies et al. (MediaEval 2013): the mode of a density made of positions sampled for each tag."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.kernels import Array, frozen, offsets
from wherefrom.papers.accuracy import AccuracySettings, accurate_enough
from wherefrom.papers.answers import Answers
from wherefrom.papers.base import PaperMethod
from wherefrom.papers.cells import Cells
from wherefrom.papers.mean_shift import Clouds, heaviest_modes
from wherefrom.papers.postings import Postings
from wherefrom.papers.settings import bounded
from wherefrom.papers.vocabulary import Vocabulary
from wherefrom.papers.voting import answer_by_vote, lower_cased_corpus
from wherefrom.sphere import unit_vectors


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
            lambda rows, tags: heaviest_modes(rows, tags, clouds, cells[0], reach, self.settings.starts),
        )
