"""Dividing rows by owner, so that nobody's photos are on both sides."""

import os
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.formats import Table, check_target, write_table
from wherefrom.items.columns import match_columns, trimmed
from wherefrom.pipeline.sources import is_pandas, read_whole

if TYPE_CHECKING:
    import pandas as pd


def owner_folds(owners: pl.Series, folds: int, seed: int) -> NDArray[np.int64]:
    """Each row's fold, from 0 to `folds - 1`.

    It depends only on the owner and the seed, so it agrees across data sets and releases.
    A row with no owner gets a fold of its own drawing, from its row number.
    """
    if folds < 1:
        raise InputError(f"folds must be at least 1, not {folds}.")
    return (_draws(owners, seed) * folds).astype(np.int64)


def held_out(owners: pl.Series, test_share: float, seed: int) -> NDArray[np.bool_]:
    """Whether each row is a test row. About `test_share` of the owners are."""
    if not 0 < test_share < 1:
        raise InputError(f"The test share must be above 0 and below 1, not {test_share}.")
    return _draws(owners, seed) < test_share


def _draws(owners: pl.Series, seed: int) -> NDArray[np.float64]:
    """A number in [0, 1) for each row. Polars' own hash changes between versions."""
    names = owners.cast(pl.String).replace("", None)
    distinct = names.drop_nulls().unique()
    digests = b"".join(_digest(f"{seed}:{name}") for name in distinct.to_list())
    bits = _scrambled(np.arange(len(names), dtype=np.uint64) + np.frombuffer(_digest(str(seed)), "<u8"))
    owner_numbers = names.drop_nulls().cast(pl.Enum(distinct)).to_physical().to_numpy()
    bits[names.is_not_null().to_numpy()] = np.frombuffer(digests, "<u8")[owner_numbers]
    return (bits >> np.uint64(11)).astype(np.float64) / 2.0**53


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()


def _scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64."""
    bits = bits * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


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


def split_file(
    source: str | os.PathLike[str],
    train: str | os.PathLike[str],
    test: str | os.PathLike[str],
    *,
    test_share: float = 0.2,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> dict[Path, int]:
    """Write the two parts of `split` in the manner of the source. Returns how many rows each file got."""
    if Path(train).resolve() == Path(test).resolve():
        raise InputError("The training rows and the test rows need different files.")
    for target in (train, test):
        check_target(Path(target), overwrite=overwrite)
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
    in_test = rows_to_test(frame, columns=columns or {}, test_share=test_share, seed=seed)
    parts, written = {Path(train): ~in_test, Path(test): in_test}, {}
    # If a part replaces the input it goes last, so that a failure loses no rows.
    for file in sorted(parts, key=lambda file: file.resolve() == Path(source).resolve()):
        part = frame.filter(parts[file])
        write_table(part, file, overwrite=overwrite, template=table and _rows_of(table, parts[file]))
        written[file] = part.height
    return written


def _rows_of(table: Table, kept: pl.Series) -> Table:
    """So that a spreadsheet column of mixed types keeps them."""
    cells = {name: list(compress(column, kept)) for name, column in table.mixed_cells.items()}
    return replace(table, frame=table.frame.filter(kept), mixed_cells=cells)
