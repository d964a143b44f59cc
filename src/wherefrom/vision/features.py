"""Arrays computed from many files, each once: embeddings and colour histograms."""

import hashlib
import io
import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from PIL import Image

from wherefrom.core.kernels import Array, in_threads, offsets
from wherefrom.errors import InputError, ProblemLog
from wherefrom.formats.media.walk import printable_path
from wherefrom.formats.mediaeval_features import BINS, PEAK, entries_of
from wherefrom.progress import progress
from wherefrom.storage.cache import CacheTable, UnusableCacheError, file_version
from wherefrom.vision.frames import frames_of
from wherefrom.vision.networks import NetworkFiles

if TYPE_CHECKING:
    from wherefrom.vision.siglip import PictureEncoder


_CACHE_FILE = "pictures-1.sqlite"  # count up whenever a file would be decoded differently
_CACHE_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS arrays (kind TEXT, digest BLOB, array BLOB, PRIMARY KEY (kind, digest));
"""
_BATCH = 16  # files: the most that an interruption loses on each thread

_COLOUR_LEVEL = np.digitize(np.arange(256), [18, 55, 91, 128, 165, 201, 238])

_loading = threading.Lock()


@dataclass(frozen=True)
class Extractor:
    label: str  # for the progress bar
    side: int  # the shorter side of the frames that it is given, at most
    extract: Callable[[list[list[Image.Image]]], list[Array]]  # some files' frames; it runs on many threads
    kind: str | None = None  # names the result in the cache, and changes when that would; None keeps nothing


class _File(NamedTuple):
    path: str
    digest: bytes


def extracted(paths: Sequence[str | None], extractor: Extractor) -> Generator[Array | None]:
    """An array for each path, in order. A file that cannot be read is named in a warning, and gets None."""
    cache = CacheTable(_CACHE_FILE, _CACHE_SCHEMA, "What was seen in the pictures")
    batches = (paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH))
    with ProblemLog() as log, progress(extractor.label, len(paths), shown=len(paths) > _BATCH) as advance:
        for arrays, problems in in_threads(lambda batch: _batch(batch, extractor, cache), batches):
            log.add(problems)
            advance(len(arrays))
            yield from arrays


def short_names(paths: pl.Series) -> pl.Series:
    """Each file with its folder. The rest of a path is private."""
    return paths.str.extract(r"([^/\\]*[/\\]?[^/\\]*)$")


def _batch(
    paths: Sequence[str | None], extractor: Extractor, cache: CacheTable
) -> tuple[list[Array | None], list[str]]:
    distinct = list(dict.fromkeys(filter(None, paths)))
    files = _identified(distinct, cache) if extractor.kind else []
    arrays = _cached_arrays(files, extractor, cache)
    frames, problems = {}, []
    for path in distinct:
        try:
            if path not in arrays:
                frames[path] = frames_of(path, extractor.side)
        except InputError as error:
            problems.append(f"{printable_path(path)}: {error}. Its pixels are skipped.")
    if frames:
        arrays |= zip(frames, extractor.extract(list(frames.values())), strict=True)
        rows = [
            (extractor.kind, file.digest, _packed(arrays[file.path])) for file in files if file.path in frames
        ]
        with suppress(UnusableCacheError), cache.transaction() as database:
            database.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)", rows)
    return [arrays.get(path or "") for path in paths], problems


def _identified(paths: Sequence[str], cache: CacheTable) -> list[_File]:
    """The files that can be read. One is hashed again only if it has changed."""
    known, files = {}, []
    with suppress(UnusableCacheError), cache.transaction() as database:
        listed = f"SELECT path, stamp, digest FROM files WHERE path IN ({','.join('?' * len(paths))})"
        known = {
            (key, version): digest
            for key, version, digest in database.execute(listed, [*map(os.fsencode, paths)])
        }
    changed = []
    for path in filter(os.path.isfile, paths):
        with suppress(OSError):
            key = os.fsencode(path), file_version(Path(path).stat())
            if key not in known:
                with Path(path).open("rb") as file:
                    known[key] = hashlib.file_digest(file, "sha256").digest()
                changed.append((*key, known[key]))
            files.append(_File(path, known[key]))
    if changed:
        with suppress(UnusableCacheError), cache.transaction() as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", changed)
    return files


def _cached_arrays(files: Sequence[_File], extractor: Extractor, cache: CacheTable) -> dict[str, Array]:
    arrays, query = {}, "SELECT array FROM arrays WHERE kind = ? AND digest = ?"
    with suppress(UnusableCacheError), cache.transaction() as database:
        for file in files:
            for (packed,) in database.execute(query, (extractor.kind, file.digest)):
                arrays[file.path] = np.load(io.BytesIO(packed), allow_pickle=False)
    return arrays


def _packed(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def histogram(frames: list[Image.Image]) -> Array:
    """Of all the frames together, with the fullest bin at `PEAK`."""
    pixels = np.concatenate([np.asarray(frame).reshape(-1, 3) for frame in frames])
    counts = np.bincount(_COLOUR_LEVEL[pixels] @ (1, 8, 64), minlength=BINS)
    return np.asarray(counts * PEAK // counts.max())


COLOURS = Extractor(
    "Counting colours",
    side=256,
    extract=lambda files: [entries_of(histogram(frames)) for frames in files],
    kind="rgb-512-1",
)


def embedded(paths: Sequence[str | None], network: NetworkFiles) -> Iterator[Array | None]:
    """A unit vector for each frame of each file. The network is loaded only if some file is new to it."""

    def embed(files: list[list[Image.Image]]) -> list[Array]:
        vectors = embedded_frames([frame for frames in files for frame in frames], network)
        return np.split(vectors, offsets(np.array([len(frames) for frames in files]))[1:-1])

    side = network.side * 3 // 2  # so that shrinking twice blurs no more than once
    return extracted(paths, Extractor("Looking at pictures", side, embed, f"embedding {network.identity}"))


def embedded_frames(frames: Sequence[Image.Image], network: NetworkFiles) -> Array:
    with _loading:
        encoder = _encoder(network)
    return encoder.vectors(frames).astype(np.float16)


@cache
def _encoder(network: NetworkFiles) -> "PictureEncoder":
    from wherefrom.vision.siglip import PictureEncoder

    return PictureEncoder(network)
