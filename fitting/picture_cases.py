"""What the pixel weights have to serve: pictures with much text or none, and many known pictures or none."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from fitting.corpora import FILES, read_corpora
from fitting.rewriting import as_bare_files, jittered
from fitting.scenario import Scenario
from fitting.scenarios import scenarios
from fitting.stages import Case, fit_stage, held_out
from fitting.text import TEXT, text_cases
from wherefrom import gazetteer
from wherefrom.evaluation.split import owner_folds
from wherefrom.fusion.pixels.picture_index import Collector, PictureIndex
from wherefrom.fusion.pixels.stage import QueryEmbeddings
from wherefrom.fusion.stage import Answers, Networks
from wherefrom.pipeline.inputs import Reader
from wherefrom.vision.networks import NetworkFiles

FOLDS = 5
NO_INDEX, NO_TEXT = "none", "no text"
_OWNERS_A_LIBRARY = 12


@dataclass(frozen=True)
class PictureCase:
    case: Case
    own: Answers
    seen: QueryEmbeddings
    indexes: list[PictureIndex]


def text_networks_without_photos(data: Path) -> Networks:
    """So that the text of the pictured rows is as new to the text stage as a user's would be."""
    corpora = read_corpora(data)
    owners = corpora["photos"]["owner"].unique().to_list()
    unseen = ~pl.col("owner").is_in(owners).fill_null(False) & pl.col("corpus").ne_missing(
        list(FILES).index("photos")
    )
    kept = [(each, each.queries.filter(unseen)) for each in scenarios(corpora)]
    return fit_stage(TEXT, text_cases([Case(each, rows) for each, rows in kept if rows.height]))


def pictured_rows(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Ordinary photos and the landmarks' training split, each row with a `fold` and a `share` of weight."""
    photos, landmarks = (
        Reader().read(data / file).items for file in (FILES["photos"], "landmarks/train.csv")
    )
    photos = photos.with_columns(
        fold=owner_folds(photos["owner"], FOLDS, seed=0).astype(np.int64),
        share=(10 / pl.len().over("owner")).sqrt().clip(0, 1),
    )
    # A landmark's pictures all have its own position, which would teach radii too small for real photos.
    landmarks = landmarks.with_columns(
        fold=pl.col("latitude").rank("dense").cast(pl.Int64) % FOLDS, share=1.0
    )
    return photos, jittered(landmarks.with_columns(site=pl.col("latitude").rank("dense")), km=0.3)


def picture_cases(
    photos: pl.DataFrame, landmarks: pl.DataFrame, network: NetworkFiles, text: Networks
) -> Iterator[PictureCase]:
    numbers = count()
    for corpus, model, weight, queries, known in _situations(photos, landmarks):
        for fold, asked in queries.partition_by("fold", as_dict=True).items():
            collector = Collector()
            collector.noted(known(fold[0]))
            indexes = collector.indexes(network)
            seen = QueryEmbeddings.of(asked, network, indexes)
            assert seen is not None and len(seen.row) == asked.height
            for form, share, rows in _forms(asked) if corpus == "photos" else [(NO_TEXT, 1.0, asked)]:
                rows = rows.with_columns(number=pl.Series([next(numbers) for _ in range(rows.height)]))
                case = Case(Scenario(corpus, model, rows, weight * share, form=form), rows, fold[0])
                yield PictureCase(case, held_out(text_cases([case])[0], text)[0], seen, indexes)


def _situations(photos: pl.DataFrame, landmarks: pl.DataFrame) -> Iterator[tuple]:
    """The corpus, a name for the known pictures, a weight, the queries, and each fold's known pictures."""
    fold, turn = pl.col("fold"), pl.int_range(pl.len())
    yield "photos", NO_INDEX, 1.0, photos, lambda held: photos.clear()
    yield "photos", "other owners", 0.7, photos, lambda held: photos.filter(fold != held)
    yield "photos", "landmarks", 0.15, photos, lambda held: landmarks
    yield "photos", "a few", 0.15, photos, lambda held: photos.filter(fold != held).sample(12, seed=held)
    # Several owners make one library, since a real one holds many more trips than one owner's rows here.
    library = photos.with_columns(
        day=pl.struct("owner", pl.col("taken").dt.date()).rank("dense"),
        owner=(pl.col("owner").rank("dense") % (photos["owner"].n_unique() // _OWNERS_A_LIBRARY // 2)).cast(
            pl.String
        )
        + "/"
        + fold.cast(pl.String),
    )
    for name, is_hidden in (("other days", pl.col("day") % 2 == 0), ("own photos", turn % 2 == 0)):
        for hidden in (is_hidden, ~is_hidden):
            given = library.filter(~hidden)
            yield (
                "photos",
                name,
                0.15,
                library.filter(hidden),
                lambda held, given=given: given.filter(fold == held),
            )
    yield "landmarks", NO_INDEX, 0.05, landmarks, lambda held: photos.clear()
    yield "landmarks", "other landmarks", 0.05, landmarks, lambda held: landmarks.filter(fold != held)
    for hidden in (turn % 2 == 0, turn % 2 == 1):
        given = landmarks.filter(~hidden)
        few = pl.concat([given.filter(turn.over("site") < 2).drop("site"), photos])
        yield "landmarks", "landmarks", 0.1, landmarks.filter(hidden), lambda held, given=given: given
        yield "landmarks", "photos and a few", 0.05, landmarks.filter(hidden), lambda held, few=few: few


def _forms(rows: pl.DataFrame) -> Iterator[tuple[str, float, pl.DataFrame]]:
    no_title, tags = pl.lit(None, pl.String), pl.col("tags")
    yield "as written", 1.0, rows
    yield NO_TEXT, 1.0, as_bare_files(rows)
    yield "title", 0.4, rows.with_columns(tags=tags.list.head(0))
    # Real tags are seldom ambiguous. A bare name is at times, and so is one beside a stranger's.
    town = (
        gazetteer.packaged_only()
        .describe(*(rows[name].to_numpy() for name in ("latitude", "longitude")), np.zeros(rows.height))[
            "place_town"
        ]
        .fill_null("")
    )
    for names in ([town], [town, town.shuffle(seed=0)]):
        listed = pl.concat_list([each.alias(str(at)) for at, each in enumerate(names)])
        yield (
            "town names",
            0.12,
            rows.with_columns(title=no_title, tags=listed.list.sample(fraction=1, shuffle=True, seed=0)),
        )
    for seed, most in enumerate((1, 1, 2)):
        some = tags.list.sample(pl.min_horizontal(most, tags.list.len()), seed=seed)
        yield "few tags", 0.25, rows.with_columns(title=no_title, tags=some)
