"""python -m benchmarks.trips DATA: one traveller's hidden bursts, beside the nearest photo in time."""

import sys
from functools import partial
from pathlib import Path

import polars as pl

import wherefrom
from benchmarks.libraries import errors_of, figures, table
from wherefrom.evaluation.split import owner_folds
from wherefrom.evaluation.truth import nearest_in_time

_HIDINGS = 20
_DISTANCES_KM = (0.1, 1, 10, 25, 100)


def main(data: Path) -> None:
    folder = data / "trips"
    published = pl.read_csv(folder / "library.csv", try_parse_dates=True).sort("taken", maintain_order=True)
    whole = published.update(pl.read_csv(folder / "truth.csv"), on="id")
    opens = pl.col("taken").diff().dt.total_minutes() >= 5
    bursts = whole.select(opens.fill_null(True).cum_sum()).to_series()
    halves = [pl.Series(owner_folds(bursts, 2, seed) == 0) for seed in range(100, 100 + _HIDINGS)]
    systems = {"Nearest in time": nearest_in_time, "`fusion`": partial(wherefrom.locate, always=True)}
    rows = {}
    for name, hidings in (
        ("As published", [published["latitude"].is_null()]),
        (f"{_HIDINGS} random halves", halves),
    ):
        for system, place in systems.items():
            errors = pl.concat(errors_of(whole, hidden, place) for hidden in hidings)
            rows[name, system] = figures(errors, _DISTANCES_KM)
    print(table(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
