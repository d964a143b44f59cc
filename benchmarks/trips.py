"""python -m benchmarks.trips DATA: one traveller's hidden bursts, beside the nearest photo in time."""

import sys
from pathlib import Path

import polars as pl

import wherefrom
from fitting.summary import summary
from wherefrom.sphere import geodesic_km

if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "trips"
    library = pl.read_csv(folder / "library.csv", try_parse_dates=True).sort("taken", maintain_order=True)
    given = library.drop_nulls("latitude").select(
        "taken", estimated_latitude="latitude", estimated_longitude="longitude"
    )
    results = []
    for name, placed in {
        "nearest in time": library.join_asof(given, on="taken", strategy="nearest").with_columns(
            radius_km=float("nan")
        ),
        "`fusion`": wherefrom.locate(library, always=True),
    }.items():
        rows = pl.read_csv(folder / "truth.csv").join(placed.drop("latitude", "longitude"), on="id")
        error = geodesic_km(*rows["latitude", "longitude", "estimated_latitude", "estimated_longitude"])
        results.append(rows.select("radius_km", scenario=pl.lit(name), error_km=error, answered=True))
    print(summary(pl.concat(results)))
