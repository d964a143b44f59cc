"""Where wherefrom keeps files of its own."""

import os
from pathlib import Path

CACHE_VARIABLE = "WHEREFROM_CACHE"
DATA_VARIABLE = "WHEREFROM_DATA"

# The usual home of accounts that have none: there is nothing to read in it, and writing fails.
_NO_HOME = Path("/nonexistent")


def cache_root() -> Path:
    """The folder for what can be rebuilt. It may not exist yet."""
    return _root(CACHE_VARIABLE, "user_cache_path")


def data_root() -> Path:
    """The folder for what the user has added. It may not exist yet."""
    return _root(DATA_VARIABLE, "user_data_path")


def _root(variable: str, usual: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser()
    import platformdirs

    try:
        folder: Path = getattr(platformdirs, usual)("wherefrom", appauthor=False)
    except RuntimeError:
        return _NO_HOME / "wherefrom"
    return _NO_HOME / "wherefrom" if _is_in_a_closed_home(folder) else folder


def _is_in_a_closed_home(folder: Path) -> bool:
    """A service often inherits HOME from the account that started it."""
    home = os.environ.get("HOME", "")
    is_closed = os.access(home, os.F_OK) and not os.access(home, os.X_OK)
    return is_closed and folder.is_relative_to(home)
