"""python -m benchmarks.gazetteer SCRATCH [ROWS]: the cost of adding a synthetic GeoNames dump."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import timing
from wherefrom import gazetteer
from wherefrom.gazetteer.schema import Kind

_ROWS_AT_ONCE = 200_000
_FEATURES = ["P\tPPL"] * 4 + ["H\tSTM", "H\tLK", "T\tMT", "S\tHTL", "S\tFRM", "L\tPRK"]
_ENDINGS = ["", "", "", "", " Creek", " Lake", " Mountain", " Hotel", " Farm", " Park"]


def write_dump(file: Path, rows: int) -> None:
    """Places scattered round real towns, named after one or two others, with 1.5 alternate names each."""
    known, random = gazetteer.packaged_only(), np.random.default_rng(0)
    places = known.tables.places
    towns = np.flatnonzero(places.kind == Kind.TOWN)
    names = known.labels["place_town"].gather(towns)
    codes = known.labels["place_id"].gather(places.parents[towns, 2]).str.tail(2)
    with file.open("wb") as stream:
        for start in range(0, rows, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, rows - start)
            home, first, second = random.integers(len(towns), size=(3, size))
            feature = random.integers(len(_FEATURES), size=size)
            parts = pl.DataFrame(
                {
                    "id": np.arange(start, start + size) + 20_000_000,
                    "first": names.gather(first),
                    "second": names.gather(second),
                    "ending": pl.Series(_ENDINGS).gather(feature),
                    "feature": pl.Series(_FEATURES).gather(feature),
                    "latitude": (places.latitude[towns[home]] + random.normal(0, 0.2, size)).clip(-90, 90),
                    "longitude": (places.longitude[towns[home]] + random.normal(0, 0.2, size)).clip(
                        -180, 180
                    ),
                    "code": codes.gather(home),
                }
            )
            stem = (
                pl.when(pl.col("id") % 4 == 0).then("first").otherwise(pl.format("{} {}", "first", "second"))
            )
            name = stem + pl.col("ending")
            others = pl.when(pl.col("id") % 2 == 0).then(pl.format("Al {},{}ski,Озеро {}", name, name, name))
            line = pl.format(
                "{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t\t01\t\t\t\t0\t\t100\tEurope/Paris\t2024-01-01",
                "id", name, name, others.fill_null(""), pl.col("latitude").round(5),
                pl.col("longitude").round(5), "feature", "code",
            )  # fmt: skip
            parts.select(line).write_csv(stream, include_header=False, quote_style="never")


def gigabytes(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.rglob('*')) / 1e9:.2f} GB"


if __name__ == "__main__":
    if sys.argv[1] == "--write":  # apart, as a child process inherits its parent's peak memory
        write_dump(Path(sys.argv[2]), int(sys.argv[3]))
        sys.exit()
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 12_000_000
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        dump, data, cache = (Path(scratch, name) for name in ("dump.txt", "data", "cache"))
        folders = {"WHEREFROM_DATA": str(data), "WHEREFROM_CACHE": str(cache)}
        locate = ("locate", "--text", "lisboa, tram 28")
        timing.python("-m", "benchmarks.gazetteer", "--write", dump, rows, **folders)
        timing.wherefrom(*locate, **folders)  # compiles
        print("Cold start, nothing added:", timing.wherefrom(*locate, **folders), flush=True)
        print(f"Adding {rows:,} rows:", timing.wherefrom("gazetteer", "add", dump, **folders), flush=True)
        print("Cold start, with them:", timing.wherefrom(*locate, **folders))
        print(f"Dump {dump.stat().st_size / 1e9:.2f} GB, data {gigabytes(data)}, cache {gigabytes(cache)}")
