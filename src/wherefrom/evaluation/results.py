"""What a comparison found, and the data that it was made from."""

import hashlib
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.evaluation.scores import Intervals, Scores, intervals, owner_numbers, score
from wherefrom.storage.manifest import file_names

_LISTS_OF_IDS = ("test ids", "only", "without")

PAGE_NAME = "report.html"


@dataclass
class DatasetStats:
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


@dataclass(frozen=True)
class InputRecord:
    """`size_bytes` and `sha256` are None for a frame or a pipe, which cannot be read again."""

    role: str
    name: str
    size_bytes: int | None = None
    sha256: str | None = None


def record_inputs(sources: Mapping[str, object]) -> tuple[InputRecord, ...]:
    """Each role has a source, a list of them, or None."""
    return tuple(_record(role, source) for role, given in sources.items() for source in _each(role, given))


def _each(role: str, given: object) -> list[object]:
    if isinstance(given, list | tuple) and role not in _LISTS_OF_IDS:
        return list(given)
    return [] if given is None else [given]


def _record(role: str, source: object) -> InputRecord:
    """Only a file's name is kept, since a report is passed around and its folders are private."""
    if not isinstance(source, str | os.PathLike):
        return InputRecord(role, "given in Python")
    path = Path(source)
    name = os.fsencode(path.name).decode(errors="replace")
    if path.is_dir():
        return InputRecord(role, f"{name}/", *_folder_hash(path))
    if not path.is_file():
        return InputRecord(role, "standard input" if name == "-" else name)
    return InputRecord(role, name, path.stat().st_size, _file_hash(path))


def _folder_hash(folder: Path) -> tuple[int, str]:
    """The size, and the hash of a listing of the files and their hashes."""
    names = [name for name in file_names(folder) if (folder / name).is_file()]
    listing = "".join(f"{_file_hash(folder / name)}  {name}\n" for name in names)
    return sum((folder / name).stat().st_size for name in names), hashlib.sha256(
        os.fsencode(listing)
    ).hexdigest()


def _file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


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
    place_radius_km: NDArray[np.float64] | None = None
    confidence: NDArray[np.float64] | None = None

    @cached_property
    def scores(self) -> Scores:
        return score(self.error_km, self.radius_km, self.place_radius_km, self.confidence)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measurements:
    """The results of methods on the same test rows: all that a report shows. See `Comparison`."""

    results: Mapping[str, Result]
    rows: pl.DataFrame
    inputs: tuple[InputRecord, ...]
    always: bool | None
    seed: int = 0
    training: DatasetStats | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @cached_property
    def test(self) -> DatasetStats:
        """The counts of the scored rows."""
        stats = DatasetStats()
        stats.add(self.rows)
        return stats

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
