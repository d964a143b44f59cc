"""python -m benchmarks.catalogues DATA: real catalogues, beside the simplest rival."""

import sys
from pathlib import Path

import polars as pl

import wherefrom
from wherefrom.core.sphere import geodesic_km

NAMES = ("specimens_nz", "specimens_canaries", "budapest", "postcards")
SMALL_KM = 25
_AXES = ("latitude", "longitude")
_ESTIMATE = ("estimated_latitude", "estimated_longitude")


def placed(data: Path, name: str, *, independent: bool = False) -> pl.DataFrame:
    """The rows with their true positions and their estimates."""
    truth = pl.read_parquet(data / "catalogues" / f"{name}.parquet")
    return wherefrom.locate(truth.drop(_AXES), independent=independent).hstack(truth[_AXES])


def errors_of(rows: pl.DataFrame) -> pl.DataFrame:
    error_km = geodesic_km(*rows[_AXES], *rows[_ESTIMATE])
    return rows.with_columns(error_km=pl.Series(error_km).fill_nan(None))


def at_commonest_place(rows: pl.DataFrame) -> pl.DataFrame:
    """Every row at the answer that most of them got."""
    commonest = rows[_ESTIMATE].drop_nulls().group_by(_ESTIMATE).len().sort("len", *_ESTIMATE)[-1]
    return rows.with_columns(*(pl.lit(commonest[axis][0]).alias(axis) for axis in _ESTIMATE), radius_km=None)


def figures(rows: pl.DataFrame) -> pl.DataFrame:
    error, radius = pl.col("error_km"), pl.col("radius_km").cast(pl.Float64)
    holds = error <= radius
    return errors_of(rows).select(
        *((100 * (error <= km).sum() / pl.len()).alias(f"{km} km") for km in (10, 100)),
        answered=100 * error.count() / pl.len(),
        median_radius=radius.median(),
        holds=100 * holds.mean(),
        small=100 * (radius <= SMALL_KM).mean(),
        small_hold=100 * holds.filter(radius <= SMALL_KM).mean(),
    )


def main(data: Path) -> None:
    lines = []
    for name in NAMES:
        alone = placed(data, name, independent=True)
        ways = {
            "default": placed(data, name),
            "independent": alone,
            "commonest place": at_commonest_place(alone),
        }
        lines += [
            figures(rows).select(pl.lit(name).alias("catalogue"), pl.lit(way).alias("way"), pl.all())
            for way, rows in ways.items()
        ]
    with pl.Config(
        tbl_rows=-1, tbl_cols=-1, tbl_width_chars=140, float_precision=1, tbl_formatting="NOTHING"
    ):
        print(pl.concat(lines))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
