"""`fusion` as a method: train it, place items with it, save and load it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.kernels import Array, in_threads
from wherefrom.core.resources import Resources
from wherefrom.core.sphere import points_km
from wherefrom.errors import logger
from wherefrom.fusion import output
from wherefrom.fusion.candidates import SHORTLIST
from wherefrom.fusion.journey.stage import JourneyStage
from wherefrom.fusion.network import shipped_networks
from wherefrom.fusion.pixels.picture_index import Collector, PictureIndex, chosen_network
from wherefrom.fusion.pixels.stage import PixelStage
from wherefrom.fusion.stage import Answers, Context, Stage, run_stage
from wherefrom.fusion.store.build import SavedTermModel, TermModel, learn
from wherefrom.fusion.text import collection
from wherefrom.fusion.text.columns import LimitedGivenTermsStage, LimitedTextStage, stated_areas
from wherefrom.fusion.text.localities import COORDINATES, offset_localities
from wherefrom.gazetteer.area import named_area
from wherefrom.progress import progress
from wherefrom.request import OPTIONS, Capabilities, Collection, Request, seconds_of
from wherefrom.storage.arrays import read_record

TEXT_STAGES: list[type[Stage[Any]]] = [LimitedTextStage, LimitedGivenTermsStage]
STAGES: list[type[Stage[Any]]] = [*TEXT_STAGES, PixelStage, JourneyStage]

_Result = TypeVar("_Result")

BATCH_ROWS = 3072
_WORTH_A_BAR = 8  # batches
_NO_PICTURES = "There is no picture to look at: none of the rows to place has a path."
_NOT_ASKED = "This model was trained on pictures too. Add --pixels to use them."


class Fusion:
    name: ClassVar[str] = "fusion"
    capabilities = Capabilities(
        options=OPTIONS, reads_titles=True, is_incremental=True, places_rows_apart=True
    )

    def __init__(
        self,
        *models: SavedTermModel,
        indexes: Sequence[PictureIndex] = (),
        given: SavedTermModel | None = None,
    ) -> None:
        """`given` is learned from the rows beside the queries, whose pictures come last in `indexes`."""
        self._given = given
        self._models, self._indexes, self._has_reminded = models, indexes, False

    @classmethod
    def fit(
        cls,
        batches: Iterable[pl.DataFrame],
        *,
        resources: Resources | None = None,
        base: "Fusion | None" = None,
        pixels: bool = False,
        network: str | None = None,
    ) -> Self:
        """With `base`, the result is as if its rows had been among the batches."""
        earlier, indexes = (base._models[:1], base._indexes[:1]) if base else ((), ())
        if not pixels:
            if indexes:
                logger.warning("The model keeps its pictures. The new rows' are added only with --pixels.")
            return cls(learn(batches, resources, *earlier), indexes=indexes)
        files = chosen_network(network, indexes)
        collector = Collector()
        models = learn(map(collector.noted, batches), resources, *earlier)
        return cls(
            models, indexes=collector.indexes(files, resources.scratch if resources else None, *indexes)
        )

    @classmethod
    def settings_class(cls) -> None:
        """It has no settings."""

    @property
    def has_pictures(self) -> bool:
        return bool(self._indexes)

    def knows(self, owners: pl.Series) -> Array:
        """Whether it was trained on each owner's photos."""
        known = np.zeros(len(owners), bool)
        for each in self._models:
            known |= each.model.history.knows(owners)
        return known

    def with_context(
        self, given: Iterable[pl.DataFrame], request: Request, resources: Resources | None = None
    ) -> Self:
        """A copy for which these geotagged items are evidence too."""
        batches = (batch for batch in given if batch.height)
        first = next(batches, None)
        if first is None:
            return self
        pixels = request.pixels
        network = chosen_network(request.network_name, self._indexes).name if pixels else None
        more = self.fit(chain([first], batches), resources=resources, pixels=pixels, network=network)
        return type(self)(*self._models, indexes=[*self._indexes, *more._indexes], given=more._models[0])

    def write(self, folder: Path) -> None:
        for number, model in enumerate(self._models):
            model.write(folder / f"knowledge-{number}")
        if self._given:
            self._given.write(folder / "given")
        for number, index in enumerate(self._indexes):
            index.write(folder / f"album-{number}")

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved, indexes = (sorted(folder.glob(f"{kind}-[0-9]")) for kind in ("knowledge", "album"))
        models = (SavedTermModel(read_record(each, TermModel)) for each in saved)
        given = (
            SavedTermModel(read_record(folder / "given", TermModel)) if (folder / "given").exists() else None
        )
        return cls(*models, indexes=[PictureIndex.read(each) for each in indexes], given=given)

    def surveyed(self, sample: pl.DataFrame, request: Request) -> Request:
        """With where the table lies that `sample_of` took these rows from."""
        if sample.height < collection.LEAST_ROWS:
            return replace(request, collection=Collection())
        places = gazetteer.load()
        area = None if request.within is None else named_area(places, request.within)
        models = [each.model for each in self._models]
        found = collection.survey(
            Context(items=sample, gazetteer=places, area=area, term_models=models), _read_text
        )
        if found.circle:
            logger.warning(
                "Assuming that %s. Give --independent if they are unrelated.",
                collection.assumption(places, found),
            )
        return replace(request, collection=found)

    def place(self, queries: pl.DataFrame, given: pl.DataFrame, request: Request) -> pl.DataFrame:
        places, always, alternatives = gazetteer.load(), request.always, request.alternatives
        area = None if request.within is None else named_area(places, request.within)
        known, pixels = self, self._uses_pixels(queries, asked=request.pixels)
        if request.tracks is not None:  # whoever gives a track says that the rows were taken along it
            queries, given = (rows.with_columns(pl.col("owner").fill_null("")) for rows in (queries, given))
        is_one_owners = (
            pl.concat([queries["owner"], given["owner"]]).n_unique() == 1 and not queries["owner"].has_nulls()
            if given.height
            else False
        )
        if given.height and queries.height and self._given is None and (pixels or not is_one_owners):
            known = self.with_context(
                [given], request if pixels else replace(request, pixels=False, network=None)
            )
        given_terms = known._given.model if known._given else None
        if given_terms and given_terms.owners == 1 and given_terms.history.knows(queries["owner"]).all():
            given_terms = None  # an owner's own words are a matter for their journey
        context = Context(
            items=queries,
            gazetteer=places,
            area=area,
            term_models=[each.model for each in known._models],
            picture_indexes=known._indexes,
            image_network=chosen_network(request.network_name, known._indexes) if pixels else None,
            tracks=request.tracks,
            given=given,
            given_terms=given_terms,
            clock_offsets={
                name: seconds_of(offset) for name, offset in (request.clock_offsets or {}).items()
            },
            carriers=request.carriers or {},
            scanners=request.scanners or (),
            home=points_km(*request.home) if isinstance(request.home, tuple) else None,
        )
        table = request.collection or Collection()
        stated = stated_areas(queries, places, table.loose, area)
        context = collection.with_areas(context, stated)
        is_large = queries.height > BATCH_ROWS
        is_only_text = not pixels and request.home is None and queries["owner"].null_count() == queries.height
        answers = Answers.blank(queries.height, max(alternatives, 1 if is_only_text else SHORTLIST))
        for step in _steps(TEXT_STAGES, context, answers):
            step()
        belongs = collection.reread(context, answers, table, _read_text)
        collection.widen_for_references(context, answers, belongs)
        offset_localities(context, answers)
        spelled_out = np.flatnonzero(answers.source == COORDINATES)
        as_written = answers.take(spelled_out)
        for step in _steps(STAGES[len(TEXT_STAGES) :], context, answers):
            step()
        collection.settle(context, answers, stated, table, belongs)
        answers.put(spelled_out, as_written)  # coordinates inform the other rows, but do not follow them
        if area is not None:
            narrowed = np.minimum(answers.radius_km, area.width_km)
            answers.radius_km[:] = np.where(answers.is_answered, narrowed, area.width_km)
            np.minimum(answers.place_radius_km, answers.radius_km, out=answers.place_radius_km)

        def columns(start: int, end: int) -> pl.DataFrame:
            some = answers.take(slice(start, end))
            more = [output.alternatives(some, places, alternatives)] if alternatives else []
            more += [output.reasons(some, always=always)] if request.reasons else []
            return output.estimates(some, places, always=always, details=request.details).hstack(more)

        return pl.concat(_in_batches(columns, queries.height)) if is_large else columns(0, queries.height)

    def _uses_pixels(self, queries: pl.DataFrame, *, asked: bool) -> bool:
        if not (asked or self._indexes) or queries.is_empty():
            return False
        has_paths = queries["path"].null_count() < queries.height
        if asked != has_paths and not self._has_reminded:
            self._has_reminded = True
            logger.warning(_NO_PICTURES if asked else _NOT_ASKED)
        return asked and has_paths


def _steps(
    stages: Iterable[type[Stage[Any]]], context: Context, answers: Answers
) -> Iterator[Callable[[], object]]:
    """A call for each stage that has work, to be made before the next is drawn."""
    rows = context.items.height
    for kind in stages:
        if stage := kind.prepare(context, answers):
            step = partial(run_stage, stage, answers=answers, networks=shipped_networks(kind.weights_file))
            yield partial(_in_batches, step, rows) if rows > BATCH_ROWS else partial(step, 0, rows)
            stage.finish(answers)


def _read_text(context: Context, listed: int) -> Answers:
    answers = Answers.blank(context.items.height, listed)
    for step in _steps(TEXT_STAGES, context, answers):
        step()
    return answers


def _in_batches(work: Callable[[int, int], _Result], rows: int) -> list[_Result]:
    """`work` is given the start and the end of each batch."""
    starts, results = range(0, rows, BATCH_ROWS), []
    with progress("Placing", len(starts), shown=len(starts) > _WORTH_A_BAR) as advance:
        for result in in_threads(lambda start: work(start, min(start + BATCH_ROWS, rows)), starts):
            results.append(result)
            advance(1)
    return results
