"""Estimates for one request, or for many of one item each that must not learn of one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from wherefrom.errors import InputError
from wherefrom.fusion.method import Fusion
from wherefrom.fusion.owner.photos import NOBODY, owners_of
from wherefrom.items import Items
from wherefrom.kernels import Array
from wherefrom.models.methods import Method
from wherefrom.models.placing import place_items, place_prepared, prepared
from wherefrom.models.requests import Request
from wherefrom.problems import ProblemLog
from wherefrom.web.api.records import Record, can_be_read_apart, estimate_records, read_apart, read_together

_GIVEN_TURN = -1
# Between them, these reach every kernel that a request can.
_SAMPLES: list[Record] = [
    {"owner": "a", "tags": "lisboa, newyorkcity", "title": "Tram 28", "taken": "2019-05-31T14:30:00Z"},
    {"owner": "a", "tags": ["alfama"], "camera": "b", "taken": "2019-05-31 14:40:00"},
    {"owner": "a", "tags": "alfama", "taken": "2019-05-31 14:50:00", "latitude": 38.71, "longitude": -9.13},
]


@dataclass(frozen=True)
class Answerer:
    method: Method
    log: ProblemLog  # one for the server's whole life, so that it falls silent

    def __post_init__(self) -> None:
        if getattr(self.method, "uses_pixels", False):
            raise InputError(
                f"This {self.method.name} model looks at pictures, and the API never opens a file. "
                "Give -m a model that reads only text."
            )

    def warm(self) -> None:
        """Load and compile now, so that no request waits for it."""
        self.answer(_SAMPLES, Request(details=True))
        if isinstance(self.method, Fusion):
            self.answer_each(_SAMPLES, Request(alternatives=3, within="PT"))

    def answer(self, records: Sequence[Record], request: Request) -> list[Record]:
        return estimate_records(place_items(self.method, self._logged(read_together(records)), request))

    def can_share(self, records: Sequence[Record]) -> bool:
        """Whether `answer_each` can take this request. Some papers' methods clean a table as a whole."""
        return isinstance(self.method, Fusion) and len(records) == 1 and can_be_read_apart(records[0])

    def answer_each(self, records: Sequence[Record], request: Request) -> list[Record]:
        """What `answer` gives for each record alone, at little more than the cost of one."""
        items = self._without_strangers(prepared(self._logged(read_apart(records))))
        turns = _turns(items)
        estimates: dict[Any, Record] = {}
        for turn in np.unique(turns):
            rows = np.flatnonzero(turns == turn)
            placed = place_prepared(self.method, items if len(rows) == len(items) else items[rows], request)
            estimates.update(zip(rows, estimate_records(placed), strict=True))
        return [estimates[row] for row in range(len(records))]

    def _without_strangers(self, items: pl.DataFrame) -> pl.DataFrame:
        """To a row that stands alone, an owner that the model has never seen is as good as none."""
        assert isinstance(self.method, Fusion)
        owners = items["owner"]
        if owners.null_count() == len(owners):
            return items
        return items.with_columns(owners.set(pl.Series(~self.method.knows(owners)), None))

    def _logged(self, items: Items) -> pl.DataFrame:
        self.log.add(items.problems, lambda bad: f"In a request, {bad.message}")
        return items.frame


def _turns(items: pl.DataFrame) -> Array:
    """Rows can share a turn unless one would be evidence for another: by its owner, or by its position."""
    turns = np.zeros(len(items), np.int64)
    if items["owner"].null_count() < len(items):
        owners = owners_of(items)
        turns = np.tril(owners[:, None] == owners, -1).sum(axis=1) * (owners != NOBODY)
    return np.where(items["latitude"].is_null().to_numpy(), turns, _GIVEN_TURN)
