"""Where people take photos at all: it breaks ties, and is the guess when nothing else is known."""

from collections.abc import Mapping

import numpy as np

from wherefrom.fusion.evidence import Candidates, Query, Reasons, Testimony
from wherefrom.fusion.network import Features, Network
from wherefrom.fusion.wording import log1p
from wherefrom.kernels import Array
from wherefrom.sphere import points_km

PRIOR = "prior"


class PriorSource:
    name = PRIOR

    def consult(self, query: Query, networks: Mapping[str, Network]) -> Testimony:
        return _Prior(query)


class _Prior(Testimony):
    def __init__(self, query: Query) -> None:
        self.query, self.tables = query, query.gazetteer.tables

    def proposals(self) -> Candidates:
        row = np.arange(self.query.items.height)
        area = self.query.area
        guess = (
            self.tables.places.point[self.tables.busiest[0]] if area is None else points_km(*area.best_guess)
        )
        return Candidates.at(row, guess[None].repeat(len(row), axis=0))

    def features(self, candidates: Candidates) -> Features:
        shares = self.tables.photos.around(candidates.cell)
        return {
            **{f"photos_{step}": log1p(share * 1e4) for step, share in enumerate(shares)},
            "words": log1p(np.diff(self.query.words.first))[candidates.row],
        }

    def reasons(self, winners: Candidates, best: Array) -> Reasons:
        return Reasons(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, object))
