"""Gathers every source's candidates and scores, and picks one a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.fusion.evidence import Candidates, Query, Source, Testimony, row_offsets
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.kernels import Array
from wherefrom.sphere import points_km, positions

# The ranker says how likely the item is to lie within each of these distances of a candidate.
RANKED_RADII_KM = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 500.0, 2000.0)
_WORTH = np.array([0.7, 0.7, 0.3, 1.0, 0.5, 1.5, 0.3, 0.1], np.float32)


@dataclass(frozen=True)
class Hearing:
    """All that the sources say about one query."""

    testimonies: Sequence[Testimony]
    candidates: Candidates
    proposer: Array  # of each candidate
    first: Array  # offsets: the candidates of each row
    features: Features

    @classmethod
    def of(cls, query: Query, sources: Sequence[Source], networks: Mapping[str, Network]) -> Self:
        testimonies = [source.consult(query, networks) for source in sources]
        proposals = [testimony.proposals() for testimony in testimonies]
        candidates = Candidates(*(np.concatenate(part) for part in zip(*proposals, strict=True)))
        order = np.argsort(candidates.row, kind="stable")
        if query.area is not None:
            is_guess = (candidates.point == points_km(*query.area.best_guess)).all(axis=1)
            order = order[
                ((candidates.place >= 0) | is_guess | query.area.holds(*positions(candidates.point)))[order]
            ]
        candidates = candidates.take(order)
        proposer = np.repeat(np.arange(len(sources)), [len(each.row) for each in proposals])[order]
        features: Features = {}
        for testimony in testimonies:
            for label, values in testimony.features(candidates).items():
                # Two sources of one kind, such as a model and the rows given beside the query.
                features[label] = np.maximum(features[label], values) if label in features else values
        return cls(
            testimonies, candidates, proposer, row_offsets(candidates.row, query.items.height), features
        )

    def ranked(self, ranker: Network) -> Array:
        """Logits: a row for each of RANKED_RADII_KM, a column for each candidate."""
        return ranker(self.features, rivals=self.first)

    def sharpened(self, query: Query, winners: Candidates) -> Candidates:
        moved = winners
        for testimony in self.testimonies:
            moved = testimony.sharpened(moved)
        if query.area is None:
            return moved
        inside = query.area.holds(*positions(moved.point))
        return moved._replace(point=np.where(inside[:, None], moved.point, winners.point))


def merit(logits: Array, radii: int = len(RANKED_RADII_KM)) -> Array:
    """Counting only that many of the smallest radii."""
    return np.asarray((_WORTH[:radii, None] * probability(logits[:radii])).sum(axis=0))


def is_plausible(logits: Array) -> Array:
    """Whether each has about an even chance of being in the right part of the world."""
    return np.asarray(probability(logits[-1]) >= 0.45)
