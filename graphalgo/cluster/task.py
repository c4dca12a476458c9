"""What runs on a worker."""

import hashlib
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import Status, get_worker

from graphalgo.cluster import heap
from graphalgo.errors import AlgorithmError
from graphalgo.kernels.panels import FLOATS
from graphalgo.kernels.team import Team

_PACKAGE = Path(__file__).parents[1]


@cache
def release() -> str:
    """The version, and a digest of the code that computes, since two checkouts may have one version."""
    files = sorted(file for name in ("algorithms", "cluster", "kernels") for file in (_PACKAGE / name).rglob("*.py"))
    code = "".join(file.read_text("utf-8") for file in files)
    return f"{version('graphalgo')} ({hashlib.sha256(code.encode()).hexdigest()[:8]})"


def check_release(who: str, found: str, expected: str) -> None:
    if found != expected:
        raise AlgorithmError(f"{who} has graphalgo {found}, and the client has {expected}; install the same on both")


def perform(work: Callable[..., Any], expected: str, among: int, *arguments: object) -> Any:
    """One of so many tasks that share this worker's threads. It stops when it is cancelled or the worker closes."""
    worker = get_worker()
    check_release(f"the worker {worker.address}", release(), expected)  # it may have joined since the run began
    state = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(done: float) -> None:
        if state.state == "cancelled" or worker.status in (Status.closing, Status.closed):
            raise CancelledError

    FLOATS.set(partial(heap.floats, worker.loop.asyncio_loop))
    with Team(-(-worker.state.nthreads // among), stop_if_cancelled) as team:
        return work(team, *arguments)


def touch(*values: object) -> None:
    """A task that only makes Dask bring its arguments."""
