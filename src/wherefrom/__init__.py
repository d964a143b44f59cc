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
    from wherefrom.evaluation.comparing import compare
    from wherefrom.evaluation.evaluating import evaluate
    from wherefrom.evaluation.results import Comparison
    from wherefrom.evaluation.scores import Scores, score
    from wherefrom.evaluation.splitting import split
    from wherefrom.gazetteer.added.shelf import AddedGazetteer, list_gazetteers
    from wherefrom.geotag.outcome import Outcome
    from wherefrom.geotag.undoing import PastWrite, list_writes, undo
    from wherefrom.geotag.writing import write
    from wherefrom.models.estimate import Alternative, Estimate
    from wherefrom.models.gazetteers import add_gazetteer, fetch_gazetteer, remove_gazetteer
    from wherefrom.models.model import Model, load, locate
    from wherefrom.models.training import train
else:
    # Imported on first use, so that `import wherefrom` and `--help` do not wait for Polars and Numba.
    _HOMES = {
        "Alternative": "models.estimate",
        "AddedGazetteer": "gazetteer.added.shelf",
        "Comparison": "evaluation.results",
        "Estimate": "models.estimate",
        "Model": "models.model",
        "Outcome": "geotag.outcome",
        "PastWrite": "geotag.undoing",
        "Scores": "evaluation.scores",
        "add_gazetteer": "models.gazetteers",
        "compare": "evaluation.comparing",
        "evaluate": "evaluation.evaluating",
        "fetch_gazetteer": "models.gazetteers",
        "list_gazetteers": "gazetteer.added.shelf",
        "list_writes": "geotag.undoing",
        "load": "models.model",
        "locate": "models.model",
        "remove_gazetteer": "models.gazetteers",
        "score": "evaluation.scores",
        "split": "evaluation.splitting",
        "train": "models.training",
        "undo": "geotag.undoing",
        "write": "geotag.writing",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wherefrom' has no attribute {name!r}")
        return getattr(importlib.import_module(f"wherefrom.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
