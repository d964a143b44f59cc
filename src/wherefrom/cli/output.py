"""What commands show at a terminal, and how they stop."""

import logging
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import wherefrom
from wherefrom.progress import clear_progress

if TYPE_CHECKING:
    from rich.text import Text

# Control characters, line breaks, and marks that reorder the rest of a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")

SHOWN_CHARACTERS = 120


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _WarningPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"Warning: {record.getMessage()}")


@contextmanager
def showing_warnings() -> Iterator[None]:
    logger, handler = logging.getLogger("wherefrom"), _WarningPrinter(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def show_estimate(row: dict[str, Any]) -> None:
    """A field a line."""
    from rich.console import Console
    from rich.table import Column, Table

    fields = {
        "Place": _place(row),
        "Place radius": _distance(row["place_radius_km"]),
        "Confidence": _confidence(row),
        "Position": _position(row),
        "Radius": row["radius_km"] and f"{_distance(row['radius_km'])}, 9 times in 10",
        "Source": row["estimated_by"],
        "Evidence": row["evidence"],
        "Details": _details(row),
    }
    for number, alternative in enumerate(_alternatives(row), start=1):
        fields[f"Option {number}"] = alternative
    table = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 2))
    for label, value in fields.items():
        if value:
            table.add_row(label, _plain(value))
    Console().print(table)


def show_estimates(shown: Sequence[dict[str, Any]], rows: int) -> None:
    """The first of the `rows`, each with its label."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(
        Column("Item", overflow="fold"),
        Column("Place", overflow="fold"),
        Column("Within", justify="right", no_wrap=True),
        Column("Sure", justify="right", no_wrap=True),
        Column("Position", overflow="fold"),
        Column("Radius", justify="right", no_wrap=True),
        Column("Evidence", overflow="fold"),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in shown:
        label = (row["label"] or "")[:SHOWN_CHARACTERS]
        place = " ".join(filter(None, [_place(row), _details(row), "; ".join(_alternatives(row))]))
        lead = label, place, _distance(row["place_radius_km"]), _confidence(row)
        table.add_row(*map(_plain, [*lead, _position(row), _distance(row["radius_km"]), row["evidence"]]))
    Console().print(table)
    if rows > len(shown):
        tell(f"These are the first {len(shown)} of {rows:,} rows. Write them all with -o FILE.")


def _plain(text: str | None) -> "Text":
    from rich.text import Text

    return Text(printable(text or ""))  # Text is never read as markup


def _place(row: dict[str, Any]) -> str | None:
    return "no answer" if row["estimated_latitude"] is None else row["estimated_place"]


def _position(row: dict[str, Any]) -> str | None:
    if row["estimated_latitude"] is None:
        return None
    return f"{row['estimated_latitude']:.4f}, {row['estimated_longitude']:.4f}"


def _confidence(row: dict[str, Any]) -> str | None:
    return None if row["confidence"] is None else f"{row['confidence']:.0%}"


def _distance(km: float | None) -> str | None:
    if km is None:
        return None
    return f"{km:,.0f} km" if km >= 10 else f"{round(km, 2):g} km"


def _alternatives(row: dict[str, Any]) -> list[str]:
    return [
        f"{each.confidence:.0%} within {each.place_radius_km:g} km of {each.place or 'an unnamed spot'}"
        for each in wherefrom.Estimate.of(row).alternatives
    ]


def _details(row: dict[str, Any]) -> str:
    parts = {name: row.get(f"place_{name}") for name in ("id", "town", "region", "country")}
    return "; ".join(f"{name}: {value}" for name, value in parts.items() if value)


class _Terminated(KeyboardInterrupt):
    pass


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGTERM, _terminate) if is_main else None
    try:
        yield
    except BaseException as error:
        stop = _interruption_behind(error)
        if stop is None:
            raise
        clear_progress()
        is_terminated = isinstance(stop, _Terminated)
        tell("Terminated." if is_terminated else "Interrupted.")
        sys.exit(128 + (signal.SIGTERM if is_terminated else signal.SIGINT))
    finally:
        if usual is not None:
            signal.signal(signal.SIGTERM, usual)


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _interruption_behind(error: BaseException | None) -> BaseException | None:
    """Typer, Numba and Polars each wrap it in an error of their own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error
