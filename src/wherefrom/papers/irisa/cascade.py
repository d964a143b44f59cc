"""What both methods do around their matching of tags: each step places what the ones before could not."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array, in_threads
from wherefrom.papers.answers import Answers
from wherefrom.papers.corpus import Corpus, owner_keys
from wherefrom.papers.irisa.cleaning import cleaned_tags, home_town_tags
from wherefrom.papers.irisa.contacts import read_contacts
from wherefrom.papers.irisa.medoid import NOWHERE, medoids
from wherefrom.papers.irisa.people import OwnerPoints, People, contact_points, usual_points
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.settings import IrisaSettings
from wherefrom.papers.irisa.tag_sets import distinct_sets
from wherefrom.papers.irisa.towns import town_items
from wherefrom.papers.irisa.training_tags import TrainingTags
from wherefrom.papers.irisa.visual import PRIOR, STEP, Seeing
from wherefrom.papers.vocabulary import Vocabulary
from wherefrom.sphere import positions
from wherefrom.tag_lists import NO_TAGS

BATCH_ROWS = 256


class TagIndex(Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def weight(self) -> Array: ...


class Found(NamedTuple):
    """A step's answers, one for each query that it was given."""

    vectors: Array  # NaN where it has none
    evidence: pl.Series | str


Step = Callable[[pl.DataFrame], Found]

_Settings = TypeVar("_Settings", bound=IrisaSettings)
_Index = TypeVar("_Index", bound=TagIndex)


class Cascade(Seeing[_Settings], Generic[_Settings, _Index]):
    """`Learned` holds `vectors`, `prior`, `people`, and an index each for `machine_tags` and `tags`."""

    @classmethod
    @abstractmethod
    def index(cls, tags: TrainingTags, points: Points, settings: _Settings, *, machine: bool) -> _Index:
        """Learn from one column of tags."""

    @abstractmethod
    def match(self, index: _Index, queries: sparse.csr_array) -> Array:
        """The point, or `NOWHERE`, for each row of a boolean matrix of queries by the index's tags."""

    def steps(self, given: pl.DataFrame) -> Mapping[str, Step]:
        """By the name that `estimated_by` shows, in order. The prior follows."""
        model = self.learned
        usual = "the owner's most frequent position"
        visual: dict[str, Step] = {STEP: lambda rows: Found(*self._matcher.placed(rows["path"]))}
        return {
            "machine tags": lambda rows: self._by_tags(model.machine_tags, rows, rows["machine_tags"]),
            "tags": lambda rows: self._by_tags(model.tags, rows, rows["tags"]),
            "owner": lambda rows: Found(
                _usual_vectors(rows, given, model.people.usual, model.vectors), usual
            ),
            "contacts": lambda rows: Found(
                _at(model.vectors, model.people.by_contacts.lookup(owner_keys(rows["owner"]))),
                "the medoid of the contacts' usual positions",
            ),
            "home town": lambda rows: self._by_tags(model.tags, rows, home_town_tags(rows["hometown"])),
            **(visual if self.uses_pixels else {}),
        }

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: _Settings) -> Any:
        pairs = read_contacts(settings.contacts)  # first, so that a bad file fails before the long pass
        towns = [town_items(settings.gazetteer_population)] if settings.gazetteer else []
        clean = partial(cleaned_tags, stop_words=settings.stop_words)
        corpus = Corpus.of(_read(chain(batches, towns), settings), {"machine_tags": clean, "tags": clean})
        photos = len(corpus) - sum(part.height for part in towns)
        points = Points.of(corpus.latitude, corpus.longitude)
        usual = usual_points(corpus.owner, points)
        point, times = np.unique(points.of_item[:photos], return_counts=True)
        indexes = {
            column: cls.index(
                TrainingTags.of(tagging, points, photos=photos, spread_pairs=settings.spread_pairs),
                points,
                settings,
                machine=column == "machine_tags",
            )
            for column, tagging in corpus.taggings.items()
        }
        return cls.Learned(
            vectors=points.vectors,
            prior=medoids(points.vectors, np.array([0, len(point)]), point, times),
            people=People(usual, contact_points(*pairs, usual, points)),
            **indexes,
        )

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        vectors = np.repeat(self.learned.vectors[self.learned.prior], queries.height, axis=0)
        steps = pl.repeat("prior", queries.height, eager=True)
        evidence = pl.repeat(PRIOR, queries.height, eager=True)
        waiting = np.arange(queries.height)
        for name, step in self.steps(given).items():
            found = step(queries[waiting])
            placed = ~np.isnan(found.vectors[:, 0])
            if placed.any():
                rows, why = waiting[placed], found.evidence
                vectors[rows] = found.vectors[placed]
                steps.scatter(rows, name)
                evidence.scatter(rows, why if isinstance(why, str) else why.filter(placed))
            waiting = waiting[~placed]
            if not len(waiting):
                break
        return Answers(*positions(vectors), steps, evidence)

    def _by_tags(self, index: _Index, rows: pl.DataFrame, cells: pl.Series) -> Found:
        clean = partial(cleaned_tags, stop_words=self.settings.stop_words)
        queries = index.vocabulary.match(Corpus.of([rows.with_columns(tags=cells)], {"tags": clean}).tags)
        sets, of_row = distinct_sets(queries, index.vocabulary.lookup.keys)
        parts = (sets[start : start + BATCH_ROWS] for start in range(0, sets.shape[0], BATCH_ROWS))
        point = np.concatenate(list(in_threads(partial(self.match, index), parts)))
        evidence = index.vocabulary.evidence(queries, index.weight[queries.indices])
        return Found(_at(self.learned.vectors, point[of_row]), evidence)


def _read(batches: Iterable[pl.DataFrame], settings: IrisaSettings) -> Iterator[pl.DataFrame]:
    for items in batches:
        yield items if settings.machine_tags else items.with_columns(machine_tags=NO_TAGS)


def _usual_vectors(rows: pl.DataFrame, given: pl.DataFrame, trained: OwnerPoints, vectors: Array) -> Array:
    """From the training items, or else from the owner's rows beside the query."""
    owner = owner_keys(rows["owner"])
    beside = Points.of(given["latitude"].to_numpy(), given["longitude"].to_numpy())
    from_given = _at(beside.vectors, usual_points(owner_keys(given["owner"]), beside).lookup(owner))
    from_training = _at(vectors, trained.lookup(owner))
    return np.where(np.isnan(from_training), from_given, from_training)


def _at(vectors: Array, point: Array) -> Array:
    found = np.full((len(point), 3), np.nan)
    found[point != NOWHERE] = vectors[point[point != NOWHERE]]
    return found
