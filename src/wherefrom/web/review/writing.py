"""`write` and `undo` for the files under review."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.formats.media.fingerprint import fingerprint
from wherefrom.formats.media.metadata import printable_path
from wherefrom.geotag.history import History
from wherefrom.geotag.outcome import Outcome
from wherefrom.geotag.planning import Plan, plan_write
from wherefrom.geotag.undoing import list_writes, undo
from wherefrom.geotag.writing import MAX_RADIUS_KM, carry_out
from wherefrom.geotag.zones import is_inside, read_zones
from wherefrom.models.placing import GIVEN
from wherefrom.models.reviewed import REVIEW
from wherefrom.models.subjects import FileDecisions
from wherefrom.web.review.desk import Desk

_NAMED = 50


class Writer:
    def __init__(self, desk: Desk, private: Sequence[str]) -> None:
        read_zones(private)  # so that a bad one is refused at the start
        self._desk, self._private, self._busy = desk, private, threading.Lock()
        self._source = printable_path("review of " + ", ".join(map(str, desk.sources)))
        self._paths = [desk.file(row) for row in range(len(desk.subjects))]
        frame = desk.rows.frame
        has_own = frame.schema.get("fingerprint") == pl.String
        self._fingerprints = frame["fingerprint"].to_list() if has_own else self._current()
        self._plan: Plan | None = None
        self._previews = 0

    def preview(self, *, unreviewed: bool, embed: bool) -> dict[str, Any]:
        with self._busy:
            rows = self._desk.answers().with_columns(
                path=pl.Series(self._paths, dtype=pl.String),
                fingerprint=pl.Series(self._fingerprints, dtype=pl.String),
            )
            rows = (rows if unreviewed else self._reviewed(rows)).drop_nulls("path")
            self._plan = plan_write(
                rows,
                embed=embed,
                max_radius_km=MAX_RADIUS_KM,
                private=self._private,
                fill_names=False,
                sidecar_names="full",
            )
            self._plan.source, self._planned_for = self._source, self._desk.decisions
            self._previews += 1
            return {"preview": self._previews, "undoable": self._last_write(), **_told(self._plan.outcome)}

    def write(self, preview: int) -> dict[str, Any] | None:
        """What was previewed, and nothing else. None if that is out of date."""
        with self._busy:
            plan, self._plan = self._plan, None
            if plan is None or preview != self._previews or self._planned_for is not self._desk.decisions:
                return None
            return self._changing(lambda: carry_out(plan))

    def undo(self) -> dict[str, Any]:
        """The last write from a review of the same input, never another's."""
        with self._busy:
            last = self._last_write()
            return self._changing(lambda: undo(last["id"]) if last else Outcome())

    def _reviewed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The decided rows, and those that must lose what was written: reset, private or with a position."""
        decisions, history = FileDecisions(), History()
        at = (rows[name].to_numpy() for name in ("estimated_latitude", "estimated_longitude"))
        is_barred = (rows["estimated_by"] == GIVEN) | pl.Series(is_inside(read_zones(self._private), *at))
        paths = {row: path for row, path in enumerate(self._paths) if path}
        reset = [row for row, path in paths.items() if decisions.is_reset(path) and not is_barred[row]]
        barred = [row for row in is_barred.arg_true() if row in paths]
        written = [row for row in (*reset, *barred) if history.has_written(Path(paths[row]))]
        sources = rows["estimated_by"].clone().scatter(reset, REVIEW)
        return rows.with_columns(sources)[sorted({*self._desk.decisions, *written})]

    def _last_write(self) -> dict[str, Any] | None:
        ours = [each for each in list_writes() if each.source == self._source and "undone" not in each.state]
        return {"id": ours[-1].id, "files": ours[-1].files} if ours else None

    def _changing(self, change: Callable[[], Outcome]) -> dict[str, Any]:
        """Our own changes are no reason to skip a file the next time. Anyone else's still are."""
        before = self._current()
        try:
            return _told(change())
        finally:
            trios = zip(self._fingerprints, before, self._current(), strict=True)
            self._fingerprints = [now if known == then else known for known, then, now in trios]

    def _current(self) -> list[str | None]:
        found: list[str | None] = [None] * len(self._paths)
        for row, path in enumerate(self._paths):
            with suppress(OSError):
                found[row] = fingerprint(Path(path)) if path else None
        return found


def _told(outcome: Outcome) -> dict[str, Any]:
    kinds = {"added to": outcome.added, "changed in": outcome.updated, "removed from": list(outcome.removed)}
    return {
        "changed": len(outcome.changed),
        "names": [printable_path(path.name) for path in outcome.changed[:_NAMED]],
        "kinds": [
            [kind, len(paths), [printable_path(path.name) for path in paths[:_NAMED]]]
            for kind, paths in kinds.items()
            if paths
        ],
        "left_out": Counter(outcome.left_out.values()).most_common(),
        "not_embedded": Counter(outcome.not_embedded.values()).most_common(),
        "skipped": len(outcome.skipped),
        "why_skipped": [printable_path(f"{path.name}: {why}") for path, why in outcome.skipped.items()][
            :_NAMED
        ],
    }
