"""Training only on rows that Flickr calls precise, as MediaEval 2013 did."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from wherefrom.errors import InputError
from wherefrom.papers.settings import MethodSettings, bounded


@dataclass(frozen=True, kw_only=True)
class AccuracySettings(MethodSettings):
    min_accuracy: int = bounded(16, least=1, most=16)


def accurate_enough(batches: Iterable[pl.DataFrame], min_accuracy: int) -> Iterator[pl.DataFrame]:
    """A row whose accuracy is unknown is kept."""
    rows = used = 0
    for items in batches:
        kept = items.filter(pl.col("accuracy").fill_null(min_accuracy) >= min_accuracy)
        rows += items.height
        used += kept.height
        yield kept
    if not used:
        raise InputError(f"No row has an accuracy of {min_accuracy} or more. Set min_accuracy lower.")
    if used < rows:
        message = (
            f"Left out {rows - used:,} of {rows:,} rows for an accuracy below min_accuracy={min_accuracy}."
        )
        logging.getLogger("wherefrom").warning(message)
