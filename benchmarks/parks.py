"""python -m benchmarks.parks DATA [METHOD...]: train on the parks, then place their test rows twice over."""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.timing import wherefrom

if __name__ == "__main__":
    parks = Path(sys.argv[1]) / "parks"
    with tempfile.TemporaryDirectory() as name:
        model, queries, placed = (
            Path(name) / file for file in ("model", "queries.parquet", "placed.parquet")
        )
        pl.concat([pl.read_parquet(parks / "test.parquet").drop("latitude", "longitude")] * 2).write_parquet(
            queries
        )
        for method in sys.argv[2:] or ["fusion"]:
            for _ in range(2):  # the first run compiles the kernels
                cost = wherefrom(
                    "train", parks / "train.parquet", "-o", model, "--method", method, "--overwrite"
                )
                cost += wherefrom("locate", queries, "-m", model, "-o", placed, "--always", "--overwrite")
            print(f"| `{method}` | {cost} |")
