"""Some queries, and what has been learned when they are asked."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wherefrom.fusion.store.build import TermModel, learn


@dataclass(frozen=True)
class Scenario:
    corpus: str  # that the queries come from
    model: str  # what was learned from; "none" for the gazetteer alone
    queries: pl.DataFrame
    weight: float  # of each query
    learned: Sequence[TermModel] = ()
    form: str = "as written"

    @property
    def is_usual(self) -> bool:
        """Real rows, with no model or one that is meant for them."""
        return self.form == "as written" and (self.corpus, self.model) not in {
            ("world", "parks"),
            ("world", "cities"),
        }

    @property
    def text_weight(self) -> float:
        """For the first pass, which learns little from rows with no text."""
        return self.weight * (0.1 if self.corpus == "trips" or self.model.startswith("times alone") else 1)

    @property
    def name(self) -> str:
        return f"{self.corpus}, {self.form}, model: {self.model}"


def term_model_of(rows: pl.DataFrame) -> TermModel:
    return learn([rows]).model
