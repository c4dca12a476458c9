"""Numbers ids in order of first appearance, in memory that grows with how many differ."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.formats.background import one_ahead
from graphalgo.formats.sheet import TEXT, Array

Numbered = tuple[Array, NDArray[np.int32]]  # the distinct ids so far, and the position among them of each in a batch
_LEAST_GROUP = 200_000
_SMALL, _SLOTS_PER_ID = 1 << 22, 8  # how large numbers may be for a table


def numbered(batches: Iterable[Array]) -> Generator[Numbered, None, None]:
    """A thread works one group of batches ahead of the caller."""
    with closing(one_ahead(_groups(iter(batches)))) as groups:
        for group in groups:
            yield from group


def _groups(batches: Iterator[Array]) -> Iterator[list[Numbered]]:
    """Each group takes time for the known ids too, so it is larger than they are, to keep the whole linear."""
    known, table = pa.array([], TEXT), _Table()
    while True:
        group, size = [], 0
        while size < max(_LEAST_GROUP, 2 * len(known)) and (batch := next(batches, None)) is not None:
            group.append(batch)
            size += len(batch)
        if not group:
            return
        known, positions = table.number(known, group) or _by_hashing(known, group)
        yield [(known, of_batch) for of_batch in positions]


def _by_hashing(known: Array, group: list[Array]) -> tuple[Array, list[NDArray[np.int32]]]:
    """Arrow cannot add to a dictionary, so it is made anew."""
    coded = pa.chunked_array([known, *group]).dictionary_encode().chunks[-len(group) :]
    return coded[0].dictionary, [chunk.indices.to_numpy() for chunk in coded]


class _Table:
    """The ids of most large graphs are small numbers, and a table of those takes a fraction of the time and memory."""

    def __init__(self) -> None:
        self._slots: NDArray[np.int32] | None = np.zeros(0, np.int32)  # by number, the position from 1, or 0

    def number(self, known: Array, group: list[Array]) -> tuple[Array, list[NDArray[np.int32]]] | None:
        """None from the first group on that has other ids."""
        parts, positions, count = [known], [], len(known)
        for batch in group:
            if self._slots is None or (numbers := _numbers(batch, _SMALL + _SLOTS_PER_ID * count)) is None:
                self._slots = None
                return None
            if (largest := numbers.max()) >= len(self._slots):
                self._slots = np.pad(self._slots, (0, largest + largest // 8 + 1 - len(self._slots)))
            new = pc.unique(pa.array(numbers[self._slots[numbers] == 0]))
            self._slots[new.to_numpy()] = count + 1 + np.arange(len(new))
            count += len(new)
            parts.append(new.cast(TEXT))
            positions.append(self._slots[numbers] - 1)
        return pa.concat_arrays(parts), positions


def _numbers(ids: Array, limit: int) -> NDArray[np.int64] | None:
    """If all are below the limit, and spelt as the numbers would be."""
    if not pc.all(pc.match_substring_regex(ids, "^(0|[1-9][0-9]{0,9})$")).as_py():
        return None
    numbers: NDArray[np.int64] = ids.cast(pa.int64()).to_numpy()
    return numbers if numbers.max() < limit else None
