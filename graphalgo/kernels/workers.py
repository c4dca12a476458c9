"""Where blocks of work run, and where their results stay.

An algorithm that is written against `Workers` runs in this process or on a cluster, which has a subclass of its own.
Here there is one worker, a task runs at once on all the threads, and a held value is the value itself.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.team import Team

Held = Any  # stands for a value that a worker has


class Workers(Team):
    """A place is a number, and stands for a worker; the numbers go round them.

    >>> with Workers(2) as workers:
    ...     numbers = workers.put([1, -2])
    ...     sums = workers.run(lambda team, held, more: sum(team.map(abs, held)) + more, [(numbers, 0), (numbers, 10)])
    ...     list(workers.get(sums))
    [3, 13]
    """

    count = 1
    at_once = 1  # the most tasks that run on one worker
    remote = False  # if so, a task may be run again, and must leave its arguments as they were
    limit = sys.maxsize  # of the smallest worker's memory
    room = sys.maxsize  # the bytes that a worker's running tasks should keep within

    def require(self, size: int) -> None:
        """Refuse a job in which one task needs so many bytes, if a worker lacks them."""

    def put(self, value: object, place: int = 0) -> Held:
        """Give a value to the worker at a place; others fetch it if they need it. It is safe from the loss of a worker,
        and stays until `forget`."""
        return value

    def forget(self, held: Iterable[Held]) -> None:
        """Let go of what was `put`. Whatever was made from it must be `secure` or no longer needed."""

    def run(
        self, work: Callable[..., Any], calls: Sequence[Sequence[Any]], places: Sequence[int] = (), passes: float = 1
    ) -> list[Held]:
        """Start `work(a team, *call)` for each call, at its place or else at its number. Held arguments, and lists of
        them, arrive as values. `passes` is about how often each calls its team's `map`."""
        return [work(self, *call) for call in calls]

    def wait(self) -> None:
        """Until all that was started is done."""

    def get(self, held: Sequence[Held]) -> Iterator[Any]:
        """The values, brought here one at a time."""
        return iter(held)

    def secure(self, held: Sequence[Held], places: Sequence[int] = ()) -> None:
        """Make these the point that work goes back to if a worker is lost, and bring them to their places.

        A lost value is made again from the one such point, so all that is still held must follow from it.
        """

    def vectors(self, rows: int, dimension: int) -> Vectors:
        """Zeros, for a result."""
        return np.zeros((rows, dimension), np.float32)


def item(team: Team, values: Sequence[Any], index: int) -> Any:
    """A task that takes one of another's results."""
    return values[index]
