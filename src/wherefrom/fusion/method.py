"""`fusion` as a method: train it, place items with it, save and load it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.errors import InputError
from wherefrom.fusion import estimates
from wherefrom.fusion.answers import Answers
from wherefrom.fusion.evidence import Query, Source
from wherefrom.fusion.learned.knowledge import Knowledge
from wherefrom.fusion.learned.learning import Stored, learn
from wherefrom.fusion.network import read_networks
from wherefrom.fusion.owner.companions import Companions
from wherefrom.fusion.owner.photos import NOBODY, Photos
from wherefrom.fusion.owner.second_pass import by_owner
from wherefrom.fusion.pixels.album import Album, chosen_network
from wherefrom.fusion.sources.names import GazetteerSource
from wherefrom.fusion.sources.prior import PriorSource
from wherefrom.fusion.sources.terms import TermSource
from wherefrom.fusion.text_pass import SHORTLIST, by_text
from wherefrom.gazetteer.area import Area, named_area
from wherefrom.kernels import Array, in_threads
from wherefrom.problems import logger
from wherefrom.progress import progress
from wherefrom.resources import Resources
from wherefrom.sphere import positions
from wherefrom.storage.records import read_record

if TYPE_CHECKING:
    from wherefrom.fusion.pixels.looking import Looker

BATCH_ROWS = 3072
_MOST_ON_A_TRACK = 50  # owners
_WORTH_A_BAR = 8  # batches
_NO_PICTURES = "There is no picture to look at: none of the rows to place has a path."
_NOT_ASKED = "This model was trained on pictures too. Add --pixels to use them."

_shipped_networks = functools.cache(read_networks)


def sources_of(learned: Sequence[Knowledge]) -> list[Source]:
    terms: list[Source] = [TermSource(each) for each in learned]
    return [GazetteerSource(), PriorSource(), *terms]


def companions_of(
    placed: Photos,
    learned: Sequence[Knowledge],
    area: Area | None = None,
    tracks: pl.DataFrame | None = None,
    clock_offsets: Mapping[str, int] | None = None,
) -> Companions:
    """The photos just placed come first, then their owners' geotagged ones and tracks."""
    owners = np.unique(placed.owner[placed.owner != NOBODY])
    parts = [placed, *(Photos.geotagged(each.history, owners) for each in learned)]
    if tracks is not None:
        if len(owners) > _MOST_ON_A_TRACK:
            raise InputError(
                f"A track applies to every owner in the input, so there can be {_MOST_ON_A_TRACK} at most."
            )
        parts += [Photos.tracked(tracks, owner) for owner in owners]
    photos = Photos.joined(parts).with_clocks_set(clock_offsets or {})
    if area is not None:
        photos = photos._replace(can_lead=photos.can_lead & area.holds(*positions(photos.point)))
    return Companions(photos)


class Fusion:
    name: ClassVar[str] = "fusion"

    def __init__(self, *stored: Stored, albums: Sequence[Album] = ()) -> None:
        """What was trained comes first, then any rows given beside the query."""
        self._stored, self._albums, self._has_reminded = stored, albums, False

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
        earlier, albums = (base._stored[:1], base._albums[:1]) if base else ((), ())
        if not pixels:
            if albums:
                logger.warning("The model keeps its pictures. The new rows' are added only with --pixels.")
            return cls(learn(batches, resources, *earlier), albums=albums)
        files = chosen_network(network, albums)
        from wherefrom.fusion.pixels.collecting import Collector

        collector = Collector()
        stored = learn(map(collector.noted, batches), resources, *earlier)
        return cls(stored, albums=collector.albums(files, resources.scratch if resources else None, *albums))

    @property
    def has_pictures(self) -> bool:
        return bool(self._albums)

    def knows(self, owners: pl.Series) -> Array:
        """Whether it was trained on each owner's photos."""
        known = np.zeros(len(owners), bool)
        for each in self._stored:
            known |= each.knowledge.history.knows(owners)
        return known

    def beside(
        self,
        given: Iterable[pl.DataFrame],
        resources: Resources | None = None,
        *,
        pixels: bool = False,
        network: str | None = None,
    ) -> Self:
        """A copy for which these geotagged items are evidence too."""
        batches = (batch for batch in given if batch.height)
        first = next(batches, None)
        if first is None:
            return self
        network = chosen_network(network, self._albums).name if pixels else None
        more = self.fit(chain([first], batches), resources=resources, pixels=pixels, network=network)
        return type(self)(*self._stored, *more._stored, albums=[*self._albums, *more._albums])

    def write(self, folder: Path) -> None:
        for number, stored in enumerate(self._stored):
            stored.write(folder / f"knowledge-{number}")
        for number, album in enumerate(self._albums):
            album.write(folder / f"album-{number}")

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved, albums = (sorted(folder.glob(f"{kind}-[0-9]")) for kind in ("knowledge", "album"))
        stored = (Stored(read_record(each, Knowledge)) for each in saved)
        return cls(*stored, albums=[Album.read(each) for each in albums])

    def place(
        self,
        items: pl.DataFrame,
        *,
        always: bool,
        details: bool = True,
        within: str | None = None,
        alternatives: int = 0,
        tracks: pl.DataFrame | None = None,
        clock_offsets: Mapping[str, int] | None = None,
        pixels: bool = False,
        network: str | None = None,
    ) -> pl.DataFrame:
        places, networks = gazetteer.load(), _shipped_networks()
        area = None if within is None else named_area(places, within)
        known, pixels = self, self._looks_at(items, asked=pixels)
        if tracks is not None:  # whoever gives a track says that the rows were taken along it
            items = items.with_columns(pl.col("owner").fill_null(""))
        if items["latitude"].null_count() < items.height:
            given, items = (items.filter(pl.col("latitude").is_null() == wanted) for wanted in (False, True))
            known = self.beside([given] if items.height else [], pixels=pixels, network=network)
        learned = [each.knowledge for each in known._stored]
        looker = known._looker(items, network, area) if pixels else None
        sources, has_owners = sources_of(learned), items["owner"].null_count() < items.height

        def first_pass(rows: slice) -> tuple[Answers, Array, Photos | None]:
            query = Query.of(items[rows], places, area)
            listed = max(alternatives, SHORTLIST if has_owners or looker else 1)
            verdict = by_text(query, sources, networks, listed)
            radius = verdict.radius_km(networks["calibration"])
            if looker is not None:
                looker.revise(verdict.answers, radius, rows.start)
            photos = Photos.placed(query, verdict.answers) if has_owners else None
            return verdict.answers, radius, photos

        batches = [slice(start, start + BATCH_ROWS) for start in range(0, max(items.height, 1), BATCH_ROWS)]
        passed = []
        with progress("Placing", items.height, shown=len(batches) > _WORTH_A_BAR) as advance:
            for batch in in_threads(first_pass, batches):
                passed.append(batch)
                advance(len(batch[1]))
        photos = [each for _, _, each in passed if each is not None]
        companions = (
            companions_of(Photos.joined(photos), learned, area, tracks, clock_offsets) if photos else None
        )

        def finish(batch: int) -> pl.DataFrame:
            answers, radius, _ = passed[batch]
            start = batches[batch].start
            if companions is not None and len(row := companions.followers(start, start + len(radius))):
                verdict = by_owner(start + row, answers.take(row), companions, places, networks)
                answers.replace_rows(row, verdict.answers)
                radius[row] = verdict.radius_km(networks["owner_calibration"])
            if area is not None:
                radius = np.where(answers.is_answered, np.minimum(radius, area.width_km), area.width_km)
            frame = estimates.estimates(answers, radius, places, always=always, details=details)
            return (
                frame.with_columns(estimates.alternatives(answers, places, alternatives))
                if alternatives
                else frame
            )

        frames = list(in_threads(finish, range(len(batches))))
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    def _looks_at(self, items: pl.DataFrame, *, asked: bool) -> bool:
        if not (asked or self._albums) or items["latitude"].null_count() == 0:
            return False
        has_paths = bool((items["path"].is_not_null() & items["latitude"].is_null()).any())
        if asked != has_paths and not self._has_reminded:
            self._has_reminded = True
            logger.warning(_NO_PICTURES if asked else _NOT_ASKED)
        return asked and has_paths

    def _looker(self, items: pl.DataFrame, network: str | None, area: Area | None) -> "Looker":
        files = chosen_network(network, self._albums)
        from wherefrom.fusion.pixels.looking import Looker  # once its libraries are known to be there

        return Looker(items, files, self._albums, area)
