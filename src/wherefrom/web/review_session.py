"""What is under review: the rows, their estimates and decisions, and their export and writing."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats import write_table
from wherefrom.formats.media.sidecars import fingerprint
from wherefrom.formats.media.walk import printable_path
from wherefrom.formats.registry import MAX_MAP_ROWS
from wherefrom.geotag.journal import Outcome
from wherefrom.geotag.plan import Plan, WriteHistory, plan_write
from wherefrom.geotag.rows import estimates_in, has_estimates, is_inside, read_zones
from wherefrom.geotag.undo import list_writes, undo
from wherefrom.geotag.write import MAX_RADIUS_KM, carry_out
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.items.columns import as_text, names_to_free
from wherefrom.maps.page import listed_estimates, listed_items
from wherefrom.model import Model
from wherefrom.pipeline.inputs import Input, Reader
from wherefrom.pipeline.locate import GIVEN, with_tracks
from wherefrom.pipeline.reviews import (
    FILES,
    REVIEW,
    Decision,
    DecisionKeys,
    FileDecisions,
    Subject,
    as_decided,
    marked,
    save_decisions,
    with_decisions,
)
from wherefrom.request import Request

_ALTERNATIVES = 5
_MOST_NAMES = 50
_PROTOCOL = "wherefrom: an estimate's uncertainty is the radius that holds 9 times in 10"


class ReviewSession:
    """The rows under review, with estimates that follow the decisions."""

    def __init__(self, sources: Sequence[str], reader: Reader, model: Model, request: Request) -> None:
        if "-" in sources:
            raise InputError("Decisions are kept by file, so review cannot read standard input. Give a file.")
        self.sources, self.model = [Path(source).resolve() for source in sources], model
        self.keys: list[Subject] = []
        self.decisions: dict[int, Decision] = {}
        self.rows = self._read(reader, sources)
        listed = _ALTERNATIVES if "alternatives" in model.capabilities.options else 0
        self.request = with_tracks(
            replace(request, alternatives=listed, reasons=True), [self.rows.tracks], self.rows.times()
        )
        self._without_decisions = self._place({})
        self._from_table = _from_table(self.rows.frame, self._without_decisions)
        # Each row's estimate as it stands, or as it stood when the row was decided.
        self.estimates = self._without_decisions if self._from_table is None else self._from_table
        self._placed_for: Mapping[int, Decision] = {}
        self._decide_lock, self._update_lock = threading.Lock(), threading.Lock()
        self.update()

    @property
    def title(self) -> str:
        return ", ".join(source.name for source in self.sources)

    def listing(self) -> dict[str, Any]:
        return {
            "items": listed_items(self.rows.items),
            "estimates": listed_estimates(self.estimates),
            "files": [int(key.scope == FILES) for key in self.keys],
            "decisions": {row: each._asdict() for row, each in self.decisions.items()},
        }

    def file(self, row: int) -> str | None:
        is_file = row in range(len(self.keys)) and self.keys[row].scope == FILES
        return self.keys[row].key if is_file else None

    def decide(self, changes: Mapping[int, Decision | None]) -> None:
        sources, taken = self._without_decisions["estimated_by"], self.rows.items["taken"]
        for row in changes:
            if row not in range(len(self.keys)) or sources[row] == GIVEN:
                raise InputError(f"Row {row} is not under review, or has a position of its own.")
        with self._decide_lock:
            save_decisions([(marked(self.keys[row], taken[row]), each) for row, each in changes.items()])
            self.decisions = {row: each for row, each in {**self.decisions, **changes}.items() if each}

    def update(self) -> None:
        """Places the undecided rows again, with the decisions as evidence."""
        with self._update_lock:
            if (decisions := self.decisions) == self._placed_for:
                return
            placed = self._place(decisions) if decisions else self._without_decisions
            if self._from_table is not None:
                # The table may come from a better model, so it gives way only to what decisions have added.
                radius, before = placed["radius_km"], self._without_decisions["radius_km"]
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
        parts, naming, finding = [], DecisionKeys(), DecisionKeys()
        for part in reader.parts(sources):
            assert part.table is not None
            start = len(self.keys)
            if start + part.items.height > MAX_MAP_ROWS:
                raise InputError(f"A review holds {MAX_MAP_ROWS:,} rows at most. Review a part at a time.")
            self.keys += naming.of(part.items, part.table)
            self.decisions |= {
                start + row: each for row, each in finding.decided(part.items, part.table).items()
            }
            parts.append(part)
        rows = Input.joined(parts)
        self.decisions = {
            row: each for row, each in self.decisions.items() if rows.items["latitude"][row] is None
        }
        return rows

    def _place(self, decisions: Mapping[int, Decision]) -> pl.DataFrame:
        return self.model.place(with_decisions(self.rows.items, decisions), **vars(self.request))


def _from_table(frame: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame | None:
    """The estimates that a table from `locate` already has, since those are what `write` would write."""
    if not has_estimates(frame):
        return None
    read = estimates_in(frame).select(
        "latitude", "longitude", "radius_km", "place", "source", "evidence", "place_radius_km", "confidence"
    )
    theirs = placed.with_columns(
        *map(pl.Series.alias, read, ESTIMATE_COLUMNS),
        # A table has its reasons only as text, so ours stand for them only where they say the same.
        reasons=pl.when(placed["evidence"] == read["evidence"]).then("reasons"),
    )
    # Given rows are as they are now, and what an earlier review decided may have been taken back.
    is_stale = (placed["estimated_by"] == GIVEN) | read["source"].is_in([GIVEN, REVIEW])
    is_stale |= read["evidence"].str.ends_with(" in review")
    return _either(is_stale.fill_null(False), placed, theirs)


def _either(is_first: pl.Series, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([first[name].zip_with(is_first, second[name]) for name in first.columns])


def export_rows(session: ReviewSession, ending: str, *, darwin_core: bool) -> bytes:
    """Every row with its answer, as a file with that ending."""
    rows, answers, table = session.rows.frame, session.answers(), session.rows.table
    assert table is not None
    names = names_to_free(rows.columns, ESTIMATE_COLUMNS)
    rows, table = rows.rename(names), table.rename(names)
    frame = _with_darwin_core(rows, answers) if darwin_core else rows.with_columns(answers)
    if darwin_core and ending == "geojson":
        frame = frame.with_columns(answers[ESTIMATE_COLUMNS[:2]])
    with tempfile.TemporaryDirectory() as folder:
        write_table(
            frame, file := Path(folder, f"export.{ending}"), template=replace(table, is_for_sharing=True)
        )
        return file.read_bytes()


def _with_darwin_core(rows: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Where the table has such a column already, only the rows that we placed are filled in."""
    source = pl.col("estimated_by")
    is_ours = (source != GIVEN).fill_null(False)
    status = pl.when(source == REVIEW).then(pl.lit("verified by data custodian"))
    terms = answers.select(
        decimalLatitude="estimated_latitude",
        decimalLongitude="estimated_longitude",
        geodeticDatum=pl.when(source.is_not_null()).then(pl.lit("EPSG:4326")),
        coordinateUncertaintyInMeters=pl.when(is_ours).then(
            (pl.col("radius_km") * 1000).round().cast(pl.Int64)
        ),
        georeferenceProtocol=pl.when(is_ours).then(pl.lit(_PROTOCOL)),
        georeferenceVerificationStatus=pl.when(is_ours).then(
            status.otherwise(pl.lit("requires verification"))
        ),
        georeferenceRemarks=pl.when(is_ours).then(
            pl.concat_str("estimated_place", "evidence", separator=": ", ignore_nulls=True)
        ),
    )
    filled = answers.select(is_ours).to_series()

    def merged(ours: pl.Series) -> pl.Series:
        if ours.name not in rows.columns:
            return ours
        theirs = rows[ours.name]
        if ours.dtype.is_numeric() and theirs.dtype.is_numeric():
            return ours.cast(pl.Float64).zip_with(filled, theirs.cast(pl.Float64))
        return ours.cast(pl.String).zip_with(filled, as_text(theirs))

    return rows.drop(ESTIMATE_COLUMNS, strict=False).with_columns(map(merged, terms))


class FileWriter:
    """Writes a review's answers to its files, after a preview, and undoes that."""

    def __init__(self, session: ReviewSession, private: Sequence[str]) -> None:
        read_zones(private)  # so that a bad one is refused at the start
        self._session, self._private, self._lock = session, private, threading.Lock()
        self._source = printable_path("review of " + ", ".join(map(str, session.sources)))
        self._paths = [session.file(row) for row in range(len(session.keys))]
        frame = session.rows.frame
        has_own = frame.schema.get("fingerprint") == pl.String
        self._fingerprints = frame["fingerprint"].to_list() if has_own else self._current_fingerprints()
        self._plan: Plan | None = None
        self._previews = 0

    def preview(self, *, unreviewed: bool, embed: bool) -> dict[str, Any]:
        with self._lock:
            rows = self._session.answers().with_columns(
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
            self._plan.source, self._planned_for = self._source, self._session.decisions
            self._previews += 1
            return {"preview": self._previews, "undoable": self._last_write(), **_summary(self._plan.outcome)}

    def write(self, preview: int) -> dict[str, Any] | None:
        """What was previewed, and nothing else. None if that is out of date."""
        with self._lock:
            plan, self._plan = self._plan, None
            if plan is None or preview != self._previews or self._planned_for is not self._session.decisions:
                return None
            return self._change_files(lambda: carry_out(plan))

    def undo(self) -> dict[str, Any]:
        """The last write from a review of the same input, never another's."""
        with self._lock:
            last = self._last_write()
            return self._change_files(lambda: undo(last["id"]) if last else Outcome())

    def _reviewed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The decided rows, and those that must lose what was written: reset, private or with a position."""
        decisions, history = FileDecisions(), WriteHistory()
        at = (rows[name].to_numpy() for name in ("estimated_latitude", "estimated_longitude"))
        is_excluded = (rows["estimated_by"] == GIVEN) | pl.Series(is_inside(read_zones(self._private), *at))
        paths = {row: path for row, path in enumerate(self._paths) if path}
        reset = [row for row, path in paths.items() if decisions.is_reset(path) and not is_excluded[row]]
        excluded = [row for row in is_excluded.arg_true() if row in paths]
        written = [row for row in (*reset, *excluded) if history.has_written(Path(paths[row]))]
        sources = rows["estimated_by"].clone().scatter(reset, REVIEW)
        return rows.with_columns(sources)[sorted({*self._session.decisions, *written})]

    def _last_write(self) -> dict[str, Any] | None:
        ours = [each for each in list_writes() if each.source == self._source and "undone" not in each.state]
        return {"id": ours[-1].id, "files": ours[-1].files} if ours else None

    def _change_files(self, change: Callable[[], Outcome]) -> dict[str, Any]:
        """Our own changes are no reason to skip a file the next time. Anyone else's still are."""
        before = self._current_fingerprints()
        try:
            return _summary(change())
        finally:
            states = zip(self._fingerprints, before, self._current_fingerprints(), strict=True)
            self._fingerprints = [now if known == then else known for known, then, now in states]

    def _current_fingerprints(self) -> list[str | None]:
        found: list[str | None] = [None] * len(self._paths)
        for row, path in enumerate(self._paths):
            with suppress(OSError):
                found[row] = fingerprint(Path(path)) if path else None
        return found


def _summary(outcome: Outcome) -> dict[str, Any]:
    kinds = {"added to": outcome.added, "changed in": outcome.updated, "removed from": list(outcome.removed)}
    return {
        "changed": len(outcome.changed),
        "names": [printable_path(path.name) for path in outcome.changed[:_MOST_NAMES]],
        "kinds": [
            [kind, len(paths), [printable_path(path.name) for path in paths[:_MOST_NAMES]]]
            for kind, paths in kinds.items()
            if paths
        ],
        "left_out": Counter(outcome.left_out.values()).most_common(),
        "not_embedded": Counter(outcome.not_embedded.values()).most_common(),
        "skipped": len(outcome.skipped),
        "why_skipped": [printable_path(f"{path.name}: {why}") for path, why in outcome.skipped.items()][
            :_MOST_NAMES
        ],
    }
