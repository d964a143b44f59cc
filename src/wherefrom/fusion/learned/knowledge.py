"""Everything that a model knows."""

from typing import NamedTuple

from wherefrom.density import Density
from wherefrom.fusion.learned.exemplars import Exemplars
from wherefrom.fusion.learned.history import History
from wherefrom.fusion.learned.term_table import TermTable
from wherefrom.kernels import Array


class Knowledge(NamedTuple):
    """The triples and the history are the record. The rest is derived from them."""

    triples: Array  # a term and a voice, sorted; `locate` never reads them
    history: History
    terms: TermTable
    exemplars: Exemplars
    density: Density
    busiest: Array  # cells

    @property
    def owners(self) -> int:
        return len(self.history.first) - 1
