"""The process that `trials` starts: it trains or loads one model, places the test rows, and times itself."""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from logging.handlers import BufferingHandler
from pathlib import Path
from time import perf_counter
from typing import Any

import polars as pl
from numba.core.event import install_timer

from wherefrom.errors import WherefromError
from wherefrom.evaluation.lineup import complete_settings
from wherefrom.evaluation.memory import peak_bytes
from wherefrom.evaluation.results import Cost
from wherefrom.evaluation.trials import ESTIMATES, OUTCOME, QUERIES, TRAINING
from wherefrom.models.methods import method_class
from wherefrom.models.model import Model, load
from wherefrom.problems import logger


def _trial(folder: Path, job: Mapping[str, Any]) -> Cost:
    queries = pl.read_ipc(folder / QUERIES)
    method = method_class(job["method"]) if "method" in job else None
    compiling: list[float] = []
    starting_bytes, started = peak_bytes(), perf_counter()
    with install_timer("numba:compile", compiling.append):
        if method:
            batches = map(pl.read_ipc, sorted((folder / TRAINING).iterdir()))
            model = Model(
                method.fit(batches, **complete_settings(job["method"], job["settings"], job["seed"]))
            )
        else:
            model = load(job["model"]) if job["model"] else Model()
        ready = perf_counter()
        estimates = model.place(queries, always=job["always"])
    cost = Cost(
        train_seconds=ready - started if method else None,
        place_seconds=perf_counter() - ready,
        compile_seconds=sum(compiling),
        peak_bytes=peak_bytes(),
        starting_bytes=starting_bytes,
    )
    estimates.select("estimated_latitude", "estimated_longitude", "radius_km").write_ipc(folder / ESTIMATES)
    return cost


def _main(folder: Path) -> None:
    warnings = BufferingHandler(sys.maxsize)
    logger.addHandler(warnings)
    outcome: dict[str, Any] = {}
    try:
        outcome["cost"] = asdict(_trial(folder, json.load(sys.stdin)))
    except WherefromError as error:
        outcome["error"] = str(error)
    except Exception as error:
        outcome["error"] = f"{type(error).__name__}: {error}"
    outcome["warnings"] = [record.getMessage() for record in warnings.buffer]
    (folder / OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
