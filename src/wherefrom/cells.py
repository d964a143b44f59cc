"""What all kinds of cell share: being missing, being too long, and being reported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import polars as pl

from wherefrom.errors import InputError

MAX_CELL_LENGTH = 1_000_000
_LONGEST_MISSING = 8  # bytes, with room for padding

# Case matters: Nan is a province of Thailand, and None a town in Italy.
_MISSING = r"^\s*(?:NA|N/A|n/a|#N/A|<NA>|null|NULL|NaN|nan|NaT|\\N|-|--|–|—)?\s*$"


@dataclass(frozen=True)
class Problem:
    """Something in one row that could not be used. `row` counts from 0."""

    row: int
    message: str


def present(text: pl.Expr) -> pl.Expr:
    """The text, or null where it is blank or a word for "missing"."""
    return pl.when(~text.str.contains(_MISSING)).then(text)


def trimmed(cells: pl.Series) -> pl.Series:
    """The cells as text without outer spaces, null where missing."""
    return unmarked(as_text(cells)).to_frame("cell").select(present(pl.first().str.strip_chars())).to_series()


def unmarked(text: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a cell of a CSV file from being a formula."""
    return text.str.replace(r"^'([-=+@])", "$1") if text.str.starts_with("'").any() else text


def cleaned(text: pl.Expr, *, trim: bool) -> pl.Expr:
    return present(text.str.strip_chars(" ") if trim else text)


def cleaned_quickly(text: pl.Series, *, trim: bool) -> pl.Series:
    """`cleaned`, for a long column: only the few cells that can be missing or padded are looked at."""
    suspect = (text.str.len_bytes() <= _LONGEST_MISSING) | (text < "!")
    rows = (suspect | text.str.ends_with(" ") if trim else suspect).arg_true()
    before = text.gather(rows)
    after = before.to_frame("cell").select(cleaned(pl.first(), trim=trim)).to_series()
    return text if after.equals(before) else text.clone().scatter(rows, after)


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text: 2019.0 is `2019`, and a list is joined."""
    dtype = cells.dtype
    if dtype == pl.String:
        return cells
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        if isinstance(dtype, pl.List | pl.Array):
            return cells.cast(pl.List(pl.String)).list.join(", ")
        if not dtype.is_nested():
            return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        pass
    raise InputError(
        f"Column {cells.name!r} holds {dtype}, which is not text, numbers or dates. "
        "Rename it, or choose another with --column NAME=YOURS."
    )


def fill_unread(
    values: pl.Series, cells: pl.Series, read_slowly: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """`values`, with `read_slowly` applied to just those cells that the quick reading left null."""
    if values.null_count() == cells.null_count():
        return values
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(rows, read_slowly(trimmed(cells.gather(rows))))


def without_overlong(cells: pl.Series) -> tuple[pl.Series, list[Problem]]:
    """The cells, null where one is over the limit."""
    is_list = cells.dtype == pl.List(pl.String)
    if not (is_list or cells.dtype == pl.String) or cells.estimated_size() <= MAX_CELL_LENGTH:
        return cells, []
    # Bytes are free to count and never fewer than characters.
    if is_list and _size_bound(cells) <= MAX_CELL_LENGTH:
        return cells, []
    sizes = cells.list.eval(pl.element().str.len_bytes()).list.sum() if is_list else cells.str.len_bytes()
    suspects = (sizes > MAX_CELL_LENGTH).arg_true()
    rows = suspects.filter(as_text(cells.gather(suspects)).str.len_chars() > MAX_CELL_LENGTH)
    if rows.is_empty():
        return cells, []
    kept = pl.when(~pl.int_range(pl.len()).is_in(rows.to_list())).then(pl.first())
    message = f"{cells.name} is longer than {MAX_CELL_LENGTH:,} characters and is ignored"
    return cells.to_frame().select(kept).to_series(), [Problem(row, message) for row in rows]


def _size_bound(lists: pl.Series) -> int:
    """The most texts in a list times the longest text: far quicker than adding up each list."""
    texts = (chunk.explode(empty_as_null=False, keep_nulls=False) for chunk in lists.get_chunks())
    longest = max(cast(int, chunk.str.len_bytes().max() or 0) for chunk in texts)
    return longest * cast(int, lists.list.len().max() or 0)


def quoted(cell: object) -> str:
    """A cell as a message shows it."""
    text = "" if cell is None else str(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")
