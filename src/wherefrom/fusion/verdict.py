"""From a hearing to an answer for each row: the position, its radius, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wherefrom.fusion.calibration import doubts, honest_radius_km
from wherefrom.fusion.evidence import Candidates, Query, Source, best_of_each_row
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.ranker import Hearing, best_candidates
from wherefrom.kernels import Array, first_of_each
from wherefrom.sphere import positions

_REASONS_SHOWN = 4
# An answer needs one fair reason, and a fair chance of being in the right part of the world.
_FAIR_REASON = 0.25
_FAIR_CHANCE = 0.45
_NO_TEXT = "no text to go on"
_NO_PLACE = "nothing in the text points to a place"
_GUESS = "a guess: where most photos are taken"


@dataclass(frozen=True)
class Verdict:
    winners: Candidates
    doubts: Features
    least_radius_km: Array
    is_answered: Array
    reasons: pl.DataFrame  # row, source and text; the deciding source's first

    @classmethod
    def of(cls, query: Query, sources: Sequence[Source], networks: Mapping[str, Network]) -> Self:
        hearing = Hearing.of(query, sources, networks)
        logits = hearing.ranked(networks["ranker"])
        best = best_candidates(hearing.candidates.row, logits)
        winners = hearing.winners(best)

        rows, strengths, texts = zip(*(each.reasons(winners) for each in hearing.testimonies), strict=True)
        row, strength = np.concatenate(rows), np.concatenate(strengths)
        source = np.repeat(np.arange(len(sources)), [len(part) for part in rows])
        # Whoever proposed the winner decided, if it can say why. Each source's reasons keep their order.
        testimony = row * len(sources) + source
        strongest = np.zeros(len(best) * len(sources), np.float32)
        np.maximum.at(strongest, testimony, strength)
        standing = strongest[testimony]
        standing += (source == hearing.proposer[best][row]) * (standing >= _FAIR_REASON)
        order = np.argsort(row, kind="stable")
        order = order[best_of_each_row(row[order], standing[order], _REASONS_SHOWN)]
        reasons = pl.DataFrame(
            {
                "row": row[order],
                "source": pl.Series([each.name for each in sources]).gather(source[order]),
                "text": pl.concat(texts).gather(order),
            }
        )
        has_reason = np.bincount(row[strength >= _FAIR_REASON], minlength=len(best)) > 0
        return cls(
            winners,
            doubts(hearing.candidates, hearing.first, hearing.features, logits, best),
            # However sure the name, the item may be anywhere in the place.
            np.where(winners.place >= 0, 0.7 * query.gazetteer.tables.places.extent_km[winners.place], 0),
            has_reason & (probability(logits[-1, best]) >= _FAIR_CHANCE),
            reasons,
        )

    def estimates(self, query: Query, networks: Mapping[str, Network], *, always: bool) -> pl.DataFrame:
        latitude, longitude = positions(self.winners.point)
        radius = np.maximum(honest_radius_km(self.doubts, networks), self.least_radius_km)
        shown = self.is_answered | always
        place = self.winners.place.copy()
        unnamed = np.flatnonzero((place < 0) & shown)
        place[unnamed] = query.gazetteer.place_at(latitude[unnamed], longitude[unnamed], radius[unnamed])
        labels = query.gazetteer.labels_of(np.where(shown, place, -1))
        source, evidence = self._explanations(query, shown)

        def column(name: str, values: Array) -> pl.Series:
            return pl.Series(name, np.where(shown, values, np.nan), nan_to_null=True)

        name, *details = labels.get_columns()
        return pl.DataFrame(
            [
                column("estimated_latitude", latitude.round(5)),
                column("estimated_longitude", longitude.round(5)),
                column("radius_km", _rounded_up(radius)),
                name,
                source.alias("estimated_by"),
                evidence.alias("evidence"),
                *details,
            ]
        )

    def _explanations(self, query: Query, shown: Array) -> tuple[pl.Series, pl.Series]:
        row = self.reasons["row"].to_numpy()
        opening = first_of_each(row)
        joined = self.reasons.group_by("row", maintain_order=True).agg(pl.col("text").str.join("; "))["text"]
        stock = pl.Series([_NO_TEXT, _NO_PLACE, _GUESS])
        which = np.full(len(shown), 2)
        which[row[opening]] = len(stock) + np.arange(len(opening))
        which = np.where(shown, which, np.diff(query.words.first) > 0)
        sources = pl.concat([pl.Series([None, None, "prior"]), self.reasons["source"].gather(opening)])
        return sources.gather(which), pl.concat([stock, joined]).gather(which)


def _rounded_up(km: Array) -> Array:
    """To two figures, or three from 1,000 km."""
    step = 10.0 ** np.minimum(np.floor(np.log10(km)) - 1, 1)
    return np.asarray((np.ceil(km / step) * step).round(3))
