"""The cascade of steps that place a row, and `irisa-visual`, which is its step for pictures alone."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom import gazetteer
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, in_threads, offsets
from wherefrom.core.sphere import positions
from wherefrom.errors import InputError, logger, require
from wherefrom.formats import read_table
from wherefrom.gazetteer.schema import Kind
from wherefrom.items import to_items
from wherefrom.items.columns import fold, match_columns
from wherefrom.items.tags import NO_TAGS
from wherefrom.papers.base import VISUAL, Answers, MethodSettings, PaperMethod
from wherefrom.papers.corpus import NO_OWNER, Corpus, Vocabulary, owner_keys
from wherefrom.papers.irisa.points import NOWHERE, Points, medoids
from wherefrom.papers.irisa.settings import IrisaSettings, VisualSettings
from wherefrom.papers.irisa.tags import TrainingTags, cleaned_tags, distinct_sets, home_town_tags
from wherefrom.storage.arrays import read_record, write_record

if TYPE_CHECKING:
    from wherefrom.papers.irisa.pictures import Matcher, Pictures

STEP = "pixels"
PRIOR = "the medoid of all training positions"

_Visual = TypeVar("_Visual", bound=VisualSettings)


class PictureMethod(PaperMethod[_Visual, Any]):
    """A method that also learns from the training pictures, if it implies pixels or is set to use them."""

    pictures: "Pictures | None" = None

    @classmethod
    def fit(cls, batches: Iterable[pl.DataFrame], **settings: Any) -> Self:
        if not cls._wants_pixels(cls.Settings(**settings)):
            return super().fit(batches, **settings)
        from wherefrom.papers.irisa.pictures import Pictures

        pictured: list[pl.DataFrame] = []

        def passing() -> Iterator[pl.DataFrame]:
            for items in batches:
                pictured.append(items["path", "latitude", "longitude"].drop_nulls("path"))
                yield items

        method = super().fit(passing(), **settings)
        method.capabilities = VISUAL
        method.pictures = Pictures.of(pl.concat(pictured), method.settings)
        return method

    def write(self, folder: Path) -> None:
        super().write(folder)
        if self.pictures is not None:
            write_record(folder / "pictures", self.pictures)

    @classmethod
    def read(cls, folder: Path) -> Self:
        method = super().read(folder)
        if cls._wants_pixels(method.settings):
            from wherefrom.papers.irisa.pictures import Pictures

            method.capabilities = VISUAL
            method.pictures = read_record(folder / "pictures", Pictures)
        return method

    @classmethod
    def _wants_pixels(cls, settings: MethodSettings) -> bool:
        """Raises `InputError` if it does, and the libraries are missing."""
        if wanted := cls.capabilities.needs_pixels or asdict(settings).get("pixels", False):
            require("visual", cls.name if cls.capabilities.needs_pixels else f"{cls.name} with --pixels")
        return wanted

    @cached_property
    def _matcher(self) -> "Matcher":
        from wherefrom.papers.irisa.pictures import Matcher

        assert self.pictures is not None
        return Matcher(self.pictures, self.settings)


class VisualModel(NamedTuple):
    prior: Array


class IrisaVisual(PictureMethod[VisualSettings]):
    name, Settings, Learned, capabilities = "irisa-visual", VisualSettings, VisualModel, VISUAL

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: VisualSettings) -> VisualModel:
        points = Points.of(*pl.concat(items["latitude", "longitude"] for items in batches).to_numpy().T)
        return VisualModel(points.vectors[points.medoid()])

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        vectors, evidence = self._matcher.placed(queries["path"])
        unseen = evidence.is_null()
        vectors[unseen.to_numpy()] = self.learned.prior
        steps = pl.repeat(STEP, queries.height, eager=True).set(unseen, "prior")
        return Answers(*positions(vectors), steps, evidence.fill_null(f"no picture to go on: {PRIOR}"))


BATCH_ROWS = 256


def _read_contacts(path: str | None) -> tuple[Array, Array]:
    """The keys of each distinct owner and contact, from pairs or from a list of contacts a row."""
    if path is None:
        return np.empty(0, np.uint64), np.empty(0, np.uint64)
    table = read_table(path)
    for problem in table.problems:
        logger.warning("%s", problem)
    frame = table.frame
    owner = match_columns(frame.columns, {}).get("owner")
    contact = next((header for header in frame.columns if fold(header) in ("contact", "contacts")), None)
    if owner is None or contact is None:
        raise InputError(
            f"{table.name}: a table of contacts needs the columns owner and contact, or owner and contacts. "
            f"It has {', '.join(frame.columns)}."
        )
    pairs = frame.select(owner=pl.col(owner), contact=pl.col(contact))
    if fold(contact) == "contacts" or pairs["contact"].dtype == pl.List:
        lists = to_items(pairs.select(tags="contact"), tag_separator=",").frame["tags"]
        pairs = pairs.with_columns(contact=lists).explode("contact", empty_as_null=False)
    pairs = pl.DataFrame({column.name: _as_owners(column) for column in pairs}).drop_nulls().unique()
    return owner_keys(pairs["owner"]), owner_keys(pairs["contact"])


def _as_owners(cells: pl.Series) -> pl.Series:
    """Spelt as the items' owners are, so that the keys agree."""
    return to_items(pl.DataFrame({"owner": cells})).frame["owner"]


class OwnerPoints(NamedTuple):
    owners: KeyIndex
    point: Array

    def lookup(self, owner: Array) -> Array:
        """Each owner's point, or `NOWHERE`."""
        return np.append(self.point, NOWHERE)[self.owners.lookup(owner)]


class People(NamedTuple):
    usual: OwnerPoints
    by_contacts: OwnerPoints


def _usual_points(owner: Array, points: Points) -> OwnerPoints:
    """Each owner's most frequent point, or the medoid of those that tie."""
    commonest = (
        pl.DataFrame({"owner": owner, "point": points.of_item})
        .filter(pl.col("owner") != NO_OWNER)
        .group_by("owner", "point")
        .len()
        .filter(pl.col("len") == pl.col("len").max().over("owner"))
    )
    return _medoid_by_owner(commonest, points)


def _contact_points(owner: Array, contact: Array, usual: OwnerPoints, points: Points) -> OwnerPoints:
    """The medoid of the usual points of each owner's contacts."""
    pairs = pl.DataFrame({"owner": owner, "point": usual.lookup(contact)})
    return _medoid_by_owner(pairs.filter(pl.col("point") != NOWHERE), points)


def _medoid_by_owner(pairs: pl.DataFrame, points: Points) -> OwnerPoints:
    pairs = pairs.sort("owner", "point")
    owners, counts = np.unique(pairs["owner"].to_numpy(), return_counts=True)
    return OwnerPoints(
        KeyIndex.of(owners), medoids(points.vectors, offsets(counts), pairs["point"].to_numpy())
    )


def town_items(min_population: int) -> pl.DataFrame:
    """An ownerless item at each town, tagged with its name, its region's and its country's."""
    known = gazetteer.packaged_only()
    places = known.tables.places
    town = np.flatnonzero((places.kind == Kind.TOWN) & (places.population >= min_population))
    rows = known.labels_of(town).select(
        tags=pl.concat_list("place_town", "place_region", "place_country"),
        latitude=places.latitude[town].astype(np.float64),
        longitude=places.longitude[town].astype(np.float64),
    )
    return to_items(rows).frame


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


class Cascade(PictureMethod[_Settings], Generic[_Settings, _Index]):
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
            **(visual if self.has_pictures else {}),
        }

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: _Settings) -> Any:
        pairs = _read_contacts(settings.contacts)  # first, so that a bad file fails before the long pass
        towns = [town_items(settings.gazetteer_population)] if settings.gazetteer else []
        clean = partial(cleaned_tags, stop_words=settings.stop_words)
        corpus = Corpus.of(
            _with_chosen_tags(chain(batches, towns), settings), {"machine_tags": clean, "tags": clean}
        )
        photos = len(corpus) - sum(part.height for part in towns)
        points = Points.of(corpus.latitude, corpus.longitude)
        usual = _usual_points(corpus.owner, points)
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
            prior=points.medoid(photos),
            people=People(usual, _contact_points(*pairs, usual, points)),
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


def _with_chosen_tags(batches: Iterable[pl.DataFrame], settings: IrisaSettings) -> Iterator[pl.DataFrame]:
    for items in batches:
        yield items if settings.machine_tags else items.with_columns(machine_tags=NO_TAGS)


def _usual_vectors(rows: pl.DataFrame, given: pl.DataFrame, trained: OwnerPoints, vectors: Array) -> Array:
    """From the training items, or else from the owner's rows beside the query."""
    owner = owner_keys(rows["owner"])
    beside = Points.of(given["latitude"].to_numpy(), given["longitude"].to_numpy())
    from_given = _at(beside.vectors, _usual_points(owner_keys(given["owner"]), beside).lookup(owner))
    from_training = _at(vectors, trained.lookup(owner))
    return np.where(np.isnan(from_training), from_given, from_training)


def _at(vectors: Array, point: Array) -> Array:
    found = np.full((len(point), 3), np.nan)
    found[point != NOWHERE] = vectors[point[point != NOWHERE]]
    return found
