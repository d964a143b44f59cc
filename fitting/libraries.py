"""Owners with many photos, some of them geotagged."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from fitting.rewriting import as_bare_files, in_folders
from fitting.scenario import Scenario, term_model_of
from wherefrom.evaluation.split import owner_folds

_LIBRARIES = 600


def libraries(corpus: str, rows: pl.DataFrame) -> Iterator[Scenario]:
    """Owners with many rows, in the order of time: with no position, and with some days' positions given."""
    moment = pl.coalesce("taken", "uploaded")
    rows = rows.drop_nulls("owner").filter(pl.len().over("owner") >= 8).sort("owner", moment, "id")
    rows = rows.filter(pl.int_range(pl.len()).over("owner") < 30)
    rows = rows.filter(pl.col("owner").is_in(rows["owner"].unique(maintain_order=True).head(400).implode()))
    yield Scenario(corpus, "none, whole libraries", rows, 0.15)
    day = rows.select(pl.concat_str("owner", pl.coalesce(moment.dt.date().cast(pl.String), "id"))).to_series()
    for name, unit, weight in (("days", day, 0.3), ("rows", rows["id"], 0.1)):
        given = owner_folds(unit, 2, 1) == 0
        yield Scenario(
            corpus,
            f"half of the {name} given",
            rows.filter(~given),
            weight,
            [term_model_of(rows.filter(given))],
        )


def personal_libraries(corpora: list[pl.DataFrame]) -> Iterator[Scenario]:
    """One person's photos, some days geotagged. Few real owners here travel, so several are made into one."""
    random, moment = np.random.default_rng(0), pl.coalesce("taken", "uploaded")
    dated = (rows.filter(moment.is_not_null(), pl.col("owner").is_not_null()) for rows in corpora)
    owners = [
        rows.filter(pl.len().over("owner") >= 6).sort("owner", moment, "id").partition_by("owner")
        for rows in dated
    ]
    for number in range(_LIBRARIES):
        kinds = random.integers(len(owners), size=random.integers(1, 6))
        rows = pl.concat(owners[kind][random.integers(len(owners[kind]))].head(20) for kind in kinds)
        day = rows.select(moment.dt.date().cast(pl.String)).to_series()
        given = owner_folds(day, int(random.integers(2, 5)), number) == 0
        rows = rows.with_columns(owner=pl.col("owner").first())
        if number % 2 and rows["taken"].count() == rows.height:  # as it comes off a camera
            rows = as_bare_files(rows)
        if number % 3:
            rows = in_folders(rows, random)
        if number % 4 == 0:  # no geotags at all, and text on only some
            bare = pl.Series(random.random(rows.height) < 0.5)
            rows = pl.concat(
                [rows.filter(~bare), as_bare_files(rows.filter(bare), keep_uploaded=number % 8 == 0)]
            )
            yield Scenario("libraries", "none", rows, 0.6)
        elif 0 < given.sum() < rows.height:
            yield Scenario(
                "libraries", "their own", rows.filter(~given), 0.5, [term_model_of(rows.filter(given))]
            )


def stretches(rows: pl.DataFrame, gap_minutes: int) -> pl.Series:
    """Numbers the runs of one owner's photos that have no longer gap. The rows are in order."""
    opens = (pl.col("taken").diff().dt.total_minutes() >= gap_minutes) | (
        pl.col("owner") != pl.col("owner").shift()
    )
    return rows.select(opens.fill_null(True).cum_sum()).to_series()


def _bursts_hidden(corpus: str, rows: pl.DataFrame, weight: float, gaps: Sequence[int]) -> Iterator[Scenario]:
    for seed, gap in enumerate(gaps):
        hidden = owner_folds(stretches(rows, gap), 2, seed) == 0
        if 0 < hidden.sum() < rows.height:
            yield Scenario(
                corpus,
                "times alone, half of the bursts given",
                rows.filter(hidden),
                weight,
                [term_model_of(rows.filter(~hidden))],
            )


def trips(rows: pl.DataFrame) -> Iterator[Scenario]:
    """One traveller. Each week counts as an owner, so that folds keep weeks apart."""
    rows = rows.sort("taken", "id").with_columns(owner=pl.col("taken").dt.strftime("week %G %V"))
    hidden = rows["accuracy"].is_not_null()
    yield Scenario("trips", "as published", rows.filter(hidden), 0.5, [term_model_of(rows.filter(~hidden))])
    yield from _bursts_hidden("trips", rows, 0.7, (1, 2, 3, 5, 5, 5, 5, 10, 10, 20, 30, 60, 120))


def timed_libraries(corpus: str, rows: pl.DataFrame) -> Iterator[Scenario]:
    """Photos with a time of day, and nothing else."""
    rows = rows.drop_nulls("owner").filter(pl.col("taken") != pl.col("taken").dt.truncate("1d"))
    rows = rows.filter(pl.len().over("owner") >= 6).sort("owner", "taken", "id")
    # Positions picked on a map for a whole batch say nothing of how people move.
    rows = rows.filter(pl.col("latitude").n_unique().over("owner") > pl.len().over("owner") / 4)
    rows = as_bare_files(rows.filter(pl.int_range(pl.len()).over("owner") < 40))
    yield from _bursts_hidden(corpus, rows, 0.25, (2, 5, 15))
