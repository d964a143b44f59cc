"""What it takes to repeat a run."""

import json
import os
import platform
from importlib.metadata import version

from wherefrom.evaluation.report.table import Number, Table
from wherefrom.evaluation.results import Comparison

_GUESSES = {True: "always", False: "only with evidence", None: "as in the predictions"}


def run(comparison: Comparison) -> Table:
    rows = [
        ("wherefrom", version("wherefrom")),
        ("Seed", str(comparison.seed)),
        ("Answers", _GUESSES[comparison.always]),
        *(
            (f"{method}.{name}", json.dumps(value, ensure_ascii=False, default=str))
            for method, settings in comparison.settings.items()
            for name, value in settings.items()
        ),
        *((f"{method} failed", reason) for method, reason in comparison.failures.items()),
        ("Python", platform.python_version()),
        ("Libraries", ", ".join(f"{name} {version(name)}" for name in ("numpy", "polars", "numba", "scipy"))),
        ("Machine", f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"),
    ]
    return Table("run", "Version and settings", ["Item", "Value"], rows)


def inputs(comparison: Comparison) -> Table:
    return Table(
        "inputs",
        "Inputs",
        ["Role", "Name", "Bytes", "SHA-256"],
        [[each.role, each.name, Number(each.size_bytes), each.sha256 or ""] for each in comparison.inputs],
    )
