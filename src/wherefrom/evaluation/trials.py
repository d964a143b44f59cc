"""Running each method in a process of its own, so that neither its memory nor its crash reaches the next."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from wherefrom import gazetteer
from wherefrom.errors import WherefromError
from wherefrom.evaluation.results import Cost, Result
from wherefrom.evaluation.truth import Truth
from wherefrom.problems import logger

TRAINING, QUERIES, ESTIMATES, OUTCOME = "training", "queries.arrow", "estimates.arrow", "outcome.json"


class TrialError(WherefromError):
    """A method could not be trained, or could not place the test rows."""


class Bench:
    """A folder of items, parsed once, that every trial reads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._batches = 0
        (folder / TRAINING).mkdir()

    def add_training(self, items: pl.DataFrame) -> None:
        items.write_ipc(self.folder / TRAINING / f"{self._batches:09}.arrow", compression="lz4")
        self._batches += 1

    def try_method(self, method: str, settings: Mapping[str, Any], truth: Truth, *, seed: int) -> Result:
        return self._run({"method": method, "settings": settings, "seed": seed, "always": True}, truth)

    def try_model(self, folder: Path | None, truth: Truth, *, always: bool) -> Result:
        """Without a folder, the gazetteer alone."""
        return self._run({"model": folder and str(folder), "always": always}, truth)

    def _run(self, job: Mapping[str, Any], truth: Truth) -> Result:
        if not (self.folder / QUERIES).exists():
            truth.hidden().write_ipc(self.folder / QUERIES, compression="lz4")
            gazetteer.load()  # so that no method is charged for indexing it
        (self.folder / OUTCOME).unlink(missing_ok=True)
        # Not multiprocessing: forking is unsafe beside threads, and spawning runs the caller's script again.
        process = subprocess.run(
            [sys.executable, "-P", "-m", "wherefrom.evaluation.trial_process", self.folder],
            input=json.dumps(job).encode(),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
        )
        if process.returncode:
            raise TrialError(_cause_of_death(process))
        outcome = json.loads((self.folder / OUTCOME).read_bytes())
        for warning in outcome["warnings"]:
            logger.warning("%s: %s", job.get("method", "The model"), warning)
        if "error" in outcome:
            raise TrialError(outcome["error"])
        estimates = pl.read_ipc((self.folder / ESTIMATES).read_bytes())
        return Result(*truth.errors_and_radii(estimates), Cost(**outcome["cost"]))


@contextmanager
def temporary_bench() -> Iterator[Bench]:
    with TemporaryDirectory(prefix="wherefrom-") as folder:
        yield Bench(Path(folder))


def _cause_of_death(process: "subprocess.CompletedProcess[bytes]") -> str:
    if process.returncode < 0:
        hint = ", which usually means that memory ran out" if process.returncode == -9 else ""
        return f"Its process was stopped by signal {-process.returncode}{hint}."
    last_words = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_words or f"Its process ended with status {process.returncode}."
