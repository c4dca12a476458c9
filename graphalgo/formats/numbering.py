"""Numbers ids in order of first appearance, in memory that grows with how many differ."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphalgo.formats.sheet import TEXT, Array

Numbered = tuple[Array, NDArray[np.int32]]  # the distinct ids so far, and the position among them of each in a batch
_LEAST_GROUP = 200_000


def numbered(batches: Iterable[Array]) -> Generator[Numbered, None, None]:
    """A thread works one group of batches ahead of the caller."""
    groups = _groups(iter(batches))
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, groups, None)
        while group := coming.result():
            coming = pool.submit(next, groups, None)
            yield from group


def _groups(batches: Iterator[Array]) -> Iterator[list[Numbered]]:
    """Arrow cannot add to a dictionary, so each group hashes the known ids again. It is larger, to keep that linear."""
    known = pa.array([], TEXT)
    while True:
        group, size = [], 0
        while size < max(_LEAST_GROUP, 2 * len(known)) and (batch := next(batches, None)) is not None:
            group.append(batch)
            size += len(batch)
        if not group:
            return
        coded = pa.chunked_array([known, *group]).dictionary_encode().chunks[-len(group) :]
        known = coded[0].dictionary
        del group
        pa.default_memory_pool().release_unused()
        yield [(known, chunk.indices.to_numpy()) for chunk in coded]
