"""Made-up rows, for what the corpora hold too little of: quiet places, and places' other names."""

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.gazetteer.catalogue import catalogue
from wherefrom.gazetteer.kinds import Kind, Role
from wherefrom.gazetteer.tables import PARENTS
from wherefrom.text.words import name_words

_NAMED_BY = {"town": 0.7, "district": 0.03, "region": 0.15, "country": 0.12}


def bare_names(like: pl.DataFrame, count: int) -> pl.DataFrame:
    """A photo near a town, with one name of that town or of an area around it."""
    random, places = np.random.default_rng(0), gazetteer.load().tables.places
    odds = np.where(places.kind == Kind.TOWN, 10.0 ** places.fame.astype(np.float64), 0)
    town = random.choice(len(odds), count, p=odds / odds.sum())
    tier = random.choice(len(_NAMED_BY), count, p=list(_NAMED_BY.values()))
    named = np.column_stack([town, places.parents[town, : len(PARENTS) - 1]])[np.arange(count), tier]
    named = np.where(named >= 0, named, town)

    names = catalogue()[1].filter(pl.col("role") != Role.CODE, pl.col("place").is_in(named.tolist()))
    lexicon = gazetteer.load().tables.lexicon
    known = lexicon.keys.lookup(name_words(names["name"]).row_keys)
    # Of a place's other names, those in use are the ones that word lists have met.
    names = names.with_columns(
        odds=np.where(known >= 0, 0.3, 0.01) + (names["role"] == Role.PRIMARY).to_numpy()
    )
    draws = (
        pl.DataFrame({"place": named}, schema={"place": pl.Int32}).with_row_index().join(names, on="place")
    )
    draws = draws.sort("index", "name")
    draws = draws.with_columns(pl.col("odds") / random.exponential(size=draws.height))
    name = draws.group_by("index").agg(pl.col("name").get(pl.col("odds").arg_max())).sort("index")["name"]

    north, east = random.laplace(0, 0.35 * places.extent_km[town] / 111, (2, count))
    as_tag = pl.Series(random.random(count) < 0.5)
    suffix = pl.Series(random.choice(["", "", "", ", 1925", " 2012", " 03", ", night"], count))
    return like.clear(count).with_columns(
        id=pl.format("synthetic {}", pl.int_range(count)),
        owner=pl.Series(named).cast(pl.String),
        title=pl.when(~as_tag).then(name + suffix),
        tags=pl.concat_list(pl.when(as_tag).then(name.str.to_lowercase())).list.drop_nulls(),
        machine_tags=pl.lit([], pl.List(pl.String)),
        latitude=places.latitude[town] + north,
        longitude=places.longitude[town] + east,
    )
