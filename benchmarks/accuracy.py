"""python -m benchmarks.accuracy DATA: trained accuracy on the test splits, through the public API."""

import sys
from pathlib import Path

import polars as pl

import wherefrom
from fitting.summary import summary
from wherefrom.sphere import geodesic_km


def tried(model: wherefrom.Model, truth: pl.DataFrame, name: str) -> pl.DataFrame:
    hidden = truth.drop("latitude", "longitude")
    guessed = model.locate(hidden, always=True)
    ends = (
        guessed["estimated_latitude"],
        guessed["estimated_longitude"],
        truth["latitude"],
        truth["longitude"],
    )
    return guessed.select(
        "radius_km",
        scenario=pl.lit(name),
        error_km=geodesic_km(*ends),
        answered=model.locate(hidden)["radius_km"].is_not_null(),
    )


if __name__ == "__main__":
    data, results = Path(sys.argv[1]), []
    for corpus in ("parks", "cities"):
        trained = wherefrom.train(data / corpus / "train.parquet")
        test = pl.read_parquet(data / corpus / "test.parquet")
        results.append(tried(trained, test.drop("owner"), f"`{corpus}/test`, trained"))
    print(summary(pl.concat(results)))
