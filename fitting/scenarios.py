"""What one set of weights has to serve: no model, and models large, small and beside the point."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from fitting import spellings
from fitting.everyday import EverydayWriter
from fitting.libraries import (
    libraries,
    personal_libraries,
    real_libraries,
    timed_libraries,
    trips,
    with_a_model,
)
from fitting.rewriting import as_place_columns, as_single_tags, as_typed_text, jittered
from fitting.scenario import Scenario, term_model_of
from fitting.synthetic import placeless_words
from wherefrom.core.grid import cells_of
from wherefrom.core.kernels import offsets
from wherefrom.evaluation.split import owner_folds

_TABLE_SEED = 1


def _few_each(rows: pl.DataFrame, most: int, total: int | None = None) -> pl.DataFrame:
    """So that no owner's habits count for much."""
    turn = pl.int_range(pl.len()).over(pl.coalesce("owner", "id"))
    rows = rows.sample(fraction=1, shuffle=True, seed=0).filter(turn < most)
    return rows if total is None else rows.sample(min(total, rows.height), seed=0)


def _held_out(
    corpus: str, model: str, table: pl.DataFrame, queries: pl.DataFrame, weight: float, folds: int, used: int
) -> Iterator[Scenario]:
    """Each fold of the queries, with a model of the table's other owners."""
    table_fold, query_fold = (owner_folds(rows["owner"], folds, _TABLE_SEED) for rows in (table, queries))
    for fold in range(used):
        knowledge = term_model_of(table.filter(table_fold != fold))
        yield Scenario(
            corpus, model, queries.filter(query_fold == fold), weight, [knowledge], for_journey=0.3
        )


def _some_owners(rows: pl.DataFrame, one_in: int, seed: int = 2) -> pl.DataFrame:
    return rows.filter(owner_folds(rows["owner"], one_in, seed) == 0)


def scenarios(corpora: dict[str, pl.DataFrame]) -> list[Scenario]:
    world, extra, parks, cities = (corpora[name] for name in ("world", "extra", "parks", "cities"))
    # Its positions are those of towns' centres, which would teach radii too small for real photos.
    archive = jittered(corpora["archive"], km=2.0)
    few = {
        "world": world,
        "extra": _few_each(extra, 6),
        "photos": _few_each(corpora["photos"], 15),
        "archive": _few_each(archive, 100),
        "parks": _few_each(parks, 5),
        "cities": _few_each(cities, 5),
    }
    # New York's longitudes have lost their sign there. A model can learn that; a gazetteer should not.
    true_cities = cities.filter(~pl.col("longitude").is_between(73, 75))
    worldwide = pl.concat([world, extra, corpora["photos"]])
    pooled = pl.concat([worldwide, archive, _few_each(parks, 5), _few_each(true_cities, 5)])
    writer = EverydayWriter(placeless_words(worldwide))
    made_up = writer.rows(30_000)
    albums, captions = writer.rows(20_000, writer.album), writer.rows(24_000, writer.caption)
    respelt = spellings.rows(16_000)
    flickr = pl.concat([world, few["extra"], few["photos"]])
    elsewhere = pl.concat([world, as_typed_text(world), few["photos"], made_up.head(2000)])
    found = [
        Scenario("world", "none", world, 4),
        Scenario("extra", "none", few["extra"], 1.2),
        Scenario("photos", "none", few["photos"], 0.7),
        Scenario("archive", "none", few["archive"], 1),
        Scenario("parks", "none", _few_each(parks, 1, 4000), 0.4),
        Scenario("cities", "none", _few_each(true_cities, 1, 2000), 0.4),
        Scenario("world", "none", as_typed_text(world), 1, form="typed"),
        Scenario("extra", "none", as_typed_text(few["extra"]), 0.3, form="typed"),
        Scenario("world", "none", as_place_columns(world), 0.5, form="place columns"),
        Scenario("flickr", "none", as_single_tags(flickr), 0.2, form="single tags"),
        Scenario("gazetteer", "none", made_up, 0.25, form="synthetic"),
        Scenario("gazetteer", "none", albums, 0.25, form="folders"),
        Scenario("gazetteer", "none", captions, 0.25, form="captions"),
        Scenario("gazetteer", "none", writer.rows(10_000, writer.keywords), 0.25, form="keywords"),
        Scenario("gazetteer", "none", respelt, 0.25, form="spellings"),
        Scenario("wikipedia", "none", corpora["wikipedia"], 0.15, form="titles"),
        *_held_out("parks", "parks", parks, few["parks"], 0.5, folds=8, used=8),
        *_held_out("cities", "cities", cities, few["cities"], 0.8, folds=6, used=6),
        *_held_out("parks", "few parks", _some_owners(parks, 25), few["parks"], 0.3, folds=12, used=1),
        *_held_out("cities", "few cities", _some_owners(cities, 15), few["cities"], 0.3, folds=6, used=1),
        *_held_out("world", "pooled", pooled, world, 1.5, folds=4, used=4),
        *_held_out("extra", "pooled", pooled, few["extra"].drop_nulls("owner"), 0.4, folds=4, used=2),
        *_held_out("archive", "archive", archive, few["archive"], 0.4, folds=3, used=3),
        *_held_out("world", "extra", extra, world, 1, folds=2, used=2),
        *_held_out("archive", "extra", extra, few["archive"], 0.5, folds=2, used=2),
        *_held_out("world", "parks", parks, elsewhere, 0.5, folds=2, used=1),
        *_held_out("world", "cities", cities, elsewhere, 0.5, folds=2, used=1),
        *_held_out("world", "pooled", pooled, as_place_columns(world), 0.3, folds=4, used=1),
    ]
    for seed, rows in enumerate((3, 10, 30, 100, 300)):
        table = _few_each(_some_owners(worldwide, 3, seed), 20).sample(rows, seed=seed)
        queries = world.filter(~pl.col("owner").is_in(table["owner"].drop_nulls().to_list()))
        found.append(Scenario("world", "tiny", queries.sample(700, seed=seed), 0.7, [term_model_of(table)]))
    for name, rows in (("cities", cities), ("parks", parks)):
        found.extend(_local_models(name, rows, few[name], elsewhere))
    found.extend(
        personal_libraries([extra, corpora["photos"], parks, true_cities, true_cities.drop_nulls("taken")])
    )
    for name in ("parks", "cities", "extra", "photos", "archive"):
        found.extend(
            libraries(
                name, archive if name == "archive" else true_cities if name == "cities" else corpora[name]
            )
        )
    found += [*trips(corpora["trips"]), *real_libraries(corpora["libraries"])]
    found += [
        *with_a_model("parks", parks, folds=8, used=2),
        *with_a_model("cities", cities, folds=6, used=1),
    ]
    for name, rows in (("cities", true_cities), ("photos", corpora["photos"]), ("extra", extra)):
        found.extend(timed_libraries(name, rows))
    # Queries are numbered, so that a row's two passes can be matched.
    first = offsets(np.array([each.queries.height for each in found]))
    return [
        replace(each, queries=each.queries.with_columns(number=pl.int_range(start, end)))
        for each, (start, end) in zip(found, pairwise(first), strict=True)
    ]


def _local_models(
    corpus: str, table: pl.DataFrame, queries: pl.DataFrame, elsewhere: pl.DataFrame
) -> Iterator[Scenario]:
    """Models of one city or park, asked about the same and about photos that are plainly of other places."""
    table_block, query_block = (
        cells_of(rows["latitude"], rows["longitude"]) >> 20 for rows in (table, queries)
    )
    blocks, counts = np.unique(query_block, return_counts=True)
    for block in blocks[np.argsort(-counts)[:5]]:
        near, asked = table.filter(table_block == block), queries.filter(query_block == block)
        yield from _held_out(corpus, "one place", near, asked, 0.2, folds=5, used=1)
        strangers = elsewhere.filter(pl.col("tags").list.len() > 1).sample(150, seed=int(block))
        yield Scenario("world", "one place", strangers, 0.3, [term_model_of(near)], form="tagged")
