"""Progress on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_showing = threading.Lock()


@contextmanager
def progress(
    description: str, total: int | None, *, announce: bool = False, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds finished steps to a bar. `total` is None when it is not known.

    Only a terminal gets a bar, and one at a time. Otherwise `announce` prints the description once.
    """
    if not shown or sys.stderr is None or not sys.stderr.isatty() or not _showing.acquire(blocking=False):
        if announce and sys.stderr is not None:
            print(f"{description}...", file=sys.stderr, flush=True)
        yield lambda steps: None
        return
    try:
        with _bar() as bar:
            task = bar.add_task(description, total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _showing.release()


def _bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeRemainingColumn
    from rich.text import Text

    class CountAndRate(ProgressColumn):
        def render(self, task: Task) -> Text:
            total = "" if task.total is None else f"/{task.total:,.0f}"
            rate = f"  {task.speed:,.{int(task.speed < 10)}f}/s" if task.speed else ""
            return Text(f"{task.completed:,.0f}{total}{rate}")

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        CountAndRate(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # results may be going to a pipe
    )
