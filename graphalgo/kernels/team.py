"""Threads that share out blocks of work, with progress and Ctrl-C.

How a job is cut into blocks never depends on the number of threads, and BLAS runs each block on one thread. So the
bytes do not depend on it either.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Self, TypeVar

from threadpoolctl import ThreadpoolController

MOST_THREADS = 64  # OpenBLAS has buffers for only so many callers at once
_REPORT_SECONDS = 0.1

Item = TypeVar("Item")
Result = TypeVar("Result")


class _SerialBlas:
    """Keeps BLAS on one thread for as long as any team of this process is at work."""

    def __init__(self) -> None:
        self._lock, self._teams, self._exits = threading.Lock(), 0, ExitStack()
        self._controller = cache(ThreadpoolController)  # it is slow to find the libraries

    @contextmanager
    def kept(self) -> Iterator[None]:
        with self._lock:
            if not self._teams:
                self._exits.enter_context(self._controller().limit(limits=1))
            self._teams += 1
        try:
            yield
        finally:
            with self._lock:
                self._teams -= 1
                if not self._teams:
                    self._exits.close()


SERIAL_BLAS = _SerialBlas()


class Team:
    """A context manager. `report` hears what part of the job is done; each of the `stages` counts the same.

    >>> with Team(2) as team:
    ...     team.map(abs, [-1, 2, -3])
    [1, 2, 3]
    """

    def __init__(self, threads: int, report: Callable[[float], None] = lambda done: None, stages: int = 1) -> None:
        self.threads, self._report, self._stages = min(threads, MOST_THREADS), report, stages
        self._stage, self._passes, self._passed = -1, 1, 0.0
        self._done: list[float] = []  # of each item in this pass
        self._reported = time.monotonic()
        self._stop, self._own = threading.Event(), threading.local()

    def __enter__(self) -> Self:
        self._exits = ExitStack()
        self._exits.enter_context(SERIAL_BLAS.kept())
        self._pool = self._exits.enter_context(ThreadPoolExecutor(self.threads))
        self._exits.callback(self._stop.set)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def follow(self, report: Callable[[float], None], stages: int = 1) -> None:
        """Start another job."""
        self._report, self._stages, self._stage = report, stages, -1

    def begin(self, passes: int) -> None:
        """Start the next stage, which will call `map` about so many times."""
        self._stage, self._passes, self._passed = min(self._stage + 1, self._stages - 1), passes, 0

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item], watch: Callable[[], None] = lambda: None
    ) -> list[Result]:
        """The results, in order. Work that may take over a tenth of a second calls `advance` as it goes.

        The calling thread calls `watch` while it waits, and once at the end. If that raises, the job is given up.
        """
        results: dict[int, Result] = {}
        waiting, self._done = iter(range(len(items))), [0.0] * len(items)

        def loop() -> None:
            for index in waiting:
                self._own.index = index
                results[index] = work(items[index])
                self.advance(1)

        running = {self._pool.submit(loop) for _ in range(min(self.threads, len(items)))}
        while running:
            finished, running = wait(running, _REPORT_SECONDS, "FIRST_EXCEPTION")
            for future in finished:
                future.result()
            watch()
            self.tell(sum(self._done) / len(items))
        self._passed += 1
        return [results[index] for index in range(len(items))]

    def tell(self, done: float) -> None:
        """Say what part of this pass is done, from the thread that leads the team. The report may raise."""
        if time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            within = min((self._passed + done) / self._passes, 1)
            self._report((max(self._stage, 0) + within) / self._stages)

    def advance(self, done: float) -> None:
        """Say what part of the calling thread's item is done. This raises if the job has been given up."""
        if self._stop.is_set():
            raise CancelledError
        self._done[self._own.index] = done


def piece_count(threads: int, count: int) -> int:
    """Into how many `in_pieces` cuts so many items."""
    return min(count, 4 * threads, 256)


def in_pieces(threads: int, task: Callable[..., None], count: int, *arguments: object) -> None:
    """Call `task(piece, items in a piece, *arguments)` for every piece of `count` items, on a team of its own.

    The pieces depend on the threads, so the task must be a kernel whose result does not depend on them.
    """
    number = piece_count(threads, count)
    task(0, 0, *arguments)  # compiles here, where Ctrl-C is heard
    with Team(threads) as team:
        team.map(lambda piece: task(piece, -(-count // number), *arguments), range(number))
