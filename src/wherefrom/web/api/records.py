"""JSON objects as items, and with their estimates as JSON again."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TypeAlias

import polars as pl

from wherefrom.cells import without_overlong
from wherefrom.columns import AXES, clock_column, is_known, is_plain_axis, match_columns
from wherefrom.coordinates import AxisOrder
from wherefrom.hemispheres import hemisphere_column
from wherefrom.items import ITEM_SCHEMA, Habits, Items, to_items
from wherefrom.tag_lists import TAGS, read_tags, read_tags_apart

Record: TypeAlias = dict[str, Any]
_TagReader: TypeAlias = Callable[[pl.Series], pl.Series]

_YEAR_FIRST = re.compile(r"[1-9][0-9]{3}")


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
    answers = (_encode(record | estimate) for record, estimate in zip(records, estimates, strict=True))
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is JSON's too.
    return f"[{','.join(answers)}]".encode(errors="backslashreplace")


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def _input_cells(record: Record) -> Record:
    return {name: record[key] for name, key in _input_keys(list(record)).items()}


def _input_keys(keys: Sequence[str]) -> Mapping[str, str]:
    """Our name -> the request's key."""
    return _matched(tuple(key for key in keys if is_known(key) or _is_companion(key)))


def _is_companion(key: str) -> bool:
    """Whether it may complete another key, as a hemisphere or a time of day does."""
    return len(key) < 80 and _names_a_companion(key)


@lru_cache(maxsize=4096)
def _names_a_companion(key: str) -> bool:
    axis = key[:-3] if key[-3:].lower() == "ref" and is_known(key[:-3]) else None
    return bool(clock_column([key]) or any(hemisphere_column([axis or a, key], axis or a, a) for a in AXES))


@lru_cache(maxsize=256)
def _matched(keys: tuple[str, ...]) -> Mapping[str, str]:
    """Keys whose wording matters, such as `Latitude (°S)` or `time` beside `date`, keep it."""
    found = match_columns(keys, {})
    worded = [key for key in keys if _is_companion(key)]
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
    return to_items(table, habits=Habits(axes=AxisOrder(proofs=count)))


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
