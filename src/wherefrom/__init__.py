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
    "Capabilities",
    "Comparison",
    "Edit",
    "Estimate",
    "InputError",
    "LocateResult",
    "Model",
    "ModelError",
    "Outcome",
    "OutputError",
    "PastWrite",
    "Plan",
    "Scores",
    "WherefromError",
    "add_gazetteer",
    "carry_out",
    "compare",
    "compare_files",
    "evaluate",
    "fetch_gazetteer",
    "list_gazetteers",
    "list_methods",
    "list_writes",
    "load",
    "locate",
    "parse_settings",
    "plan_write",
    "remove_gazetteer",
    "review",
    "score",
    "serve",
    "split",
    "split_file",
    "summary",
    "train",
    "undo",
    "unknown_names",
    "write",
]

if typing.TYPE_CHECKING:
    from wherefrom.evaluation.compare import Comparison, compare, compare_files
    from wherefrom.evaluation.evaluate import evaluate, summary
    from wherefrom.evaluation.scores import Scores, score
    from wherefrom.evaluation.split import split, split_file
    from wherefrom.gazetteer.user.files import add_gazetteer, fetch_gazetteer, remove_gazetteer
    from wherefrom.gazetteer.user.store import AddedGazetteer, list_gazetteers
    from wherefrom.geotag.edits import Edit
    from wherefrom.geotag.journal import Outcome
    from wherefrom.geotag.plan import Plan, plan_write
    from wherefrom.geotag.undo import PastWrite, list_writes, undo
    from wherefrom.geotag.write import carry_out, write
    from wherefrom.model import Alternative, Estimate, Model, load, locate
    from wherefrom.pipeline.locate import LocateResult
    from wherefrom.pipeline.methods import list_methods, parse_settings
    from wherefrom.pipeline.unknown_names import unknown_names
    from wherefrom.request import Capabilities
    from wherefrom.training import train
    from wherefrom.web.api import serve
    from wherefrom.web.review import review
else:
    # Imported on first use, so that `import wherefrom` and `--help` do not wait for Polars and Numba.
    _HOMES = {
        "AddedGazetteer": "gazetteer.user.store",
        "Alternative": "model",
        "Capabilities": "request",
        "Comparison": "evaluation.compare",
        "Edit": "geotag.edits",
        "Estimate": "model",
        "LocateResult": "pipeline.locate",
        "Model": "model",
        "Outcome": "geotag.journal",
        "PastWrite": "geotag.undo",
        "Plan": "geotag.plan",
        "Scores": "evaluation.scores",
        "add_gazetteer": "gazetteer.user.files",
        "carry_out": "geotag.write",
        "compare": "evaluation.compare",
        "compare_files": "evaluation.compare",
        "evaluate": "evaluation.evaluate",
        "fetch_gazetteer": "gazetteer.user.files",
        "list_gazetteers": "gazetteer.user.store",
        "list_methods": "pipeline.methods",
        "list_writes": "geotag.undo",
        "load": "model",
        "locate": "model",
        "parse_settings": "pipeline.methods",
        "plan_write": "geotag.plan",
        "remove_gazetteer": "gazetteer.user.files",
        "review": "web.review",
        "score": "evaluation.scores",
        "serve": "web.api",
        "split": "evaluation.split",
        "split_file": "evaluation.split",
        "summary": "evaluation.evaluate",
        "train": "training",
        "undo": "geotag.undo",
        "unknown_names": "pipeline.unknown_names",
        "write": "geotag.write",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wherefrom' has no attribute {name!r}")
        return getattr(importlib.import_module(f"wherefrom.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
