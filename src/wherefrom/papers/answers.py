"""A method's answers, and the columns that `locate` shows for them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.kernels import Array

TAGS_SHOWN = 4


@dataclass(frozen=True)
class Answers:
    """One for every query, in order."""

    latitude: Array
    longitude: Array
    step: pl.Series  # which step of the method answered
    evidence: pl.Series

    @classmethod
    def none(cls) -> "Answers":
        return cls(np.empty(0), np.empty(0), pl.Series(dtype=pl.String), pl.Series(dtype=pl.String))

    def frame(self) -> pl.DataFrame:
        """The estimate and detail columns. The papers give no radius, so the nearest town is named."""
        names = gazetteer.load().describe(self.latitude, self.longitude, np.zeros(len(self.latitude)))
        return names.with_columns(
            pl.Series("estimated_latitude", self.latitude, pl.Float64).round(5),
            pl.Series("estimated_longitude", self.longitude, pl.Float64).round(5),
            radius_km=pl.lit(None, pl.Float64),
            estimated_by=self.step.cast(pl.String),
            evidence=self.evidence.cast(pl.String),
        ).select(*ESTIMATE_COLUMNS, pl.exclude(ESTIMATE_COLUMNS))


def named_tags(rows: int, row: Array, names: pl.Series, weight: Array) -> pl.Series:
    """For each row, the heaviest of the (row, name, weight) triples as one text, or null if it has none.

    >>> named_tags(2, np.array([1, 1]), pl.Series(["tram", "lisboa"]), np.array([0.5, 2.0])).to_list()
    [None, 'lisboa, tram']
    """
    named = (
        pl.DataFrame({"row": row, "name": names, "weight": weight})
        .sort("row", "weight", "name", descending=[False, True, False])
        .group_by("row", maintain_order=True)
        .agg(pl.col("name").head(TAGS_SHOWN))
    )
    texts = pl.repeat(None, rows, dtype=pl.String, eager=True)
    return texts.scatter(named["row"], named["name"].list.join(", ")) if named.height else texts
