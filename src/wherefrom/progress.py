"""Progress on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_showing = threading.Lock()
_shown: "list[Progress]" = []


@contextmanager
def progress(
    description: str, total: int | None, *, announce: bool = False, in_bytes: bool = False, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds finished steps to a bar. `total` is None when it is not known.

    Only a terminal gets a bar, and one at a time. Otherwise `announce` prints the description once.
    """
    if not shown or sys.stderr is None or not sys.stderr.isatty() or not _showing.acquire(blocking=False):
        if announce and sys.stderr is not None:
            print(f"{description}...", file=sys.stderr, flush=True)
        yield unshown
        return
    try:
        with _bar(in_bytes) as bar:
            _shown.append(bar)
            task = bar.add_task(description, total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _shown.clear()
        _showing.release()


def unshown(steps: int) -> None:
    """Stands in for a bar."""


def clear_progress() -> None:
    """Before a last message: an error can leave a generator suspended with its bar still showing."""
    for bar in _shown:
        bar.stop()


def _bar(in_bytes: bool) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeRemainingColumn
    from rich.text import Text

    scale, unit = (1e6, " MB") if in_bytes else (1, "")

    class CountAndRate(ProgressColumn):
        def render(self, task: Task) -> Text:
            total = "" if task.total is None else f"/{task.total / scale:,.0f}"
            speed = (task.speed or 0) / scale
            rate = f"  {speed:,.{int(speed < 10)}f}{unit}/s" if speed else ""
            return Text(f"{task.completed / scale:,.0f}{total}{unit}{rate}")

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        CountAndRate(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # results may be going to a pipe
    )
