"""What a comparison found."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.evaluation.census import Census
from wherefrom.evaluation.intervals import Intervals, intervals, owner_numbers
from wherefrom.evaluation.provenance import InputRecord
from wherefrom.evaluation.scores import Scores, score


@dataclass(frozen=True)
class Cost:
    """What one method's own process took. None is not measured."""

    train_seconds: float | None
    place_seconds: float
    compile_seconds: float
    peak_bytes: int | None
    starting_bytes: int | None


@dataclass(frozen=True, eq=False)
class Result:
    """One method's error and radius for each scored row, with NaN where it gave none."""

    error_km: NDArray[np.float64]
    radius_km: NDArray[np.float64]
    cost: Cost | None = None

    @cached_property
    def scores(self) -> Scores:
        return score(self.error_km, self.radius_km)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Methods measured on the same test rows.

    Attributes:
        results: By method: its `scores`, its `cost`, and `error_km` and `radius_km` for each row.
        failures: By method, why it has no result.
        rows: The scored test items.
        training: The counts of the training rows, or None if the training was done elsewhere.
        settings: By method, the settings that were changed.
    """

    results: Mapping[str, Result]
    rows: pl.DataFrame
    inputs: tuple[InputRecord, ...]
    always: bool | None
    seed: int = 0
    training: Census | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<wherefrom.Comparison: {', '.join(self.results)} on {len(self.rows):,} rows>"

    @cached_property
    def test(self) -> Census:
        """The counts of the scored rows."""
        census = Census()
        census.add(self.rows)
        return census

    @cached_property
    def shared_owners(self) -> set[str]:
        """The owners with rows on both sides."""
        return self.training.owners & self.test.owners if self.training else set()

    @property
    def sharing_warning(self) -> str | None:
        if not self.shared_owners:
            return None
        rows = self.rows["owner"].is_in(list(self.shared_owners)).sum()
        return (
            f"Training and test share owners: {len(self.shared_owners):,} of the test's "
            f"{len(self.test.owners):,}, with {rows:,} of its {len(self.rows):,} rows. People repeat "
            "their own tags and places, so these figures are better than new owners would get. "
            "`wherefrom split` keeps owners apart."
        )

    @cached_property
    def intervals(self) -> dict[str, Intervals]:
        """By method. Empty when there is only one owner to resample."""
        owners = owner_numbers(self.rows["owner"])
        if not owners.max():
            return {}
        errors = [result.error_km for result in self.results.values()]
        return dict(zip(self.results, intervals(errors, owners, seed=self.seed), strict=True))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder with `report.html` and its CSV files. It appears whole or not at all."""
        from wherefrom.evaluation.report.writing import write_report

        write_report(self, path, overwrite=overwrite)
