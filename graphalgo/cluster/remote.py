"""`Workers` on Dask. A held value is a future; Dask schedules, moves, spills and recomputes it.

Dask makes a lost value again from the values that it was made of, and so on back to the start. To keep that short,
values that are `put` or `secure` are kept on two workers.
"""

import queue
import sys
import time
import uuid
import warnings
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker

from graphalgo.cluster.heap import Hoard
from graphalgo.cluster.task import perform, release, touch
from graphalgo.errors import AlgorithmError
from graphalgo.kernels.spool import Spool
from graphalgo.kernels.workers import Workers

_LIBRARIES = 180_000_000  # bytes: about what a worker takes with nothing to do
_SPILLING, _PAUSING = 0.7, 0.8  # of its memory limit: where a worker spills all that it can, and where it stops
_UNSPILLED, _LEAST_ROOM = 0.5, 1 << 24
_POLL_SECONDS, _ROLL_CALL_SECONDS = 0.1, 1
_DESERTED_SECONDS = 60  # with no worker at all
_SCATTER_SECONDS = 10  # for a worker to be ready for data
_RETRIES = 2
_NOWHERE = {"graphalgo-keeps-two-copies": 1}  # a resource that no worker has


class Cluster(Workers):
    remote = True

    def __init__(self, client: Client, threads: int) -> None:
        super().__init__(threads)
        self._client, self._roll_called = client, time.monotonic()
        found = client.scheduler_info(n_workers=-1)["workers"]
        self._addresses = sorted(found)  # by place
        self.count, self.at_once = len(found), max(worker["nthreads"] for worker in found.values())
        self.limit = min(worker["memory_limit"] or sys.maxsize for worker in found.values())
        self.room = max(int(_UNSPILLED * (_SPILLING * self.limit - _LIBRARIES)), _LEAST_ROOM)
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._running: dict[Future, float] = {}  # with the part of a pass that each is
        self._ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._put: dict[Future, list[Future]] = {}  # with the tasks that pin each
        self._secure: Sequence[Future] = []  # these and their pins are only held, so that Dask keeps them
        self._pins: list[Future] = []
        self._depleted = False  # a worker has gone since the copies were counted
        self._hoards = [client.submit(Hoard, key=self._name("hoard"), workers=[address]) for address in found]
        self._futures.update(self._hoards)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:  # type: ignore[override]
        super().__exit__()
        for future in list(self._futures):  # a traceback may keep them for long
            future.release()
        if isinstance(error, KilledWorker):
            raise AlgorithmError("one task killed several workers in turn; they may need more memory") from error
        if isinstance(error, CancelledError):
            raise AlgorithmError("the run was lost with the scheduler, or with too many workers at once") from error

    def begin(self, passes: int) -> None:
        self.wait()
        super().begin(passes)

    def require(self, size: int) -> None:
        if (needed := (_LIBRARIES + size) / _PAUSING) > self.limit:
            raise AlgorithmError(
                f"each worker needs a memory limit of at least {needed / 1e9:,.2f} GB, and one has"
                f" {self.limit / 1e9:,.2f} GB; start fewer and larger workers"
            )

    def put(self, value: object, place: int = 0) -> Future:
        self.wait()
        for _ in range(_RETRIES):
            with suppress(OSError, KeyError, CancelledError):  # the worker was lost before there was a second copy
                return self._scatter(value, place)
            self._running.clear()
            time.sleep(_ROLL_CALL_SECONDS)
            self._call_roll()
        return self._scatter(value, place)

    def forget(self, held: Iterable[Future]) -> None:
        for future in held:
            del self._put[future]

    def run(
        self, work: Callable[..., Any], calls: Sequence[Sequence[Any]], places: Sequence[int] = (), passes: float = 1
    ) -> list[Future]:
        addresses = [self._address(place) for place in places or range(len(calls))]
        among, futures = Counter(addresses), []
        for call, address in zip(calls, addresses, strict=True):
            task = partial(perform, work, release(), among[address])
            futures.append(self._start(task, _title(work), call, address, passes / len(calls)))
        return futures

    def wait(self) -> None:
        while self._running:
            self._listen()

    def get(self, held: Sequence[Future]) -> Iterator[Any]:
        for future in held:
            while future.status != "finished":  # it may have been finished, and lost since
                _raise_failure(future)
                self._listen()
            yield future.result()

    def secure(self, held: Sequence[Future], places: Sequence[int] = ()) -> None:
        pins = self._pin(held)
        self.wait()
        self._spread(held, places or range(len(held)))
        self._secure, self._pins = list(held), pins
        if self._depleted:
            self._depleted = False
            self._spread(list(self._put))

    def vectors(self, rows: int, dimension: int) -> Spool:
        return Spool(rows, dimension)

    def _address(self, place: int) -> str:
        return str(self._addresses[place % self.count])

    def _name(self, title: str) -> str:
        return f"graphalgo_{title.strip('_')}-{uuid.uuid4().hex}"

    def _start(self, task: Callable[..., Any], title: str, call: Sequence[Any], address: str, share: float) -> Future:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large argument
            future: Future = self._client.submit(
                task, *call, key=self._name(title), workers=[address], allow_other_workers=True
            )
        self._futures.add(future)
        self._running[future] = share
        future.add_done_callback(self._ended.put)
        return future

    def _scatter(self, value: object, place: int) -> Future:
        def send() -> Future:
            """Out of Ctrl-C's reach, since a worker would keep for ever a value that the scheduler was not told of."""
            name = self._name(type(value).__name__)
            sent: Future = self._client.scatter({name: value}, [self._address(place)], timeout=_SCATTER_SECONDS)[name]
            self._futures.add(sent)
            return sent

        future = self._pool.submit(send).result()
        pins = self._pin([future])
        self._spread([future])
        self._put[future] = pins
        return future

    def _pin(self, held: Sequence[Future]) -> list[Future]:
        """Dask drops spare copies of a value, down to one for each task that waits for it. These two wait for ever."""
        pins = [self._client.submit(touch, *held, key=self._name("pin"), resources=_NOWHERE) for _ in range(2)]
        self._futures.update(pins)
        return pins

    def _spread(self, held: Sequence[Future], places: Sequence[int] = ()) -> None:
        """Copy each to its place, if it has one, and see that two workers have it. Dask may run a copying task
        elsewhere than it was asked to, so the copies are counted again."""
        while True:
            holders, wanted = self._client.who_has(held), defaultdict(list)
            for index, future in enumerate(held):
                homes = {*holders.get(future.key, ())}
                for address in self._doubled(homes | {self._address(places[index])} if places else homes) - homes:
                    wanted[address].append(future)
            if not wanted:
                return
            for address, futures in wanted.items():
                self._start(touch, "copy", futures, address, 0)
            self.wait()
            places = ()

    def _doubled(self, homes: set[str]) -> set[str]:
        """A second home is far from the first in the order of addresses, and so on another host if there is one."""
        if len(homes) > 1:
            return homes
        first = next((place for place, address in enumerate(self._addresses) if address in homes), 0)
        others = (self._address(first + self.count // 2 + turn) for turn in range(self.count))
        return homes | {next((address for address in others if address not in homes), self._address(first))}

    def _listen(self) -> None:
        """Until a task ends, or for a moment."""
        with suppress(queue.Empty):
            future = self._ended.get(timeout=_POLL_SECONDS)
            if future in self._running:
                self._passed += self._running.pop(future)
                _raise_failure(future)
        self.tell(0)
        if time.monotonic() - self._roll_called > _ROLL_CALL_SECONDS:
            self._call_roll()

    def _call_roll(self) -> None:
        """Give the places of lost workers to new ones, or else to those that have the fewest."""
        deadline = time.monotonic() + _DESERTED_SECONDS
        while not (present := sorted(self._client.nthreads() if self._client.status == "running" else [])):
            if self._client.status != "running":
                raise CancelledError
            if time.monotonic() > deadline:
                raise AlgorithmError(f"the cluster has had no workers for {_DESERTED_SECONDS} seconds")
            time.sleep(_POLL_SECONDS)
            self.tell(0)
        for place, address in enumerate(self._addresses):
            idlest = min(present, key=self._addresses.count)
            if address not in present or (self._addresses.count(address) > 1 and idlest not in self._addresses):
                self._addresses[place], self._depleted = idlest, True
        self._roll_called = time.monotonic()


def _raise_failure(future: Future) -> None:
    if future.status in ("error", "cancelled"):
        future.result()


def _title(work: Any) -> str:
    """For the dashboard: the name of the innermost function."""
    while isinstance(work, partial):
        work = work.args[0] if work.args and callable(work.args[0]) else work.func
    return str(work.__name__)
