"""Learning a model from geotagged rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from wherefrom.errors import InputError
from wherefrom.models.inputs import Ids, Reader, Source
from wherefrom.models.methods import DEFAULT_METHOD, method_class
from wherefrom.models.model import Model
from wherefrom.models.position_tags import strip_position_tags
from wherefrom.models.problems import logger
from wherefrom.models.settings import checked_settings
from wherefrom.progress import progress


def train(
    source: "Source | Sequence[Source]",
    *,
    method: str = DEFAULT_METHOD,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "Source | Sequence[Source] | None" = None,
    only: "Ids | None" = None,
    without: "Ids | None" = None,
    **settings: Any,
) -> Model:
    """Learn from the rows that have a position, in a file or frame or a list of them.

    Files are read in batches. `columns`, `tag_separator`, `positions`, `only` and `without` are as for
    `Model.locate`, and any other keyword is a setting of the method.
    """
    fit = method_class(method).fit
    settings = checked_settings(method, settings)
    batches = Reader(
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        only=only,
        without=without,
        need_positions=True,
    ).stream(source)
    with progress("Training", None) as advance:
        return Model(fit(geotagged(batches, advance), **settings), settings)


def geotagged(batches: Iterable[pl.DataFrame], advance: Callable[[int], None]) -> Iterator[pl.DataFrame]:
    """The rows that a method may learn from."""
    rows = used = 0
    for items in batches:
        placed = items.drop_nulls("latitude")
        rows += items.height
        used += placed.height
        if placed.height:
            yield strip_position_tags(placed)
        advance(items.height)
    if not used:
        raise InputError(
            "No row has a position, so there is nothing to learn from. Training needs rows with a "
            "latitude and a longitude."
        )
    if used < rows:
        logger.warning("Left out %s of %s rows for having no position.", f"{rows - used:,}", f"{rows:,}")
