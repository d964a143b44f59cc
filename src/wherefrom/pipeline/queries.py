"""Texts and images that are given as they are, with no table around them."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeGuard

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.media.walk import is_media
from wherefrom.formats.registry import STANDARD_STREAM, by_ending, split_ending
from wherefrom.items import MAX_CELL_LENGTH, to_items
from wherefrom.pipeline.inputs import Reader

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image


def is_pandas_series(source: object) -> "TypeGuard[pd.Series]":
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].Series)


def is_image(source: object) -> "TypeGuard[Image]":
    return "PIL.Image" in sys.modules and isinstance(source, sys.modules["PIL.Image"].Image)


def texts_in(source: object) -> pl.Series | None:
    """A Series is always texts. So is a list of strings, unless they name files."""
    if isinstance(source, pl.Series):
        return _as_texts(source.to_list(), source.name)
    if is_pandas_series(source):
        cells = source.astype(object).where(source.notna(), None).tolist()
        return _as_texts(cells, "" if source.name is None else str(source.name))
    if not (isinstance(source, list | tuple) and source):
        return None
    if not all(isinstance(each, str | None) for each in source):
        return None
    paths = [each for each in source if each and _is_path(each)]
    if not paths:
        return _as_texts(source, "")
    if others := [each for each in source if not (each and _is_path(each))]:
        raise InputError(
            f"{paths[0]!r} names a file or folder, but there is none called {others[0]!r}. "
            "Correct that path or, if these are texts, pass them as a Series."
        )
    return None


def _is_path(text: str) -> bool:
    """Also one that is missing, so that a mistyped name is an error and not a text to place."""
    folder, (ending, compression) = os.path.dirname(text), split_ending(Path(text))  # noqa: PTH120
    return (
        text == STANDARD_STREAM
        or text.startswith(("/", "./", "../", "~/"))
        or any(map(os.path.lexists, (text, folder)))
        or bool(compression or by_ending(ending) or ending in (".json", ".gpx", ".zip") or is_media(text))
    )


def _as_texts(cells: Sequence[object], name: str) -> pl.Series:
    texts = []
    for cell in cells:
        if not isinstance(cell, str | None):
            raise InputError(
                f"A Series must hold texts, not {type(cell).__name__}. Put other values in a frame."
            )
        texts.append(cell and cell.encode(errors="replace").decode())  # it may hold bytes that are not text
    return pl.Series(name or "title", texts, pl.String)


def text_items(texts: str | pl.Series, *, as_tags: bool) -> pl.DataFrame:
    """Items whose titles are the texts, and with `as_tags`, their tags too."""
    titles = _as_texts([texts], "title") if isinstance(texts, str) else texts.alias("title")
    if (longest := max(map(len, filter(None, titles.to_list())), default=0)) > MAX_CELL_LENGTH:
        raise InputError(f"A text can have {MAX_CELL_LENGTH:,} characters at most, not {longest:,}.")
    items = _blank_item().clone() if len(titles) == 1 else _blank_item()[[0] * len(titles), :]
    items.replace_column(items.get_column_index("title"), titles)
    return items.with_columns(to_items(items.select(tags="title")).frame["tags"]) if as_tags else items


@cache
def _blank_item() -> pl.DataFrame:
    return to_items(pl.DataFrame({"title": [""]})).frame


@contextmanager
def image_item(image: "Image") -> Iterator[pl.DataFrame]:
    """An item whose `path` is a lossless copy of the image and its Exif, until the block ends."""
    with TemporaryDirectory(prefix="wherefrom-") as folder:
        file = Path(folder) / "image.png"
        try:
            plain = image if image.mode in ("L", "RGB", "RGBA", "I;16") else image.convert("RGBA")
            plain.save(file, exif=image.getexif(), compress_level=1)
        except (OSError, ValueError, SystemError) as error:
            raise InputError(f"The image cannot be read: {error}") from error
        yield Reader().read(file).items.with_columns(folder=pl.lit(None, pl.String))
