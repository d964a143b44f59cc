"""Ctrl-C and SIGTERM: both unwind the run, so that it cleans up, and end in one line."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from wherefrom.cli.messages import tell
from wherefrom.progress import clear_progress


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
