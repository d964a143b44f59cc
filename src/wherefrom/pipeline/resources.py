"""How much memory, which disk and which machines a job may use, and running it on a Dask cluster."""

import os
import pickle
import re
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from wherefrom.core.resources import DEFAULT_MEMORY, Resources, ScratchFolder
from wherefrom.errors import InputError, WherefromError, require
from wherefrom.storage.locations import cache_root

LEAST_MEMORY = 1_000_000_000

_SIZE = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


@contextmanager
def resources_for(
    *,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
) -> Iterator[Resources]:
    """`cluster` is a Dask scheduler's address. The connection lasts as long as the block."""
    budget = memory_bytes(memory)
    folder = (cache_root() / "scratch" if scratch is None else Path(scratch).expanduser()).absolute()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"The scratch folder {folder} is a file. Give a folder with free space.")
    if cluster is None:
        yield Resources(memory=budget, scratch=folder)
        return
    with connected(cluster, folder) as workers:
        yield Resources(
            memory=budget, scratch=folder, run=workers.run, threads=workers.threads_each(), is_remote=True
        )


def memory_bytes(memory: int | str | None) -> int:
    """
    >>> memory_bytes("2GB"), memory_bytes("1.5 GiB")
    (2000000000, 1610612736)
    """
    if memory is None:
        return DEFAULT_MEMORY
    match = _SIZE.fullmatch(str(memory))
    if match is None:
        raise InputError(f"memory must be a size such as 2GB, 1500MB or 1.5GiB, not {memory!r}.")
    number, prefix, binary = match.groups()
    size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if size < LEAST_MEMORY:
        given = memory if prefix else f"{size:,} bytes"
        raise InputError(f"memory must be at least 1GB, not {given}.")
    return size


CONNECT_SECONDS = 10.0
WORKER_SECONDS = 30.0  # for a first worker to join, or a dead one to be restarted
_MOST_AHEAD = 64  # a job may carry a batch of rows, which the scheduler holds until it is done


@contextmanager
def connected(address: str, scratch: Path) -> Iterator["Cluster"]:
    require("cluster", "A cluster")
    from distributed import Client
    from distributed.versions import VersionMismatchWarning

    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}. Check that it is running, and give the "
            "address that it printed, such as tcp://HOST:8786."
        ) from error
    with client:
        cluster = Cluster(client, address)
        cluster.check(scratch)
        yield cluster


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    def check(self, scratch: Path) -> None:
        """Refuse now what would otherwise fail, or answer differently, in the middle of a run."""
        self._wait_for_workers()
        ours = version("wherefrom")
        for worker, theirs in self._client.run(version, "wherefrom", on_error="return").items():
            if theirs != ours:
                found = f"wherefrom {theirs}" if isinstance(theirs, str) else "no wherefrom"
                raise InputError(
                    f"The worker {worker} has {found}, and this machine has {ours}. "
                    "Install the same version on every machine."
                )
        probe = ScratchFolder(scratch)
        for worker, seen in self._client.run(os.access, str(probe.path), os.W_OK).items():
            if not seen:
                raise InputError(
                    f"The worker {worker} cannot write in the scratch folder {scratch}. "
                    "Give --scratch a folder that every machine has at the same path."
                )

    def threads_each(self) -> int:
        """The most jobs that one worker runs at a time, and so share its memory."""
        return int(max(self._client.nthreads().values(), default=1))

    def run(self, work: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        """Like `map`, drawing only a few jobs ahead."""
        ahead = min(2 * self._wait_for_workers(), _MOST_AHEAD)
        running: deque[Any] = deque()
        try:
            for job in jobs:
                running.append(self._submit(work, job))
                if len(running) > ahead:
                    yield self._result(running.popleft())
            while running:
                yield self._result(running.popleft())
        finally:
            running.clear()  # Dask cancels what nothing refers to

    def _submit(self, work: Callable[[Any], Any], job: Any) -> Any:
        # Sent inside the task, not scattered: the scheduler then keeps it, and can rerun a dead worker's.
        with self._explaining_failures(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"wherefrom-{os.urandom(16).hex()}"
            return self._client.submit(_do, pickle.dumps((work, job)), key=key)

    def _result(self, future: Any) -> Any:
        with self._explaining_failures():
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=1)
                    break
                self._wait_for_workers()
            return pickle.loads(future.result())

    def _wait_for_workers(self) -> int:
        """How many threads they have."""
        deadline = time.monotonic() + WORKER_SECONDS
        with self._explaining_failures():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise WherefromError(
                        f"The cluster at {self._address} has no workers. "
                        f"Start some with: dask worker {self._address}"
                    )
                time.sleep(0.2)
        return int(threads)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise WherefromError(
                "Every worker that ran one of the jobs died, most likely for lack of memory. "
                "Lower --memory, or give the workers more."
            ) from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CommClosedError | CancelledError):
                raise
            raise WherefromError(f"Lost the connection to the cluster at {self._address}.") from error


def _do(task: bytes) -> bytes:
    """Pickled both ways, so that Dask does not take tuples for tasks or frames for its own."""
    work, job = pickle.loads(task)
    return pickle.dumps(work(job))
