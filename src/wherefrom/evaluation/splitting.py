"""A table as a training part and a test part."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from wherefrom.cells import trimmed
from wherefrom.columns import match_columns
from wherefrom.folds import held_out
from wherefrom.models.pandas_frames import is_pandas
from wherefrom.models.sources import read_whole
from wherefrom.problems import ProblemLog, logger

if TYPE_CHECKING:
    import pandas as pd


@overload
def split(
    source: pl.DataFrame | str | os.PathLike[str],
    *,
    test_share: float = ...,
    seed: int = ...,
    columns: Mapping[str, str] | None = ...,
) -> tuple[pl.DataFrame, pl.DataFrame]: ...
@overload
def split(
    source: "pd.DataFrame",
    *,
    test_share: float = ...,
    seed: int = ...,
    columns: Mapping[str, str] | None = ...,
) -> "tuple[pd.DataFrame, pd.DataFrame]": ...
def split(
    source: Any, *, test_share: float = 0.2, seed: int = 0, columns: Mapping[str, str] | None = None
) -> tuple[Any, Any]:
    """The training rows and the test rows, unchanged and in order. No owner is in both.

    `test_share` is a share of the owners. An owner's side depends only on their name and the seed.

    >>> photos = pl.DataFrame({"owner": list("abcdabcd"), "tags": list("stuvwxyz")})
    >>> training, test = split(photos, test_share=0.5)
    >>> set(training["owner"]) & set(test["owner"]), len(training) + len(test)
    (set(), 8)
    """
    with ProblemLog() as log:
        frame, _ = read_whole(source, log)
    in_test = rows_to_test(frame, columns=columns or {}, test_share=test_share, seed=seed)
    if is_pandas(source):
        return source[~in_test.to_numpy()], source[in_test.to_numpy()]
    return frame.filter(~in_test), frame.filter(in_test)


def rows_to_test(
    frame: pl.DataFrame, *, columns: Mapping[str, str], test_share: float, seed: int
) -> pl.Series:
    """Whether each row is a test row, with a warning if that makes a poor test."""
    header = match_columns(frame.columns, columns).get("owner")
    owners = pl.repeat(None, len(frame), eager=True) if header is None else trimmed(frame[header])
    in_test = pl.Series(held_out(owners, test_share, seed))
    if owners.null_count() == len(owners):
        logger.warning(
            "No row has an owner, so rows are split one by one, which flatters a model. "
            "If a column names the owner, map it with --column owner=NAME."
        )
    if in_test.all() or not in_test.any():
        logger.warning("Every row is on one side: there are too few owners for this share and seed.")
    return in_test
