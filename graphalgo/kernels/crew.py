"""Runs a kernel on several threads, in slices short enough for progress and Ctrl-C."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from enum import Enum

_SLICE_SECONDS, _LOST_SECONDS = 0.02, 0.003
_SHORTEST_REST, _LONGEST_REST = 0.005, 1.0
_NAP_SECONDS = 0.00005
_REPORT_SECONDS = 0.1


class Outcome(Enum):
    MORE = "there is more to do"
    WAITING = "nothing can start until another thread is done"
    FINISHED = "all is done"


def run(threads: int, work: Callable[[int, float], Outcome], report: Callable[[], None]) -> None:
    """Each thread calls `work(its number, about how many seconds to take)` until it is finished.

    The calling thread only calls `report`. If that raises, or Ctrl-C comes, the others stop after their slice.
    """
    stop, spare = threading.Event(), threading.Semaphore(threads - 1)

    def loop(thread: int) -> None:
        rest = 0.0
        while not stop.is_set():
            off_core = time.perf_counter() - time.thread_time()
            outcome = work(thread, _SLICE_SECONDS)
            lost = time.perf_counter() - time.thread_time() - off_core
            if outcome is Outcome.FINISHED:
                stop.set()
            elif lost > _LOST_SECONDS and spare.acquire(blocking=False):
                # A thread that loses its core in mid-slice holds up all the others. So it stands aside, for longer
                # each time, and they take over its share. The last one never does.
                rest = min(max(3 * rest, _SHORTEST_REST), _LONGEST_REST)
                stop.wait(rest)
                spare.release()
            elif outcome is Outcome.WAITING:
                time.sleep(_NAP_SECONDS)
            else:
                rest /= 2

    with ThreadPoolExecutor(threads) as pool:
        try:
            loops = [pool.submit(loop, thread) for thread in range(threads)]
            while len(wait(loops, _REPORT_SECONDS, "FIRST_EXCEPTION").not_done) == threads:
                report()
        finally:
            stop.set()
    for finished in loops:
        finished.result()


def piece_count(threads: int, count: int) -> int:
    """Into how many `each` cuts so many items."""
    return min(count, 4 * threads, 256)


def each(threads: int, task: Callable[..., None], count: int, *arguments: object) -> None:
    """Call the kernel `task(piece, items in a piece, *arguments)` for every piece of `count` items."""
    number = piece_count(threads, count)
    task(0, 0, *arguments)  # compiles here, where Ctrl-C is heard
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda piece: task(piece, -(-count // number), *arguments), range(number)))
