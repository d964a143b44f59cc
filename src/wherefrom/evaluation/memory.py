"""The most memory that this process has held."""

import re
import sys
from pathlib import Path


def peak_bytes() -> int | None:
    """Resident memory, mapped files included. None where it cannot be measured."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Not getrusage: on Linux a new process inherits its parent's peak there.
    status = Path("/proc/self/status")
    found = re.search(rb"VmHWM:\s*(\d+) kB", status.read_bytes()) if status.exists() else None
    return int(found[1]) * 1024 if found else None
