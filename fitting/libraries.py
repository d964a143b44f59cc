"""Owners with many photos, some of them geotagged."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from fitting.rewriting import as_bare_files, in_folders
from fitting.scenario import Scenario, term_model_of
from wherefrom import gazetteer
from wherefrom.core.kernels import Array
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
            for_text=0,
            given=rows.filter(given),
        )
        if name == "days":
            learned = [term_model_of(rows.filter(given))]
            yield Scenario(corpus, "half of the days", rows.filter(~given), weight, learned, for_journey=0.3)


def with_a_model(corpus: str, table: pl.DataFrame, folds: int, used: int) -> Iterator[Scenario]:
    """Whole owners, with a model of the others."""
    fold = owner_folds(table["owner"], folds, 3)
    for number in range(used):
        rows = table.filter(fold == number).sort("owner", pl.coalesce("taken", "uploaded"), "id")
        rows = rows.filter(pl.int_range(pl.len()).over("owner") < 40)
        yield Scenario(
            corpus,
            f"{corpus}, whole owners",
            rows,
            0.4,
            [term_model_of(table.filter(fold != number))],
            for_text=0,
        )


def personal_libraries(corpora: list[pl.DataFrame]) -> Iterator[Scenario]:
    """One person's photos, some days geotagged. Few real owners here travel, so several are made into one."""
    random, moment = np.random.default_rng(0), pl.coalesce("taken", "uploaded")
    dated = (rows.filter(moment.is_not_null(), pl.col("owner").is_not_null()) for rows in corpora)
    owners = [
        rows.filter(pl.len().over("owner") >= 6).sort("owner", moment, "id").partition_by("owner")
        for rows in dated
    ]
    bare, asked, geotagged = [], [], []
    for number in range(_LIBRARIES):
        kinds = random.integers(len(owners), size=random.integers(1, 6))
        rows = pl.concat(owners[kind][random.integers(len(owners[kind]))].head(20) for kind in kinds)
        day = rows.select(moment.dt.date().cast(pl.String)).to_series()
        given = owner_folds(day, int(random.integers(2, 5)), number) == 0
        rows = rows.with_columns(owner=pl.col("owner").first() + f"/{number}")
        if number % 2 and rows["taken"].count() == rows.height:  # as it comes off a camera
            rows = as_bare_files(rows)
        if number % 3:
            rows = in_folders(rows, random)
        if number % 4 == 0:  # no geotags at all, and text on only some
            is_bare = pl.Series(random.random(rows.height) < 0.5)
            bare += [
                rows.filter(~is_bare),
                as_bare_files(rows.filter(is_bare), keep_uploaded=number % 8 == 0),
            ]
        elif 0 < given.sum() < rows.height:
            asked.append(rows.filter(~given))
            geotagged.append(rows.filter(given))
            if number % 5 == 0:
                yield Scenario(
                    "joined owners",
                    "their own",
                    asked[-1],
                    1.0,
                    [term_model_of(geotagged[-1])],
                    for_journey=0.3,
                )
    yield Scenario("joined owners", "none", pl.concat(bare), 0.5)
    yield Scenario(
        "joined owners", "some days given", pl.concat(asked), 0.5, for_text=0.5, given=pl.concat(geotagged)
    )


def stretches(rows: pl.DataFrame, gap_minutes: int) -> pl.Series:
    """Numbers the runs of one owner's photos that have no longer gap. The rows are in order."""
    opens = (pl.col("taken").diff().dt.total_minutes() >= gap_minutes) | (
        pl.col("owner") != pl.col("owner").shift()
    )
    return rows.select(opens.fill_null(True).cum_sum()).to_series()


def _hidden(corpus: str, name: str, rows: pl.DataFrame, hidden: pl.Series | Array, weight: float) -> Scenario:
    return Scenario(corpus, name, rows.filter(hidden), weight, for_text=0, given=rows.filter(~hidden))


def _bursts_hidden(
    corpus: str, rows: pl.DataFrame, weight: float, gaps: Sequence[int], parts: int = 2
) -> Iterator[Scenario]:
    """One part in `parts` of the stretches keeps its positions."""
    for seed, gap in enumerate(gaps):
        hidden = owner_folds(stretches(rows, gap), parts, seed) > 0
        if 0 < hidden.sum() < rows.height:
            kind = "bursts" if gap < 60 else "hours"
            yield _hidden(corpus, f"1 in {parts} {kind} given", rows, hidden, weight)


def trips(rows: pl.DataFrame) -> Iterator[Scenario]:
    """One traveller."""
    rows = rows.sort("taken", "id")
    yield _hidden("trips", "as published", rows, rows["accuracy"].is_not_null(), 0.3)
    yield from _bursts_hidden("trips", rows, 0.3, (2, 5, 5, 15, 120, 360))


def real_libraries(rows: pl.DataFrame) -> Iterator[Scenario]:
    """People's own travels, each person counting the same."""
    rows = as_bare_files(rows.sort("owner", "taken", "id"))
    rows = rows.with_columns(share=rows.height / rows["owner"].n_unique() / pl.len().over("owner"))
    yield _hidden("libraries", "half the bursts, as published", rows, rows["hidden_burst"], 1)
    yield _hidden("libraries", "half the days, as published", rows, rows["hidden_day"], 1)
    in_albums = rows.filter(pl.col("has_album").any().over("owner"))
    yield Scenario("libraries", "no GPS", in_albums, 2, for_text=0.05)
    for some in (rows, rows.with_columns(folder=pl.lit(None, pl.String))):
        yield from _bursts_hidden("libraries", some, 0.7, (2, 2, 10, 60, 360, 360, 361, 362))
        yield from _bursts_hidden("libraries", some, 0.3, (2, 30, 360), parts=8)
    # A few captions, and no positions.
    towns = gazetteer.packaged_only().describe(
        *(rows[name].to_numpy() for name in ("latitude", "longitude")), np.zeros(rows.height)
    )
    for seed, name in enumerate(("place_town", "estimated_place")):
        is_named = pl.Series(np.random.default_rng(seed).random(rows.height) < 0.08)
        yield Scenario(
            "libraries",
            "some captions",
            rows.with_columns(title=pl.when(is_named).then(towns[name])),
            0.3,
            for_text=0,
        )


def timed_libraries(corpus: str, rows: pl.DataFrame) -> Iterator[Scenario]:
    """Photos with a time of day, and nothing else."""
    rows = rows.drop_nulls("owner").filter(pl.col("taken") != pl.col("taken").dt.truncate("1d"))
    rows = rows.filter(pl.len().over("owner") >= 6).sort("owner", "taken", "id")
    # Positions picked on a map for a whole batch say nothing of how people move.
    rows = rows.filter(pl.col("latitude").n_unique().over("owner") > pl.len().over("owner") / 4)
    rows = as_bare_files(rows.filter(pl.int_range(pl.len()).over("owner") < 40))
    yield from _bursts_hidden(corpus, rows, 0.25, (2, 5, 15))
