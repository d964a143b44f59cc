"""Indexes are built once, kept in the cache under a digest of what made them, and mapped."""

import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.user import store as shelf
from wherefrom.progress import progress
from wherefrom.storage.cache import cached_folder, delete_cached

_PACKAGE = Path(__file__).parents[1]
_PACKAGED_RECIPE = (
    "data/photo_density.npz",
    "gazetteer/landmarks/*.txt",
    "gazetteer/build/*.py",
    "gazetteer/schema.py",
    "gazetteer/index.py",
    "text/*.py",
)
_MERGED_RECIPE = ("gazetteer/user/*.py",)


@functools.cache
def load() -> Gazetteer:
    """The packaged places and, numbered after them, those that the user has added."""
    added = shelf.names()
    if not added:
        return packaged_only()
    name = _merged_prefix() + _digest(
        [*_contents(_PACKAGED_RECIPE + _MERGED_RECIPE), *map(shelf.identity, added)]
    )

    def build(folder: Path) -> None:
        from wherefrom.gazetteer.user.merge import build_merged_index

        delete_cached(_merged_prefix(), keep=name)  # first, as their room may be needed
        build_merged_index(folder, _packaged_folder(), added)

    return Gazetteer.read(cached_folder(name, build))


@functools.cache
def packaged_only() -> Gazetteer:
    """For fitting and training, whose results must not depend on what a user has added."""
    return Gazetteer.read(_packaged_folder())


def forget() -> None:
    """Drop the merged index, after a change to the added gazetteers."""
    load.cache_clear()
    delete_cached(_merged_prefix(), keep=None)


def _merged_prefix() -> str:
    """Two data folders may share a cache, and must not delete each other's index."""
    return f"merged-{_digest([os.fsencode(shelf.root().resolve())])}-"


def _packaged_folder() -> Path:
    def build(folder: Path) -> None:
        from wherefrom.gazetteer.build.index import STEPS, build_index

        with progress("Indexing the gazetteer (once)", STEPS, announce=True) as advance:
            build_index(folder, advance)

    return cached_folder(f"gazetteer-{_digest(_contents(_PACKAGED_RECIPE))}", build)


def _contents(patterns: Iterable[str]) -> list[bytes]:
    return [file.read_bytes() for pattern in patterns for file in sorted(_PACKAGE.glob(pattern))]


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]
