"""Real rows rewritten in forms that the corpora lack."""

import numpy as np
import polars as pl

from wherefrom import gazetteer

_NO_TAGS = pl.lit([], pl.List(pl.String))


def jittered(rows: pl.DataFrame, km: float) -> pl.DataFrame:
    north, east = np.random.default_rng(0).normal(0, km / 111, (2, rows.height))
    return rows.with_columns(pl.col("latitude") + north, pl.col("longitude") + east)


def as_typed_text(rows: pl.DataFrame) -> pl.DataFrame:
    """A few tags as one line, the way they are typed after `--text`."""
    random = np.random.default_rng(0)
    rows = rows.filter(pl.col("tags").list.len() > 0)
    most = pl.Series(random.choice([1, 2, 4, 8, 30], rows.height))
    kept = pl.col("tags").list.sample(pl.min_horizontal(most, pl.col("tags").list.len()), seed=0)
    line = kept.list.join(", ")
    title = pl.when(pl.Series(random.random(rows.height) < 0.5)).then(line.str.to_titlecase()).otherwise(line)
    return rows.with_columns(title=title, tags=_NO_TAGS, description=pl.lit(None, pl.String))


def as_place_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """With some of city, state and country filled in from the position, as catalogues have them."""
    random = np.random.default_rng(0)
    labels = gazetteer.packaged_only().describe(
        rows["latitude"].to_numpy(), rows["longitude"].to_numpy(), np.zeros(rows.height)
    )

    def sometimes(values: pl.Expr | pl.Series, share: float) -> pl.Expr:
        return pl.when(pl.Series(random.random(rows.height) < share)).then(values)

    return rows.with_columns(
        city=sometimes(labels["place_town"], 0.7),
        state=sometimes(labels["place_region"], 0.5),
        country=sometimes(labels["place_country"], 0.6),
        title=sometimes(pl.col("title"), 0.6),
        description=sometimes(pl.col("description"), 0.6),
        tags=sometimes(pl.col("tags"), 0.4).otherwise(_NO_TAGS),
    )


def as_single_tags(rows: pl.DataFrame) -> pl.DataFrame:
    """One tag a row, half of them typed as a title: what a word means with nothing beside it."""
    rows = rows.filter(pl.col("tags").list.len() <= 8)  # longer lists name places that they only recall
    rows = (
        rows.explode("tags").drop_nulls("tags").unique(["owner", "tags"], keep="first", maintain_order=True)
    )
    rows = rows.sample(fraction=1, shuffle=True, seed=0)
    turn = pl.int_range(pl.len()) % 4
    return rows.with_columns(
        title=pl.when(turn == 0).then("tags").when(turn == 1).then(pl.col("tags").str.to_titlecase()),
        tags=pl.when(turn > 1).then(pl.concat_list("tags")).otherwise(_NO_TAGS),
        description=pl.lit(None, pl.String),
    )


def as_bare_files(rows: pl.DataFrame, *, keep_uploaded: bool = False) -> pl.DataFrame:
    """With nothing but the time taken."""
    return rows.with_columns(
        rows[name].clear(rows.height) for name in ("title", "description", "uploaded")[: 3 - keep_uploaded]
    ).with_columns(tags=_NO_TAGS)


def in_folders(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Filed as people do, under names that many photos share and that say little or nothing of a place."""
    root = random.choice(
        ["Pictures", "Photos/Camera Roll", "Fotos", "pics/misc", "Backup/phone photos", "library"]
    )
    below = random.choice(["%Y", "%Y/%B", "trips and holidays", "%Y-%m-%d", "to sort/old", "%Y trip"])
    stem = random.choice(["IMG_0001", "photo 1", "scan0001", "20190501_120000"])
    return rows.with_columns(folder=pl.coalesce("taken", "uploaded").dt.strftime(f"{root}/{below}/{stem}"))
