"""The pages of the database as the open transaction sees them."""

import os
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.pages import Pages
from graphalgo.store.connection import Store


def pages_of(store: Store, most_copied: int) -> Pages | None:
    """From the file if that is safe, or else from a copy of at most so many bytes. Fetching may raise OSError."""
    size, count = store.rows("SELECT page_size, page_count FROM pragma_page_size, pragma_page_count")[0]
    # That query has taken the shared lock, which keeps writers out of the file until the transaction ends.
    is_settled = store.connection.in_transaction and not store.writing and store.value("PRAGMA journal_mode") != "wal"
    if is_settled and (descriptor := _descriptor(store)) is not None:
        return Pages(count, partial(_from_file, descriptor, size))
    if size * count > most_copied:
        return None
    with store.translated():
        return from_image(store.connection.serialize(), size)


def from_image(image: bytes, size: int) -> Pages:
    pages = np.frombuffer(image, np.uint8).reshape(-1, size)
    return Pages(len(pages), lambda numbers: pages[numbers - 1])


def _descriptor(store: Store) -> int | None:
    """One that SQLite has on the file, and will not close while it holds a lock.

    Closing one of our own, as even `mmap` does, would drop every lock that this process has on the file.
    """
    if store.opened_file is not None and hasattr(os, "preadv"):
        with suppress(OSError):
            for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
                with suppress(OSError):
                    if os.path.samestat(os.fstat(descriptor), store.opened_file):
                        return descriptor
    return None


def _from_file(descriptor: int, size: int, numbers: NDArray[np.int64]) -> NDArray[np.uint8]:
    """One read for each run of neighbours. It leaves the descriptor's position alone."""
    pages = np.empty((len(numbers), size), np.uint8)
    starts = [0, *(np.flatnonzero(np.diff(numbers) != 1) + 1).tolist()]
    for start, stop in zip(starts, [*starts[1:], len(numbers)], strict=True):
        if os.preadv(descriptor, [pages[start:stop].data], int(numbers[start] - 1) * size) < (stop - start) * size:
            raise OSError("the file is cut short")
    return pages
