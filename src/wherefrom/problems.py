"""Telling the user about bad rows without flooding them."""

import logging
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

logger = logging.getLogger("wherefrom")

SHOWN_PROBLEMS = 20

_Problem = TypeVar("_Problem")


class ProblemLog:
    """Logs the first few problems as warnings, and on leaving, a count of the rest."""

    def __init__(self) -> None:
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._count > SHOWN_PROBLEMS:
            logger.warning("Problems not shown: %s.", f"{self._count - SHOWN_PROBLEMS:,}")

    def add(self, problems: Sequence[_Problem], describe: Callable[[_Problem], str] = str) -> None:
        for problem in problems[: max(SHOWN_PROBLEMS - self._count, 0)]:
            logger.warning("%s", describe(problem))
        self._count += len(problems)
