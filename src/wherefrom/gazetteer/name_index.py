"""From places' names as they are written to `Names`."""

import numpy as np
import polars as pl

from wherefrom.gazetteer.kinds import Role, second_name_penalty
from wherefrom.gazetteer.tables import Lexicon, Names
from wherefrom.grid import cells_of
from wherefrom.kernels import Array, groups_of, offsets
from wherefrom.keys import KeyIndex
from wherefrom.text.words import name_words

_SPOT_LEVEL = 8
_NAMESAKE = 1.0  # in fame: a town much less known than its area did not give it the name
_NAMES_AT_ONCE = 100_000


def spellings(rows: pl.DataFrame, known: Lexicon) -> pl.DataFrame:
    """The rows with `name` replaced by its key and traits. Names of one letter are left out."""
    starts = range(0, rows.height or 1, _NAMES_AT_ONCE)
    return pl.concat(_spellings(rows.slice(start, _NAMES_AT_ONCE), known) for start in starts)


def _spellings(rows: pl.DataFrame, known: Lexicon) -> pl.DataFrame:
    words = name_words(rows["name"])
    rarest = np.full(rows.height, np.inf, np.float32)
    np.minimum.at(rarest, groups_of(words.first), known.english[known.keys.lookup(words.keys)])
    letters = words.letters if len(words.letters) else np.zeros(1, np.uint32)
    opening = letters[np.minimum(words.letter[words.first[:-1], None] + np.arange(3), len(letters) - 1)]
    spelled = rows.drop("name").with_columns(
        key=words.row_keys,
        words=np.diff(words.first).astype(np.uint8),
        rarest_word=rarest,
        opening=opening @ np.array([1, 1 << 21, 1 << 42]),
    )
    return spelled.filter(np.diff(words.letter[words.first]) > 1)


def best_spellings(spelled: pl.DataFrame) -> pl.DataFrame:
    """One entry for each name of each place, in the role that serves it best."""
    role = spelled["role"].to_numpy()
    return (
        spelled.with_columns(penalty=second_name_penalty(role) + role / 100)
        .group_by("key", "place")
        .agg(pl.col("role").get(pl.col("penalty").arg_min()), pl.exclude("role", "penalty").max())
    )


def spots_of(latitude: Array, longitude: Array) -> Array:
    """Blocks within which namesakes are no rivals, such as a park and the village at its gate."""
    return (cells_of(latitude, longitude) >> 2 * _SPOT_LEVEL).astype(np.uint16)


def ranked_names(entries: pl.DataFrame, fame: Array, spot: Array, parents: Array) -> Names:
    """The arrays describe each entry's place. Names are ranked apart, so any range of keys will do."""
    fame = fame - second_name_penalty(entries["role"].to_numpy())
    # An area named after a town in it, like Kyoto, is no rival to the town, and comes just after it.
    towns = entries.select("key", place=parents, town_fame=fame).explode("place").filter(pl.col("place") >= 0)
    towns = towns.group_by("key", "place").agg(pl.col("town_fame").max())
    rows = entries.with_columns(fame=fame, spot=spot).join(towns, on=["key", "place"], how="left")
    is_namesake = (pl.col("role") != Role.PRIMARY) & (pl.col("town_fame") > pl.col("fame") - _NAMESAKE)
    rows = rows.with_columns(
        order=-pl.when(is_namesake).then(pl.col("town_fame") - 0.01).otherwise("fame"),
        photos=pl.when(is_namesake).then(1e-9).otherwise(10 ** pl.col("fame")),
    ).sort("key", "order", "place")
    rows = rows.with_columns(pl.col("photos") * pl.struct("key", "spot").is_first_distinct())
    keys, bearers = np.unique(rows["key"].to_numpy(), return_counts=True)
    first = offsets(bearers)
    return Names(
        keys=KeyIndex.of(keys),
        first=first,
        place=rows["place"].to_numpy(),
        role=rows["role"].to_numpy(),
        starts_alike=rows["starts_alike"].to_numpy(),
        fame=np.log10(np.add.reduceat(rows["photos"].to_numpy(), first[:-1])),
        words=np.maximum.reduceat(rows["words"].to_numpy(), first[:-1]),
        rarest_word=rows["rarest_word"].to_numpy()[first[:-1]],
    )
