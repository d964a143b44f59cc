"""What is under review: the rows, their estimates, and the decisions on them."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.map_page import MAX_ROWS
from wherefrom.geotag.rows import estimates_in, has_estimates
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.maps.listing import listed_estimates, listed_items
from wherefrom.models.inputs import Input, Reader
from wherefrom.models.locating import with_tracks
from wherefrom.models.methods import DEFAULT_METHOD
from wherefrom.models.model import Model
from wherefrom.models.placing import GIVEN
from wherefrom.models.requests import Request
from wherefrom.models.reviewed import REVIEW, as_decided, with_decisions
from wherefrom.models.subjects import Subjects, marked
from wherefrom.storage.decisions import FILES, Decision, Subject, save_decisions

_ALTERNATIVES = 5


class Desk:
    def __init__(self, sources: Sequence[str], reader: Reader, model: Model, request: Request) -> None:
        if "-" in sources:
            raise InputError("Decisions are kept by file, so review cannot read standard input. Give a file.")
        self.sources, self.model = [Path(source).resolve() for source in sources], model
        self.subjects: list[Subject] = []
        self.decisions: dict[int, Decision] = {}
        self.rows = self._read(reader, sources)
        listed = _ALTERNATIVES if model.method == DEFAULT_METHOD else 0
        self.request = with_tracks(replace(request, alternatives=listed), [self.rows.tracks])
        self._unaided = self._placed({})
        self._from_table = _from_table(self.rows.frame, self._unaided)
        # Each row's estimate as it stands, or as it stood when the row was decided.
        self.estimates = self._unaided if self._from_table is None else self._from_table
        self._placed_for: Mapping[int, Decision] = {}
        self._deciding, self._updating = threading.Lock(), threading.Lock()
        self.update()

    @property
    def title(self) -> str:
        return ", ".join(source.name for source in self.sources)

    def listing(self) -> dict[str, Any]:
        return {
            "items": listed_items(self.rows.items),
            "estimates": listed_estimates(self.estimates),
            "files": [int(subject.scope == FILES) for subject in self.subjects],
            "decisions": {row: each._asdict() for row, each in self.decisions.items()},
        }

    def file(self, row: int) -> str | None:
        is_file = row in range(len(self.subjects)) and self.subjects[row].scope == FILES
        return self.subjects[row].key if is_file else None

    def decide(self, changes: Mapping[int, Decision | None]) -> None:
        sources, taken = self._unaided["estimated_by"], self.rows.items["taken"]
        for row in changes:
            if row not in range(len(self.subjects)) or sources[row] == GIVEN:
                raise InputError(f"Row {row} is not under review, or has a position of its own.")
        with self._deciding:
            save_decisions([(marked(self.subjects[row], taken[row]), each) for row, each in changes.items()])
            self.decisions = {row: each for row, each in {**self.decisions, **changes}.items() if each}

    def update(self) -> None:
        """Places the undecided rows again, with the decisions as evidence."""
        with self._updating:
            if (decisions := self.decisions) == self._placed_for:
                return
            placed = self._placed(decisions) if decisions else self._unaided
            if self._from_table is not None:
                # The table may come from a better model, so it gives way only to what decisions have added.
                radius, before = placed["radius_km"], self._unaided["radius_km"]
                has_gained = (radius < 0.8 * before.fill_null(float("inf"))) & (
                    radius < self._from_table["radius_km"].fill_null(float("inf"))
                )
                placed = _either(has_gained.fill_null(False), placed, self._from_table)
            is_decided = pl.int_range(placed.height, eager=True).is_in(list(decisions))
            self.estimates, self._placed_for = _either(is_decided, self.estimates, placed), decisions

    def answers(self) -> pl.DataFrame:
        """The columns that `locate` adds."""
        self.update()
        return as_decided(self.estimates[ESTIMATE_COLUMNS], with_decisions(self.rows.items, self.decisions))

    def _read(self, reader: Reader, sources: Sequence[str]) -> Input:
        parts, naming, finding = [], Subjects(), Subjects()
        for part in reader.parts(sources):
            assert part.table is not None
            start = len(self.subjects)
            if start + part.items.height > MAX_ROWS:
                raise InputError(f"A review holds {MAX_ROWS:,} rows at most. Review a part at a time.")
            self.subjects += naming.of(part.items, part.table)
            self.decisions |= {
                start + row: each for row, each in finding.decided(part.items, part.table).items()
            }
            parts.append(part)
        rows = Input.joined(parts)
        self.decisions = {
            row: each for row, each in self.decisions.items() if rows.items["latitude"][row] is None
        }
        return rows

    def _placed(self, decisions: Mapping[int, Decision]) -> pl.DataFrame:
        return self.model.place(with_decisions(self.rows.items, decisions), **vars(self.request))


def _from_table(frame: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame | None:
    """The estimates that a table from `locate` already has, since those are what `write` would write."""
    if not has_estimates(frame):
        return None
    read = estimates_in(frame)["latitude", "longitude", "radius_km", "place", "source", "evidence"]
    theirs = placed.with_columns(map(pl.Series.alias, read, ESTIMATE_COLUMNS))
    # Given rows are as they are now, and what an earlier review decided may have been taken back.
    is_stale = (placed["estimated_by"] == GIVEN) | read["source"].is_in([GIVEN, REVIEW])
    is_stale |= read["evidence"].str.ends_with(" in review")
    return _either(is_stale.fill_null(False), placed, theirs)


def _either(is_first: pl.Series, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([first[name].zip_with(is_first, second[name]) for name in first.columns])
