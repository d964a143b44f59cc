"""python -m benchmarks.landmarks DATA: how far the landmarks lie from other sources' positions."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.core.sphere import great_circle_km
from wherefrom.gazetteer.build.landmarks import landmark_rows
from wherefrom.gazetteer.build.names import match_key

_SAME_PLACE_KM = 300  # a namesake farther away is another place
_OWNERS = 10


def _paired(others: pl.DataFrame) -> pl.DataFrame:
    """Each landmark beside every row of `others` that has one of its names and is not far off."""
    ours = landmark_rows().with_row_index().explode("names").with_columns(key=match_key(pl.col("names")))
    ours = ours.unique(["index", "key"]).filter(pl.col("kind") != "town")
    pairs = ours.join(others.with_columns(key=match_key(pl.col("text"))), on="key", suffix="_other")
    km = great_circle_km(
        *(pairs[axis] for axis in ("latitude", "longitude", "latitude_other", "longitude_other"))
    )
    return pairs.with_columns(km=km).filter(pl.col("km") < _SAME_PLACE_KM)


def against_geonames(folder: Path) -> pl.DataFrame:
    dumps = (folder / "AD.txt").read_bytes() + zipfile.ZipFile(folder / "SG.zip").read("SG.txt")
    rows = pl.read_csv(dumps, separator="\t", has_header=False, quote_char=None, infer_schema=False)
    rows = rows.select(text=pl.nth(1), latitude=pl.nth(4).cast(float), longitude=pl.nth(5).cast(float))
    pairs = _paired(rows).filter(pl.col("country_code").is_in(["AD", "SG"]))
    return pairs.group_by("index").agg(pl.col("km").min(), pl.col("extent_km").first())


def against_photos(file: Path) -> pl.DataFrame:
    """The distance to the median position of the owners who used its name as a tag."""
    uses = pl.read_parquet(file).select("owner", "latitude", "longitude", text="tags").explode("text")
    pairs = _paired(uses.unique(["owner", "text"], keep="first", maintain_order=True))
    ours, theirs = ("latitude", "longitude"), ("latitude_other", "longitude_other")
    middles = pairs.group_by("index").agg(
        pl.col("extent_km", *ours).first(), pl.col(theirs).median(), owners=pl.col("owner").n_unique()
    )
    middles = middles.filter(pl.col("owners") >= _OWNERS)
    return middles.with_columns(km=great_circle_km(*(middles[axis] for axis in ours + theirs)))


if __name__ == "__main__":
    data = Path(sys.argv[1])
    print(f"{landmark_rows().height:,} entries\n")
    print("| Against | Size | Landmarks | Median km | 90th percentile km |\n| --- | --- | --- | --- | --- |")
    for name, found in {
        "GeoNames, Singapore and Andorra": against_geonames(data / "geonames"),
        "Tagged photos in `cities/train`": against_photos(data / "cities/train.parquet"),
        "Tagged photos in `parks/train`": against_photos(data / "parks/train.parquet"),
    }.items():
        for size, small in (("to 1 km", True), ("larger", False)):
            km = found.filter((pl.col("extent_km") <= 1) == small)["km"].to_numpy()
            print(f"| {name} | {size} | {len(km)} | {np.median(km):.2f} | {np.quantile(km, 0.9):.2f} |")
