"""python -m benchmarks.trips DATA: one traveller's hidden bursts, beside the nearest photo in time."""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import wherefrom
from fitting.libraries import stretches
from fitting.summary import summary
from wherefrom.core.sphere import geodesic_km
from wherefrom.evaluation.split import owner_folds

_AXES = ("latitude", "longitude")
_HIDINGS = 20


def tried(truth: pl.DataFrame, hidden: pl.Series, name: str) -> Iterator[pl.DataFrame]:
    library = truth.with_columns(pl.when(~hidden).then(pl.col(_AXES)))
    given = library.drop_nulls().select("taken", pl.col(_AXES).name.prefix("estimated_"))
    nearest = library.join_asof(given, on="taken", strategy="nearest").with_columns(radius_km=float("nan"))
    for method, placed in (
        ("nearest in time", nearest),
        ("`fusion`", wherefrom.locate(library, always=True)),
    ):
        error = geodesic_km(*truth[_AXES], *placed["estimated_latitude", "estimated_longitude"])
        rows = placed.select("radius_km", scenario=pl.lit(f"{name}: {method}"), error_km=error, answered=True)
        yield rows.filter(hidden)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "trips"
    published = pl.read_csv(folder / "library.csv", try_parse_dates=True).sort("taken", maintain_order=True)
    whole = published.update(pl.read_csv(folder / "truth.csv"), on="id")
    results = list(tried(whole, published["latitude"].is_null(), "As published"))
    for seed in range(100, 100 + _HIDINGS):
        half = pl.Series(owner_folds(stretches(whole, 5), 2, seed) == 0)
        results += tried(whole, half, f"{_HIDINGS} random halves")
    print(summary(pl.concat(results)))
