"""Says where a photo or video was taken.

>>> import wherefrom
>>> estimate = wherefrom.locate("lisboa, tram 28")
>>> round(estimate.latitude), round(estimate.longitude)
(39, -9)
"""

import importlib
import typing

from wherefrom.errors import InputError, ModelError, OutputError, WherefromError

__all__ = [
    "AddedGazetteer",
    "Alternative",
    "Comparison",
    "Estimate",
    "InputError",
    "Model",
    "ModelError",
    "Outcome",
    "OutputError",
    "PastWrite",
    "Scores",
    "WherefromError",
    "add_gazetteer",
    "compare",
    "evaluate",
    "fetch_gazetteer",
    "list_gazetteers",
    "list_writes",
    "load",
    "locate",
    "remove_gazetteer",
    "score",
    "split",
    "train",
    "undo",
    "write",
]

if typing.TYPE_CHECKING:
    from wherefrom.evaluation.compare import Comparison, compare
    from wherefrom.evaluation.evaluate import evaluate
    from wherefrom.evaluation.scores import Scores, score
    from wherefrom.evaluation.split import split
    from wherefrom.gazetteer.user.files import add_gazetteer, fetch_gazetteer, remove_gazetteer
    from wherefrom.gazetteer.user.store import AddedGazetteer, list_gazetteers
    from wherefrom.geotag.journal import Outcome
    from wherefrom.geotag.undo import PastWrite, list_writes, undo
    from wherefrom.geotag.write import write
    from wherefrom.model import Alternative, Estimate, Model, load, locate
    from wherefrom.training import train
else:
    # Imported on first use, so that `import wherefrom` and `--help` do not wait for Polars and Numba.
    _HOMES = {
        "Alternative": "model",
        "AddedGazetteer": "gazetteer.user.store",
        "Comparison": "evaluation.compare",
        "Estimate": "model",
        "Model": "model",
        "Outcome": "geotag.journal",
        "PastWrite": "geotag.undo",
        "Scores": "evaluation.scores",
        "add_gazetteer": "gazetteer.user.files",
        "compare": "evaluation.compare",
        "evaluate": "evaluation.evaluate",
        "fetch_gazetteer": "gazetteer.user.files",
        "list_gazetteers": "gazetteer.user.store",
        "list_writes": "geotag.undo",
        "load": "model",
        "locate": "model",
        "remove_gazetteer": "gazetteer.user.files",
        "score": "evaluation.scores",
        "split": "evaluation.split",
        "train": "training",
        "undo": "geotag.undo",
        "write": "geotag.write",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wherefrom' has no attribute {name!r}")
        return getattr(importlib.import_module(f"wherefrom.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
