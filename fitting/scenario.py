"""Some queries, and what has been learned when they are asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from wherefrom.fusion.store.build import TermModel, learn
from wherefrom.items import ITEM_SCHEMA


@dataclass(frozen=True)
class Scenario:
    corpus: str  # that the queries come from
    model: str  # what was learned from; "none" for the gazetteer alone
    queries: pl.DataFrame
    weight: float  # of each query
    learned: Sequence[TermModel] = ()
    form: str = "as written"
    for_text: float = 1.0  # how much of the weight each stage takes
    for_journey: float = 1.0
    given: pl.DataFrame = field(default_factory=ITEM_SCHEMA.to_frame)  # geotagged rows beside the queries

    @property
    def is_usual(self) -> bool:
        """Real rows and folder names, with no model or one that is meant for them."""
        return self.form in ("as written", "folders") and (self.corpus, self.model) not in {
            ("world", "parks"),
            ("world", "cities"),
        }

    @property
    def text_weight(self) -> float:
        return self.weight * self.for_text

    @property
    def journey_weight(self) -> float:
        return self.weight * self.for_journey

    @property
    def name(self) -> str:
        return f"{self.corpus}, {self.form}, model: {self.model}"


def term_model_of(rows: pl.DataFrame) -> TermModel:
    return learn([rows]).model
