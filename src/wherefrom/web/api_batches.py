"""From JSON items to their estimates, with small requests answered together."""

import asyncio
import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.errors import InputError, ProblemLog
from wherefrom.fusion.method import Fusion
from wherefrom.fusion.store.history import NOBODY, owners_of
from wherefrom.items import ITEM_SCHEMA, ColumnConventions, Items, to_items
from wherefrom.items.columns import (
    AXES,
    clock_column,
    is_known,
    is_plain_axis,
    match_columns,
    names_to_free,
    without_overlong,
)
from wherefrom.items.coordinates import AxisOrder, hemisphere_column
from wherefrom.items.tags import TAGS, read_tags, read_tags_apart
from wherefrom.pipeline.locate import place_items, prepared
from wherefrom.pipeline.methods import Method
from wherefrom.request import Request

Record: TypeAlias = dict[str, Any]
_TagReader: TypeAlias = Callable[[pl.Series], pl.Series]

_YEAR_FIRST = re.compile(r"[1-9][0-9]{3}")

_GIVEN_ROUND = -1
# Between them, these reach every kernel that a request can.
_SAMPLES: list[Record] = [
    {"owner": "a", "tags": "lisboa, newyorkcity", "title": "Tram 28", "taken": "2019-05-31T14:30:00Z"},
    {"owner": "a", "tags": ["alfama"], "camera": "b", "taken": "2019-05-31 14:40:00"},
    {"owner": "a", "tags": "alfama", "taken": "2019-05-31 14:50:00", "latitude": 38.71, "longitude": -9.13},
]

SMALL_BODY_BYTES = 32_000
_MOST_AT_ONCE = 256


def read_together(records: Sequence[Record]) -> Items:
    """As the rows of one table."""
    keys = _input_keys(keys_of(records))
    columns = {name: [record.get(key) for record in records] for name, key in keys.items()}
    return _items(columns, len(records), partial(read_tags, separator=None))


def read_apart(records: Sequence[Record]) -> Items:
    """Each as the only row of a table. They must pass `can_be_read_apart`."""
    rows = [_input_cells(record) for record in records]
    columns = {name: [row.get(name) for row in rows] for name in keys_of(rows)}
    return _items(columns, len(records), read_tags_apart)


def can_be_read_apart(record: Record) -> bool:
    """A date such as 31/05/2019 would settle the order of day and month for the records beside it."""
    cells = _input_cells(record)
    dates = (_text(cells.get(name)) for name in ("taken", "uploaded"))
    return cells.keys() <= ITEM_SCHEMA.keys() and all(not date or _YEAR_FIRST.match(date) for date in dates)


def keys_of(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def estimate_records(estimates: pl.DataFrame) -> list[Record]:
    records = estimates.to_dicts()
    for record in records if "alternatives" in estimates else ():
        record["alternatives"] = json.loads(record["alternatives"])
    return records


def answer_json(records: Sequence[Record], estimates: Sequence[Record]) -> bytes:
    """The records never pass through a table, so their values come back as they were sent."""
    pairs = zip(map(_with_own_confidence_kept, records), estimates, strict=True)
    answers = (_encode(record | estimate) for record, estimate in pairs)
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is JSON's too.
    return f"[{','.join(answers)}]".encode(errors="backslashreplace")


def _with_own_confidence_kept(record: Record) -> Record:
    if "confidence" not in record:
        return record
    names = names_to_free(list(record), ["confidence"])
    return {names.get(key, key): value for key, value in record.items()}


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def _input_cells(record: Record) -> Record:
    return {name: record[key] for name, key in _input_keys(list(record)).items()}


def _input_keys(keys: Sequence[str]) -> Mapping[str, str]:
    """Our name -> the request's key."""
    return _matched(tuple(key for key in keys if is_known(key) or _completes_another(key)))


def _completes_another(key: str) -> bool:
    """Whether it may complete another key, as a hemisphere or a time of day does."""
    return len(key) < 80 and _names_clock_or_hemisphere(key)


@lru_cache(maxsize=4096)
def _names_clock_or_hemisphere(key: str) -> bool:
    axis = key[:-3] if key[-3:].lower() == "ref" and is_known(key[:-3]) else None
    return bool(clock_column([key]) or any(hemisphere_column([axis or a, key], axis or a, a) for a in AXES))


@lru_cache(maxsize=256)
def _matched(keys: tuple[str, ...]) -> Mapping[str, str]:
    """Keys whose wording matters, such as `Latitude (°S)` or `time` beside `date`, keep it."""
    found = match_columns(keys, {})
    worded = [key for key in keys if _completes_another(key)]
    if worded or any(not is_plain_axis(found[axis]) for axis in AXES if axis in found):
        worded += [found.pop(name) for name in (*AXES, "taken") if name in found]
        worded += [key for key in keys if "taken" in match_columns([key], {})]
    return found | {key: key for key in worded}


def _items(columns: Mapping[str, list[Any]], count: int, split: _TagReader) -> Items:
    table = pl.DataFrame(
        {
            name: _tag_column(cells, split) if ITEM_SCHEMA.get(name) == TAGS else _text_column(cells)
            # With a title, items that say nothing get an empty answer, not an error.
            for name, cells in {"title": [None] * count, **columns}.items()
        }
    )
    # A table whose positions look swapped is refused. Here each is one bad cell.
    return to_items(table, conventions=ColumnConventions(axes=AxisOrder(proofs=count)))


def _tag_column(cells: list[Any], split: _TagReader) -> pl.Series:
    lists = [[_plain_text(tag) for tag in cell] if isinstance(cell, list) else None for cell in cells]
    texts, _ = without_overlong(_text_column([_plain_text(cell) for cell in cells]))
    if texts.null_count() == len(texts):
        return pl.Series(lists, dtype=TAGS)
    return split(texts).zip_with(texts.is_not_null(), pl.Series(lists, dtype=TAGS))


def _text_column(cells: list[Any]) -> pl.Series:
    """Text holds any mix of types, and a cell's type then has no bearing on its neighbours."""
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _text(cell: Any) -> str | None:
    if isinstance(cell, list):
        return ", ".join(text for text in map(_plain_text, cell) if text is not None)
    return _plain_text(cell)


def _plain_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    return repr(cell).lower().removesuffix(".0") if isinstance(cell, int | float) else None


@dataclass(frozen=True)
class Answerer:
    """Places the records of one request, or of many at once."""

    method: Method
    log: ProblemLog  # one for the server's whole life, so that it falls silent

    def __post_init__(self) -> None:
        if self.method.capabilities.needs_pixels:
            raise InputError(
                f"This {self.method.name} model looks at pictures, and the API never opens a file. "
                "Give -m a model that reads only text."
            )

    def warm(self) -> None:
        """Load and compile now, so that no request waits for it."""
        self.answer(_SAMPLES, Request(details=True))
        if self.method.capabilities.places_rows_apart:
            self.answer_each(_SAMPLES, Request(alternatives=3, within="PT"))

    def answer(self, records: Sequence[Record], request: Request) -> list[Record]:
        request = replace(request, independent=True)  # a request is no collection
        return estimate_records(place_items(self.method, self._logged(read_together(records)), request))

    def can_share(self, records: Sequence[Record]) -> bool:
        """Whether `answer_each` can take this request. Some papers' methods clean a table as a whole."""
        return (
            self.method.capabilities.places_rows_apart and len(records) == 1 and can_be_read_apart(records[0])
        )

    def answer_each(self, records: Sequence[Record], request: Request) -> list[Record]:
        """What `answer` gives for each record alone, at little more than the cost of one."""
        items = self._without_unknown_owners(prepared(self._logged(read_apart(records))))
        rounds, request = _rounds(items), replace(request, independent=True)
        estimates: dict[Any, Record] = {}
        for number in np.unique(rounds):
            rows = np.flatnonzero(rounds == number)
            placed = place_items(
                self.method, items if len(rows) == len(items) else items[rows], request, is_prepared=True
            )
            estimates.update(zip(rows, estimate_records(placed), strict=True))
        return [estimates[row] for row in range(len(records))]

    def _without_unknown_owners(self, items: pl.DataFrame) -> pl.DataFrame:
        """To a row that stands alone, an owner that the model has never seen is as good as none."""
        owners = items["owner"]
        if owners.null_count() == len(owners) or not isinstance(self.method, Fusion):
            return items
        return items.with_columns(owners.set(pl.Series(~self.method.knows(owners)), None))

    def _logged(self, items: Items) -> pl.DataFrame:
        self.log.add(items.problems, lambda bad: f"In a request, {bad.message}")
        return items.frame


def _rounds(items: pl.DataFrame) -> Array:
    """Rows can share a round unless one would be evidence for another: by its owner, or by its position."""
    rounds = np.zeros(len(items), np.int64)
    if items["owner"].null_count() < len(items):
        owners = owners_of(items)
        rounds = np.tril(owners[:, None] == owners, -1).sum(axis=1) * (owners != NOBODY)
    return np.where(items["latitude"].is_null().to_numpy(), rounds, _GIVEN_ROUND)


@dataclass(frozen=True)
class _Job:
    records: Sequence[Record]
    request: Request
    answer: Future[bytes] = field(default_factory=Future)


class RequestBatcher:
    """A thread for large requests and one for small ones, so that neither the server nor a small one waits.

    Placing 30 items costs little more than placing one. So requests of one item that arrive while the
    thread is busy are answered together. None is held back to wait for others.
    """

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._large, self._small = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._waiting: deque[_Job] = deque()
        self._answering: asyncio.Task[None] | None = None

    async def answer(self, records: Sequence[Record], request: Request, *, body_bytes: int) -> bytes:
        if body_bytes > SMALL_BODY_BYTES or len(records) > _MOST_AT_ONCE:
            return await asyncio.wrap_future(self._large.submit(self._answer, records, request))
        job = _Job(records, request)
        self._waiting.append(job)
        if self._answering is None or self._answering.done():
            self._answering = asyncio.create_task(self._answer_waiting())
        return await asyncio.wrap_future(job.answer)

    def close(self) -> None:
        for executor in (self._large, self._small):
            executor.shutdown(wait=False, cancel_futures=True)

    def _answer(self, records: Sequence[Record], request: Request) -> bytes:
        return answer_json(records, self._answerer.answer(records, request))

    async def _answer_waiting(self) -> None:
        while self._waiting:
            jobs = [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_AT_ONCE))]
            await asyncio.wrap_future(self._small.submit(self._answer_all, jobs))

    def _answer_all(self, waiting: Sequence[_Job]) -> None:
        sharing: defaultdict[Request, list[_Job]] = defaultdict(list)
        alone: list[_Job] = []
        for job in waiting:
            if job.answer.set_running_or_notify_cancel():
                (sharing[job.request] if self._answerer.can_share(job.records) else alone).append(job)
        for request, jobs in sharing.items():
            try:
                estimates = self._answerer.answer_each([job.records[0] for job in jobs], request)
            except Exception:
                alone += jobs  # so that an error reaches only the request that caused it
                continue
            for job, estimate in zip(jobs, estimates, strict=True):
                job.answer.set_result(answer_json(job.records, [estimate]))
        for job in alone:
            try:
                job.answer.set_result(self._answer(job.records, job.request))
            except Exception as error:
                job.answer.set_exception(error)
