"""Whole processes, timed."""

import os
import subprocess
import sys
from dataclasses import dataclass

# A small process in between, since a child's peak memory starts from its parent's.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.gigabytes, later.gigabytes))

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def program(*arguments: object, **environment: str) -> Cost:
    """Wall time and peak resident memory, mapped files included."""
    command = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, arguments)]
    timed = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | environment)
    if timed.returncode:
        sys.exit(f"Failed: {arguments}")
    seconds, peak = map(float, timed.stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9)


def python(*arguments: object, **environment: str) -> Cost:
    return program(sys.executable, *arguments, **environment)


def wherefrom(*arguments: object, **environment: str) -> Cost:
    return python("-m", "wherefrom", *arguments, **environment)
