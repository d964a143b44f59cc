"""The geotagged tables that the weights are fitted on."""

from pathlib import Path

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.grid import cells_of
from wherefrom.formats import read_table
from wherefrom.gazetteer.build.index import BLOCK_LEVEL, PHOTO_DENSITY_FILE
from wherefrom.items import ITEM_SCHEMA, to_items

FILES = {
    "world": "world/sample.parquet",
    "extra": "world/extra.parquet",
    "photos": "photos/photos.csv",
    "archive": "archive/sample.parquet",
    "parks": "parks/train.parquet",
    "cities": "cities/train.parquet",
    "trips": "trips/library.csv",
    "libraries": "libraries/sample.parquet",
}
TEST_FILES = {"parks": "parks/test.parquet", "cities": "cities/test.parquet"}


def read_items(file: Path) -> pl.DataFrame:
    return to_items(read_table(file).frame, need_positions=True).frame.drop_nulls("latitude")


def _with_hidden_positions(items: pl.DataFrame, truth: Path) -> pl.DataFrame:
    """The rows whose position was hidden get it back, and an `accuracy` of 0 to tell them by."""
    hidden = read_items(truth).select("id", "latitude", "longitude", accuracy=pl.lit(0, pl.Int8))
    return items.update(hidden, on="id").drop_nulls("latitude")


def _owners(data: Path, files: list[str]) -> list[str]:
    owners = pl.concat(read_table(data / file).frame["owner"] for file in files)
    return owners.drop_nulls().unique().to_list()


def _corpus(data: Path, name: str) -> pl.DataFrame:
    if name == "trips":
        return _with_hidden_positions(
            to_items(read_table(data / FILES[name]).frame).frame, data / "trips/truth.csv"
        )
    if name == "libraries":
        return _in_parties(read_items(data / FILES[name]).join(library_marks(data), on="id"))
    return read_items(data / FILES[name])


def library_marks(data: Path) -> pl.DataFrame:
    """By id: which of the real libraries' rows the data set hides, and which are in albums."""
    return pl.read_parquet(
        data / FILES["libraries"], columns=["id", "hidden_burst", "hidden_day", "has_album"]
    )


def _in_parties(rows: pl.DataFrame) -> pl.DataFrame:
    """Owners who share an album travelled together. They get one prefix, which folds go by."""
    album = pl.col("folder").str.extract(r"^(.*)/")
    rows = rows.with_columns(party="owner")
    for _ in range(2):
        rows = rows.with_columns(
            party=pl.when("has_album").then(pl.col("party").min().over(album)).otherwise("party")
        )
        rows = rows.with_columns(pl.col("party").min().over("owner"))
    return rows.with_columns(owner=pl.col("party") + "/" + pl.col("owner")).drop("party")


def parties(rows: pl.DataFrame) -> pl.Series:
    """What folds go by."""
    return rows["owner"].str.extract(r"^([^/]*)")


def _wikipedia_titles(data: Path, count: int) -> pl.DataFrame:
    """Drawn by where people take photos. The English table has a hole, which no weight may learn."""
    folder = data / "wikipedia"
    sights = pl.read_parquet(folder / "wikidata_landmarks.parquet")
    others = pl.read_parquet(folder / "other_languages.parquet").filter(pl.col("type") == "landmark")
    parts = []
    for rows, renown in ((sights.rename({"name": "title"}), sights["sitelinks"].to_numpy()), (others, 1)):
        near = gazetteer.packaged_only().tables.photos.around(cells_of(rows["latitude"], rows["longitude"]))
        odds = np.sqrt(near[1].astype(float)) * renown
        drawn = np.random.default_rng(0).choice(rows.height, count // 2, replace=False, p=odds / odds.sum())
        parts.append(rows[drawn].select("title", pl.col("latitude", "longitude").cast(pl.Float64)))
    titles = pl.concat(parts)
    titles = titles.with_columns(cell=cells_of(titles["latitude"], titles["longitude"]) >> 8)
    return (
        pl.concat([ITEM_SCHEMA.to_frame(), titles], how="diagonal")
        .with_columns(
            id=pl.format("title {}", pl.int_range(pl.len())),
            owner=pl.format("cell {}", "cell"),
            **dict.fromkeys(("tags", "machine_tags"), pl.lit([], pl.List(pl.String))),
        )
        .drop("cell")
    )


def read_corpora(data: Path) -> dict[str, pl.DataFrame]:
    """Without anyone who has a row in a test split."""
    untested = ~pl.col("owner").is_in(_owners(data, list(TEST_FILES.values()))).fill_null(False)
    return {
        name: _corpus(data, name).filter(untested).with_columns(corpus=number)
        for number, name in enumerate(FILES)
    } | {"wikipedia": _wikipedia_titles(data, 8000).with_columns(corpus=len(FILES))}


def write_photo_density(data: Path) -> None:
    """Distinct owners in each block, leaving out everyone on whom accuracy is measured."""
    measured = _owners(data, [FILES["world"], FILES["photos"], *TEST_FILES.values()])
    rows = read_items(data / "world/positions.parquet").filter(~pl.col("owner").is_in(measured))
    blocks = rows.select("owner", block=cells_of(rows["latitude"], rows["longitude"]) >> 2 * BLOCK_LEVEL)
    counts = blocks.unique().group_by("block").len().sort("block")
    np.savez(
        PHOTO_DENSITY_FILE,
        blocks=counts["block"].to_numpy().astype(np.uint32),
        owners=counts["len"].to_numpy().astype(np.uint16),
    )
