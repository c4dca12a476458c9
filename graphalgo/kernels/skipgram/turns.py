"""Which two blocks of nodes a thread may train next.

In round r, block i meets block i XOR (r mod blocks). A meeting may start once both blocks have finished the round
before, so no two threads ever hold the same row, and each row sees the same updates in the same order whatever the
number of threads. A block's entry in `turns` is twice its round, plus one while it is claimed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper

NONE_FREE, ALL_DONE = -1, -2


def _pointer(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic  # type: ignore[untyped-decorator]
def _read(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        return builder.load_atomic(_pointer(context, builder, signature, arguments), "acquire", 8)

    return types.int64(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _swap(_: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(pointer, arguments[2], arguments[3], "seq_cst"), 1)

    return types.boolean(array, types.int64, types.int64, types.int64), emit


@helper
def claim(turns: NDArray[np.int64], rounds: int, worker: int, workers: int) -> tuple[int, int]:
    """The lower block and the round of a meeting that can start, now ours; or NONE_FREE or ALL_DONE.

    It is the earliest of this worker's own or, if there is none, of the others'.
    """
    best, best_turn, best_rank, unfinished = NONE_FREE, 0, 4 * rounds, False
    for block in range(len(turns)):
        turn = _read(turns, block)
        unfinished |= turn < 2 * rounds
        other = partner(len(turns), block, turn >> 1)
        if turn < 2 * rounds and not turn & 1 and block <= other and _read(turns, other) == turn:
            rank = turn if _home(len(turns), block, other, workers) == worker else turn + 2 * rounds
            if rank < best_rank:
                best, best_turn, best_rank = block, turn, rank
    if best == NONE_FREE or not _swap(turns, best, best_turn, best_turn + 1):
        return NONE_FREE if unfinished else ALL_DONE, 0
    return best, best_turn >> 1


@helper
def _home(blocks: int, low: int, high: int, workers: int) -> int:
    """The worker that a meeting belongs to. Rows are slow to move between cores, so a worker keeps the same blocks
    for as many rounds as it can: meetings are numbered by the lower block, less the top bit in which the two differ."""
    top = 1
    while 2 * top <= low ^ high:
        top *= 2
    return (((low & -top) >> 1) | (low & (top - 1))) * 2 * workers // blocks


@helper
def release(turns: NDArray[np.int64], block: int, round_: int) -> None:
    other = partner(len(turns), block, round_)
    _swap(turns, other, 2 * round_, 2 * round_ + 2)
    _swap(turns, block, 2 * round_ + 1, 2 * round_ + 2)


@helper
def partner(blocks: int, block: int, round_: int) -> int:
    return block ^ (round_ & (blocks - 1))
