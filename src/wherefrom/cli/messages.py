"""Lines on standard error, and users' text made safe for a terminal."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Control characters, line breaks, and marks that reorder the rest of a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"Warning: {record.getMessage()}")


@contextmanager
def showing_warnings() -> Iterator[None]:
    logger, handler = logging.getLogger("wherefrom"), _Teller(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
