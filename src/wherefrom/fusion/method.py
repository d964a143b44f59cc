"""`fusion` as a method: train it, place items with it, save and load it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.fusion import estimates
from wherefrom.fusion.answers import Answers
from wherefrom.fusion.evidence import Query, Source
from wherefrom.fusion.learned.knowledge import Knowledge
from wherefrom.fusion.network import Network, read_networks
from wherefrom.fusion.owner.companions import Companions
from wherefrom.fusion.owner.photos import NOBODY, Photos
from wherefrom.fusion.owner.second_pass import by_owner
from wherefrom.fusion.sources.names import GazetteerSource
from wherefrom.fusion.sources.prior import PriorSource
from wherefrom.fusion.sources.terms import TermSource
from wherefrom.fusion.text_pass import SHORTLIST, by_text
from wherefrom.gazetteer.area import Area, named_area
from wherefrom.kernels import Array, in_threads
from wherefrom.sphere import positions
from wherefrom.storage.records import read_record, write_record

BATCH_ROWS = 2048

_shipped_networks = functools.cache(read_networks)


def sources_of(learned: Sequence[Knowledge]) -> list[Source]:
    terms: list[Source] = [TermSource(each) for each in learned]
    return [GazetteerSource(), PriorSource(), *terms]


def companions_of(placed: Photos, learned: Sequence[Knowledge], area: Area | None = None) -> Companions:
    """The photos just placed come first, then their owners' geotagged ones."""
    owners = np.unique(placed.owner[placed.owner != NOBODY])
    photos = Photos.joined([placed, *(Photos.geotagged(each.exemplars, owners) for each in learned)])
    if area is not None:
        photos = photos._replace(can_lead=photos.can_lead & area.holds(*positions(photos.point)))
    return Companions(photos)


class Fusion:
    name: ClassVar[str] = "fusion"

    def __init__(
        self, knowledge: Knowledge | None = None, networks: Mapping[str, Network] | None = None
    ) -> None:
        self._knowledge = knowledge
        self._networks = networks

    @classmethod
    def fit(cls, batches: Iterable[pl.DataFrame]) -> Self:
        return cls(Knowledge.of(batches))

    def write(self, folder: Path) -> None:
        if self._knowledge is not None:
            write_record(folder / "knowledge", self._knowledge)

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved = folder / "knowledge"
        return cls(read_record(saved, Knowledge) if saved.is_dir() else None)

    def place(
        self, items: pl.DataFrame, *, always: bool, within: str | None = None, alternatives: int = 0
    ) -> pl.DataFrame:
        places, networks = gazetteer.load(), self._networks or _shipped_networks()
        area = None if within is None else named_area(places, within)
        learned = [] if self._knowledge is None else [self._knowledge]
        if items["latitude"].null_count() < items.height:
            given, items = (items.filter(pl.col("latitude").is_null() == wanted) for wanted in (False, True))
            learned += [Knowledge.of([given])] if items.height else []
        sources, has_owners = sources_of(learned), items["owner"].null_count() < items.height

        def first_pass(rows: slice) -> tuple[Answers, Array, Photos | None]:
            query = Query.of(items[rows], places, area)
            verdict = by_text(query, sources, networks, max(alternatives, SHORTLIST))
            photos = Photos.placed(query, verdict.answers) if has_owners else None
            return verdict.answers, verdict.radius_km(networks["calibration"]), photos

        batches = [slice(start, start + BATCH_ROWS) for start in range(0, max(items.height, 1), BATCH_ROWS)]
        passed = list(in_threads(first_pass, batches))
        photos = [each for _, _, each in passed if each is not None]
        companions = companions_of(Photos.joined(photos), learned, area) if photos else None

        def finish(batch: int) -> pl.DataFrame:
            answers, radius, _ = passed[batch]
            start = batches[batch].start
            if companions is not None and len(row := companions.followers(start, start + len(radius))):
                verdict = by_owner(start + row, answers.take(row), companions, places, networks)
                answers = answers.replaced(row, verdict.answers)
                radius[row] = verdict.radius_km(networks["owner_calibration"])
            if area is not None:
                radius = np.minimum(radius, area.width_km)
            frame = estimates.estimates(answers, radius, places, always=always)
            return (
                frame.with_columns(estimates.alternatives(answers, places, alternatives))
                if alternatives
                else frame
            )

        return pl.concat(in_threads(finish, range(len(batches))))
