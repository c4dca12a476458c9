"""When a thread that trains should work, wait for the others, or stand aside for another program."""

import threading
import time
from collections.abc import Callable
from enum import Enum

from graphalgo.kernels.team import Team

_SLICE_SECONDS, _LOST_SECONDS = 0.02, 0.003
_SHORTEST_REST, _LONGEST_REST = 0.005, 1.0
_NAP_SECONDS = 0.00005


class Outcome(Enum):
    MORE = "there is more to do"
    WAITING = "nothing can start until another thread is done"
    FINISHED = "all is done"


def run(team: Team, threads: int, work: Callable[[int, float], Outcome], watch: Callable[[], None]) -> None:
    """Each thread calls `work(its number, about how many seconds to take)` until it is finished.

    `watch` is as for `Team.map`. If it raises, or Ctrl-C comes, the threads stop after their slice.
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

    try:
        team.map(loop, range(threads), watch)
    finally:
        stop.set()
