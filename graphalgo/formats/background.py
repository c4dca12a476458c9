"""Makes the next batch while the caller stores this one."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def one_ahead(batches: Iterator[T]) -> Generator[T, None, None]:
    """Closing it ends its thread.

    >>> list(one_ahead(iter([[1], [], [2]])))
    [[1], [], [2]]
    """
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch
