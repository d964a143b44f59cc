"""Placing inputs of any size: at once if they fit in memory, or else through the scratch folder."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from wherefrom.columns import names_to_free
from wherefrom.formats import Table, check_target, write_batches
from wherefrom.formats.gpx import joined_tracks
from wherefrom.formats.sheet_editing import refuse_to_replace
from wherefrom.formats.writing import replaces_workbook
from wherefrom.items import ITEM_SCHEMA
from wherefrom.models.footprint import footprint, room
from wherefrom.models.inputs import Input
from wherefrom.models.methods import Method
from wherefrom.models.placing import place_items
from wherefrom.models.requests import Request
from wherefrom.models.reviewed import DECISION, circles_of
from wherefrom.models.stacking import gathered
from wherefrom.problems import logger
from wherefrom.progress import progress
from wherefrom.resources import Resources

FIRST_ITEMS = 50
_SPILLED_AT_ONCE = 120_000_000  # a footprint


@dataclass(frozen=True)
class Located:
    """Rows with their estimates, to be used once."""

    frames: Iterable[pl.DataFrame]
    like: Table | None
    rows: int
    answered: int
    first_items: pl.DataFrame

    def first_rows(self) -> pl.DataFrame:
        """Those of `first_items`."""
        return next(frame for frame in self.frames if frame.height or not self.rows).head(FIRST_ITEMS)

    def write(self, output: Path | None, *, overwrite: bool) -> None:
        write_batches(self.frames, output, overwrite=overwrite, like=self.like, map_writer=_write_map)


def _write_map(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    from wherefrom.maps.standalone import write

    write(frames, stream, like)


def locate_parts(
    method: Method,
    parts: Iterable[Input],
    request: Request,
    resources: Resources,
    *,
    output: Path | None = None,
) -> Located:
    """`output` is only checked, so that one too small for the rows is refused before they are placed."""
    request.keywords_for(method)
    parts = with_free_names(_sparing_workbooks(parts, output), request)
    held, free = deque[Input](), room(resources)
    for part in parts:
        held.append(part)
        free -= footprint(part.frame, part.items)
        if free < 0 or resources.is_remote:
            return _through_scratch(method, chain(_drained(held), parts), request, resources, output)
    whole = Input.joined(list(_drained(held)))
    check_target(output, overwrite=True, rows=whole.items.height)
    estimates = place_items(method, whole.items, with_tracks(request, [whole.tracks]))
    answered = estimates["estimated_latitude"].count()
    frame = whole.frame.with_columns(estimates)
    return Located([frame], whole.table, frame.height, answered, whole.items.head(FIRST_ITEMS))


def with_free_names(parts: Iterable[Input], request: Request) -> Iterator[Input]:
    """The parts, with the user's own columns out of the way of those that will be added."""
    told: set[str] = set()
    for part in parts:
        names = names_to_free(part.frame.columns, request.columns)
        for name in sorted(names.keys() - told):
            logger.warning(
                "Your column %r is kept as %r, since the estimates use its name.", name, names[name]
            )
        told.update(names)
        if names:
            part = replace(
                part, frame=part.frame.rename(names), table=part.table and part.table.rename(names)
            )
        yield part


def _sparing_workbooks(parts: Iterable[Input], output: Path | None) -> Iterator[Input]:
    """The output is made in the manner of the first input, so it must not replace a later workbook."""
    first = None
    for part in parts:
        table = part.table
        first = first or (table.name if table else "a frame")
        if output and table and table.sheet and table.name != first and replaces_workbook(table, output):
            refuse_to_replace(table.sheet, table.name)
        yield part


def with_tracks(request: Request, tracks: Iterable[pl.DataFrame | None]) -> Request:
    return replace(request, tracks=joined_tracks([request.tracks, *tracks]))


def _through_scratch(
    method: Method,
    parts: Iterable[Input],
    request: Request,
    resources: Resources,
    output: Path | None,
) -> Located:
    from wherefrom.models.group_placing import PlacedGroups
    from wherefrom.models.spill import Spill

    assert resources.scratch is not None
    first_items = ITEM_SCHEMA.to_frame()
    no_estimates = place_items(method, first_items, request)  # which also refuses a bad request early
    spill = Spill(resources.scratch, groups_given=not hasattr(method, "beside"))
    tracks: list[pl.DataFrame | None] = []
    decided: list[pl.DataFrame] = []
    for batch in gathered(parts, lambda part: footprint(part.frame, part.items), _SPILLED_AT_ONCE):
        if first_items.is_empty():
            first_items = pl.concat((part.items for part in batch), how="diagonal").head(FIRST_ITEMS)
        spill.add(batch)
        tracks += [part.tracks for part in batch]
        decided += [
            part.items.select(DECISION).drop_nulls() for part in batch if DECISION in part.items.columns
        ]
        check_target(output, overwrite=True, rows=spill.rows)
    like = spill.like()
    like = like if like.name else replace(like, lists_extracted=False)  # a frame has no file to speak for it
    request = replace(with_tracks(request, tracks), reviewed=circles_of(decided))
    groups = PlacedGroups(spill, method, request, resources)

    def frames() -> Iterator[pl.DataFrame]:
        with progress("Writing", spill.rows) as advance:
            for frame, estimates in zip(spill.frames(), groups.estimates(), strict=True):
                yield frame.with_columns(no_estimates if estimates is None else estimates)
                advance(frame.height)

    return Located(frames(), like, spill.rows, groups.answered, first_items)


def _drained(held: deque[Input]) -> Iterator[Input]:
    """So that each part's memory is freed once it has been used."""
    while held:
        yield held.popleft()
