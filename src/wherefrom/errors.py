"""Every error that wherefrom raises on purpose, and its warnings about bad rows."""

import logging
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Self, TypeVar

logger = logging.getLogger("wherefrom")

SHOWN_PROBLEMS = 20

_Problem = TypeVar("_Problem")


_MODULES = {
    "cluster": ("distributed",),
    "visual": ("cv2",),
    "pixels": ("cv2", "torch", "transformers"),
}


class WherefromError(Exception):
    """The root of them all. Its message says what went wrong and what to do."""


class InputError(WherefromError, ValueError):
    """An input or a setting cannot be used."""


class OutputError(WherefromError):
    """An output cannot be written, or would replace something."""


class ModelError(WherefromError):
    """A saved model is missing, damaged, or from a newer release."""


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


def require(extra: str, feature: str) -> None:
    """Refuse `feature` unless the extra is installed. Nothing is imported."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f'{feature} needs more libraries. In wherefrom\'s folder, run: pip install ".[{extra}]"'
        )
