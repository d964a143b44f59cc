"""Where wherefrom keeps files of its own."""

import os
from pathlib import Path

CACHE_VARIABLE = "WHEREFROM_CACHE"
DATA_VARIABLE = "WHEREFROM_DATA"


def cache_root() -> Path:
    """The folder for what can be rebuilt. It may not exist yet."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("wherefrom", appauthor=False)


def data_root() -> Path:
    """The folder for what the user has added. It may not exist yet."""
    if chosen := os.environ.get(DATA_VARIABLE):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("wherefrom", appauthor=False)
