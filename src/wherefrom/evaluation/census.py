"""What a data set holds, counted a batch at a time."""

import math
from dataclasses import dataclass, field

import polars as pl


@dataclass
class Census:
    """The figures of Tavares's Table 1, and the owners."""

    rows: int = 0
    rows_without_tags: int = 0
    tags: int = 0
    owners: set[str] = field(default_factory=set, repr=False)
    _squared_tags: int = field(default=0, repr=False)

    def add(self, items: pl.DataFrame) -> None:
        counts = items["tags"].list.len().fill_null(0).cast(pl.Int64)
        self.rows += len(items)
        self.rows_without_tags += int((counts == 0).sum())
        self.tags += int(counts.sum())
        self._squared_tags += int((counts * counts).sum())
        self.owners.update(items["owner"].drop_nulls().unique().to_list())

    @property
    def mean_tags(self) -> float | None:
        """Over the rows that have tags: only so do the paper's own counts give its average."""
        tagged = self.rows - self.rows_without_tags
        return self.tags / tagged if tagged else None

    @property
    def deviation_of_tags(self) -> float | None:
        tagged = self.rows - self.rows_without_tags
        return math.sqrt(self._squared_tags * tagged - self.tags**2) / tagged if tagged else None
