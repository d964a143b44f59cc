"""`fusion` as a method: train it, place items with it, save and load it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import polars as pl

from wherefrom import gazetteer
from wherefrom.fusion.evidence import Query, Source
from wherefrom.fusion.learned.knowledge import Knowledge
from wherefrom.fusion.network import Network, read_networks
from wherefrom.fusion.sources.names import GazetteerSource
from wherefrom.fusion.sources.prior import PriorSource
from wherefrom.fusion.sources.terms import TermSource
from wherefrom.fusion.verdict import Verdict
from wherefrom.kernels import in_threads
from wherefrom.storage.records import read_record, write_record

BATCH_ROWS = 2048

_shipped_networks = functools.cache(read_networks)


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

    def sources(self, given: pl.DataFrame) -> Sequence[Source]:
        """`given` are the rows beside the query that have a position."""
        learned = [self._knowledge, Knowledge.of([given]) if given.height else None]
        terms: list[Source] = [TermSource(each) for each in learned if each is not None]
        return [GazetteerSource(), PriorSource(), *terms]

    def place(self, items: pl.DataFrame, *, always: bool) -> pl.DataFrame:
        given = items.clear()
        if items["latitude"].null_count() < items.height:
            given, items = (items.filter(pl.col("latitude").is_null() == wanted) for wanted in (False, True))
        places, networks = gazetteer.load(), self._networks or _shipped_networks()
        sources = self.sources(given if items.height else items)

        def place_batch(start: int) -> pl.DataFrame:
            query = Query.of(items.slice(start, BATCH_ROWS), places)
            return Verdict.of(query, sources, networks).estimates(query, networks, always=always)

        return pl.concat(in_threads(place_batch, range(0, max(items.height, 1), BATCH_ROWS)))
