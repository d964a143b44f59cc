"""An answer for every row of an input of any size: its own position, or else the method's."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

import numpy as np
import polars as pl

from wherefrom.core.resources import Resources, memory_estimate, memory_for_rows
from wherefrom.errors import logger
from wherefrom.formats import Table, check_target, write_batches
from wherefrom.formats.files import replaces_workbook
from wherefrom.formats.media.metadata import SCREENSHOT
from wherefrom.formats.tracks import joined_tracks
from wherefrom.formats.xlsx import refuse_to_replace
from wherefrom.items import CIRCLE, FILE_NAME, ITEM_SCHEMA, REASONS
from wherefrom.items.capture_times import device_names
from wherefrom.items.columns import names_to_free
from wherefrom.items.tags import apply_position_tags
from wherefrom.pipeline.home import with_home_placed
from wherefrom.pipeline.inputs import Input, photo_times, warn_of_unmatched, with_weeks_mended
from wherefrom.pipeline.methods import Method
from wherefrom.pipeline.reviews import as_decided, as_evidence
from wherefrom.pipeline.sources import in_runs
from wherefrom.progress import progress
from wherefrom.request import Request

if TYPE_CHECKING:
    from wherefrom.fusion.method import Fusion

_SCREENSHOT_REASON = "a screenshot, which has no place of its own"
_SCREENSHOT_NAMES = (
    "screen[ _-]?(?:shot|recording|cap)|bildschirm(?:foto|aufnahme)|capture d.[ée]cran"
    "|captura de (?:pantalla|tela|ecr)|schermata|schermafbeelding|sk[äæ]rm(?:bild|billede|avbild)"
    "|zrzut ekranu|снимок экрана|スクリーンショット|스크린샷|截屏|屏幕截图"
)
# A missing camera alone is no sign: scans and tables have none.
_IS_SCREENSHOT = (
    pl.col("camera").is_null()
    & pl.col("latitude").is_null()
    & pl.any_horizontal(
        pl.col("path", "folder").str.contains(rf"(?i)(?:^|[/\\])(?:{_SCREENSHOT_NAMES})[^/\\]*$"),
        pl.col("title").str.contains(rf"(?i)^(?:{_SCREENSHOT_NAMES})[\W_]*\d"),
        pl.col("path").is_not_null() & pl.col("tags").list.contains(SCREENSHOT),
    ).fill_null(False)
)

_NO_REASONS = pl.lit(None, REASONS).alias("reasons")

GIVEN = "given"
IS_GIVEN = pl.col("latitude").is_not_null()

PREVIEWED_ROWS = 50
_SPILLED_AT_ONCE = 120_000_000  # bytes


def place_items(
    method: Method,
    items: pl.DataFrame,
    request: Request,
    *,
    is_prepared: bool = False,
) -> pl.DataFrame:
    """The columns that were asked for, one row an item.

    `is_prepared` is for a share of an input that has been through `prepared`.
    """
    if not is_prepared:
        if request.names_devices and items.height:
            request.check_devices(device_names(items))
        items = prepared(items)
    request.check(method.name, method.capabilities)
    if request.home is not None:
        request = with_home_placed(request)
    is_given, plain = items["latitude"].is_not_null(), items[ITEM_SCHEMA.names()]
    queries, is_screenshot = _blank_screenshots(plain.filter(~is_given))
    if not is_prepared and queries.height > 1 and surveys(method, request):
        request = surveyed(method, [sample_of(queries)], request)
    estimates = method.place(
        queries, items.select(*plain.columns, pl.col(f"^{CIRCLE}$")).filter(is_given), request
    )
    if request.reasons and "reasons" not in method.capabilities.options:
        estimates = estimates.with_columns(_NO_REASONS)
    estimates = estimates.select(request.columns)
    if is_screenshot.any():
        estimates = _refuse_screenshots(estimates, is_screenshot, request)
    if is_given.any():
        given = _given(items.select("latitude", "longitude", "in_columns").filter(is_given))
        rows = pl.concat([(~is_given).arg_true(), is_given.arg_true()])
        estimates = pl.concat([estimates, given.select(request.columns)], how="vertical_relaxed")[
            rows.arg_sort()
        ]
    return as_decided(estimates, items)


def surveys(method: Method, request: Request) -> bool:
    """Whether the rows are yet to be surveyed as a collection."""
    return "collection" in method.capabilities.options and not (request.independent or request.collection)


def sample_of(items: pl.DataFrame) -> pl.DataFrame:
    from wherefrom.fusion.text import collection

    return collection.sample_of(items)


def surveyed(method: Method, samples: Iterable[pl.DataFrame], request: Request) -> Request:
    return cast("Fusion", method).surveyed(sample_of(pl.concat(samples)), request)


def prepared(items: pl.DataFrame) -> pl.DataFrame:
    """With the positions from tags and reviews, and `in_columns` to tell those from a row's own."""
    in_columns = items["latitude"].is_not_null().alias("in_columns")
    return as_evidence(apply_position_tags(items).with_columns(in_columns))


def _blank_screenshots(items: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The items with nothing left of screenshots to go on, and which those are."""
    found = items.select(_IS_SCREENSHOT).to_series()
    if not found.any():
        return items, found
    lists = pl.col(pl.List(pl.String))
    kept = pl.when(~found)
    return items.with_columns(
        kept.then(pl.col(pl.String, pl.Datetime)), kept.then(lists).otherwise(lists.list.head(0))
    ), found


def _refuse_screenshots(estimates: pl.DataFrame, found: pl.Series, request: Request) -> pl.DataFrame:
    """With the reason for each screenshot, and no answer: a track would lead even a blank row."""
    emptied = [name for name in estimates.columns if name == "reasons" or not request.always]
    return estimates.with_columns(
        pl.when(found).then(pl.lit("[]" if name == "alternatives" else None)).otherwise(name).alias(name)
        for name in emptied
    ).with_columns(evidence=pl.when(found).then(pl.lit(_SCREENSHOT_REASON)).otherwise("evidence"))


def _given(positions: pl.DataFrame) -> pl.DataFrame:
    from wherefrom import gazetteer

    latitude, longitude = positions["latitude"], positions["longitude"]
    names = gazetteer.load().describe(latitude.to_numpy(), longitude.to_numpy(), np.zeros(len(latitude)))
    return names.with_columns(
        _NO_REASONS,
        estimated_latitude=latitude,
        estimated_longitude=longitude,
        radius_km=0.0,
        place_radius_km=0.0,
        confidence=1.0,
        alternatives=pl.lit("[]"),
        estimated_by=pl.lit(GIVEN),
        evidence=pl.when(positions["in_columns"])
        .then(pl.lit("the row's own position"))
        .otherwise(pl.lit("geo:lat and geo:lon tags")),
    )


@dataclass(frozen=True)
class LocateResult:
    """Rows with their estimates, to be written or previewed once.

    Attributes:
        frames: The rows with the added columns, a batch at a time.
        rows: How many there are.
        answered: How many of them have a position.
    """

    frames: Iterable[pl.DataFrame]
    rows: int
    answered: int
    _template: Table | None
    _first_items: pl.DataFrame
    _added: tuple[str, ...]

    @classmethod
    def of(cls, rows: Input, estimates: pl.DataFrame) -> "LocateResult":
        frames, answered = [rows.frame.with_columns(estimates)], estimates["estimated_latitude"].count()
        first_items = rows.items.head(PREVIEWED_ROWS)
        return cls(frames, estimates.height, answered, rows.table, first_items, tuple(estimates.columns))

    def preview(self) -> pl.DataFrame:
        """The added columns of the first 50 rows, and as `label` what best tells each row from the others."""
        first = next(frame for frame in self.frames if frame.height or not self.rows).head(PREVIEWED_ROWS)
        tags = pl.col("tags").list.join(", ").replace("", None)
        label = pl.coalesce("title", tags, "description", FILE_NAME, "id")
        return first.select(self._added).with_columns(self._first_items.select(label=label))

    def write(self, output: str | os.PathLike[str] | None, *, overwrite: bool = False) -> None:
        """In the format that the ending names, or as CSV to standard output for None or `-`."""
        target = None if output is None else Path(output)
        write_batches(
            self.frames, target, overwrite=overwrite, template=self._template, map_writer=_write_map
        )


def _write_map(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    from wherefrom.maps.page import write

    write(frames, stream, template)


def joined_if_small(parts: Iterator[Input], resources: Resources) -> Input | Iterator[Input]:
    """The parts as one if they can be placed in memory, or else all of them, still to be drawn."""
    held, free = deque[Input](), memory_for_rows(resources)
    for part in parts:
        held.append(part)
        free -= memory_estimate(part.frame, part.items)
        if free < 0 or resources.is_remote:
            return chain(_drained(held), parts)
    return Input.joined(list(_drained(held)))


def with_free_names(parts: Iterable[Input], request: Request) -> Iterator[Input]:
    """The parts, with the user's own columns out of the way of those that will be added."""
    warned: set[str] = set()
    for part in parts:
        names = names_to_free(part.frame.columns, request.columns)
        for name in sorted(names.keys() - warned):
            logger.warning(
                "Your column %r is kept as %r, since the estimates use its name.", name, names[name]
            )
        warned.update(names)
        if names:
            part = replace(
                part, frame=part.frame.rename(names), table=part.table and part.table.rename(names)
            )
        yield part


def sparing_workbooks(parts: Iterable[Input], output: Path | None) -> Iterator[Input]:
    """The output is made in the manner of the first input, so it must not replace a later workbook."""
    first = None
    for part in parts:
        table = part.table
        first = first or (table.name if table else "a frame")
        if output and table and table.sheet and table.name != first and replaces_workbook(table, output):
            refuse_to_replace(table.sheet, table.name)
        yield part


def with_tracks(
    request: Request, tracks: Iterable[pl.DataFrame | None], photos: Iterable[pl.DataFrame] = ()
) -> Request:
    """With `photos`, from `photo_times`, the tracks that match none of them are named in a warning."""
    points = joined_tracks([request.tracks, *tracks])
    if points is not None and (parts := list(photos)):
        times = pl.concat(parts)
        points = with_weeks_mended(points, times)
        assert points is not None
        warn_of_unmatched(points, times, request.clock_offsets or {})
    return replace(request, tracks=points)


def place_through_scratch(
    method: Method,
    parts: Iterable[Input],
    request: Request,
    resources: Resources,
    output: Path | None,
) -> LocateResult:
    """`output` is only checked, so that one too small for the rows is refused before they are placed."""
    from wherefrom.pipeline.spill import PlacedGroups, Spill

    assert resources.scratch is not None
    first_items = ITEM_SCHEMA.to_frame()
    no_estimates = place_items(method, first_items, request)  # which also refuses a bad request early
    spill = Spill(resources.scratch)
    tracks: list[pl.DataFrame] = []
    times: list[pl.DataFrame] = []
    devices = pl.Series(dtype=pl.String)
    for batch in in_runs(parts, lambda part: memory_estimate(part.frame, part.items), _SPILLED_AT_ONCE):
        if first_items.is_empty():
            first_items = pl.concat((part.items for part in batch), how="diagonal").head(PREVIEWED_ROWS)
        if request.names_devices:
            devices = pl.concat([devices, *(device_names(part.items) for part in batch)]).unique()
        spill.add(batch)
        tracks += [part.tracks for part in batch if part.tracks is not None]
        times += [photo_times(part.items) for part in batch if tracks]
        check_target(output, overwrite=True, rows=spill.rows)
    template = spill.template()
    if not template.name:  # a frame has no file to speak for it
        template = replace(template, lists_extracted=False)
    request = with_tracks(request, tracks, times)
    request.check_devices(devices)
    if spill.rows and surveys(method, request):
        request = surveyed(
            method, (sample_of(_blank_screenshots(items)[0]) for items in spill.items()), request
        )
    groups = PlacedGroups(spill, method, request, resources)

    def frames() -> Iterator[pl.DataFrame]:
        with progress("Writing", spill.rows) as advance:
            for frame, estimates in zip(spill.frames(), groups.estimates(), strict=True):
                yield frame.with_columns(no_estimates if estimates is None else estimates)
                advance(frame.height)

    return LocateResult(frames(), spill.rows, groups.answered, template, first_items, request.columns)


def _drained(held: deque[Input]) -> Iterator[Input]:
    """So that each part's memory is freed once it has been used."""
    while held:
        yield held.popleft()
