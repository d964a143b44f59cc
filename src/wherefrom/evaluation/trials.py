"""Which methods a comparison runs, each in a process of its own."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, TypeVar

import polars as pl
from numba.core.event import install_timer

from wherefrom import gazetteer
from wherefrom.errors import InputError, WherefromError, logger
from wherefrom.evaluation.results import Cost, Result
from wherefrom.evaluation.truth import SCORED_COLUMNS, Truth
from wherefrom.model import Model, load
from wherefrom.pipeline.methods import (
    DEFAULT_METHOD,
    METHODS,
    checked_settings,
    method_class,
    parse_settings,
    setting_names,
)

_TRAINING, _QUERIES, _ESTIMATES, _OUTCOME = "training", "queries.arrow", "estimates.arrow", "outcome.json"

# Each paper's methods start with its name. These are the other systems in its tables.
_PAPERS = {"tavares": ("davies", "popescu"), "irisa": ()}
# Each visual run, and the methods that are there only to be set beside it.
VISUAL_RUNS = {"tavares-colour": ("tavares-top",), "irisa-visual": ()}

_Value = TypeVar("_Value")


class TrialError(WherefromError):
    """A method could not be trained, or could not place the test rows."""


class TrialFolder:
    """A folder of items, parsed once, that every trial reads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._batches = 0
        (folder / _TRAINING).mkdir()

    def add_training(self, items: pl.DataFrame) -> None:
        items.write_ipc(self.folder / _TRAINING / f"{self._batches:09}.arrow", compression="lz4")
        self._batches += 1

    def try_method(self, method: str, settings: Mapping[str, Any], truth: Truth, *, seed: int) -> Result:
        return self._run({"method": method, "settings": settings, "seed": seed, "always": True}, truth)

    def try_model(self, folder: Path | None, truth: Truth, *, always: bool) -> Result:
        """Without a folder, the gazetteer alone."""
        return self._run({"model": folder and str(folder), "always": always}, truth)

    def _run(self, job: Mapping[str, Any], truth: Truth) -> Result:
        if not (self.folder / _QUERIES).exists():
            truth.hidden().write_ipc(self.folder / _QUERIES, compression="lz4")
            gazetteer.load()  # so that no method is charged for indexing it
        (self.folder / _OUTCOME).unlink(missing_ok=True)
        # Not multiprocessing: forking is unsafe beside threads, and spawning runs the caller's script again.
        process = subprocess.run(
            [sys.executable, "-P", "-m", "wherefrom.evaluation.trials", self.folder],
            input=json.dumps(job).encode(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
        )
        if process.returncode:
            raise TrialError(_cause_of_death(process))
        outcome = json.loads((self.folder / _OUTCOME).read_bytes())
        for warning in outcome["warnings"]:
            logger.warning("%s: %s", job.get("method", "The model"), warning)
        if "error" in outcome:
            raise TrialError(outcome["error"])
        estimates = pl.read_ipc((self.folder / _ESTIMATES).read_bytes())
        return truth.result(estimates, Cost(**outcome["cost"]))


@contextmanager
def temporary_trials() -> Iterator[TrialFolder]:
    with TemporaryDirectory(prefix="wherefrom-") as folder:
        yield TrialFolder(Path(folder))


def _cause_of_death(process: "subprocess.CompletedProcess[bytes]") -> str:
    if process.returncode < 0:
        hint = ", which usually means that memory ran out" if process.returncode == -9 else ""
        return f"Its process was stopped by signal {-process.returncode}{hint}."
    last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line or f"Its process ended with status {process.returncode}."


def peak_bytes() -> int | None:
    """Resident memory, mapped files included. None where it cannot be measured."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Not getrusage: on Linux a new process inherits its parent's peak there.
    status = Path("/proc/self/status")
    found = re.search(rb"VmHWM:\s*(\d+) kB", status.read_bytes()) if status.exists() else None
    return int(found[1]) * 1024 if found else None


def listed(names: str | Iterable[str]) -> list[str]:
    return ",".join([names] if isinstance(names, str) else names).replace(",", " ").split()


def chosen_methods(names: str | Iterable[str] | None) -> list[str]:
    """In the order given, each once. A paper's name stands for `fusion` and every method in its tables."""
    if names is None:
        return list(METHODS)
    chosen = []
    for name in listed(names):
        if name in _PAPERS:
            chosen += [DEFAULT_METHOD, *_family(name), *(each for each in _PAPERS[name] if each in METHODS)]
        elif name in METHODS:
            chosen += [*VISUAL_RUNS.get(name, ()), name]
        else:
            raise InputError(f"The method must be one of {', '.join([*METHODS, *_PAPERS])}, not {name!r}.")
    if not chosen:
        raise InputError("No method is named. Name one, or leave the option out to run them all.")
    return list(dict.fromkeys(chosen))


def settings_by_method(methods: list[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """From keys such as `irisa-basic.NAME` or `irisa.NAME`. Text is read as `--set` reads it."""
    changed: dict[str, dict[str, Any]] = {}
    for method, name, value in _addressed(methods, settings):
        changed.setdefault(method, {})[name] = value
    for method, values in changed.items():
        texts = {name: value for name, value in values.items() if isinstance(value, str)}
        complete = checked_settings(method, values | parse_settings(method, texts))
        changed[method] = {name: complete[name] for name in values}
    return {method: changed.get(method, {}) for method in methods}


def complete_settings(method: str, changed: Mapping[str, Any], seed: int) -> dict[str, Any]:
    seeded = {"seed": seed} if "seed" in setting_names(method) else {}
    return checked_settings(method, {**seeded, **changed})


def _addressed(methods: list[str], settings: Mapping[str, _Value]) -> Iterator[tuple[str, str, _Value]]:
    """A whole paper's settings come first, so that one method's own replace them."""
    for key in sorted(settings, key=lambda key: key.partition(".")[0] not in _PAPERS):
        target, _, name = key.partition(".")
        running = [each for each in (_family(target) if target in _PAPERS else [target]) if each in methods]
        if not (running and name):
            raise InputError(
                f"A setting is named METHOD.NAME, not {key!r}, where METHOD is one that is run "
                f"({', '.join(methods)}) or its paper."
            )
        # If none has it, the first one's check will say which settings there are.
        for method in [each for each in running if name in setting_names(each)] or running[:1]:
            yield method, name, settings[key]


def _family(paper: str) -> list[str]:
    return [name for name in METHODS if name.startswith(f"{paper}-")]


def _trial(folder: Path, job: Mapping[str, Any]) -> Cost:
    queries = pl.read_ipc(folder / _QUERIES)
    method = method_class(job["method"]) if "method" in job else None
    compiling: list[float] = []
    starting_bytes, started = peak_bytes(), perf_counter()
    with install_timer("numba:compile", compiling.append):
        if method:
            batches = map(pl.read_ipc, sorted((folder / _TRAINING).iterdir()))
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
    estimates.select(SCORED_COLUMNS).write_ipc(folder / _ESTIMATES)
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
    (folder / _OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
