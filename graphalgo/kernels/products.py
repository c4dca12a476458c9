"""A sparse matrix, in blocks of rows, times a tall panel."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import spans
from graphalgo.kernels.jit import frozen, kernel
from graphalgo.kernels.panels import GRAIN, Panel
from graphalgo.kernels.simd import LANES, LINE, Code, Sum, Value, vectorised
from graphalgo.kernels.team import Team

_BLOCK = 1 << 15  # entries
_ROW = 4  # a row costs about as much as so many entries
_REGISTERS = 10  # the most sums that are held at once
_CACHED = 1 << (22 if LANES == 16 else 18)  # floats; the rows of a larger panel are prefetched
_AHEAD = 96  # cache lines


class Rows(NamedTuple):
    """A CSR matrix."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]


class Block(NamedTuple):
    """The rows of a CSR matrix from `first` on."""

    first: int
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]

    def frozen(self) -> "Block":
        return Block(self.first, frozen(self.indptr), frozen(self.indices), frozen(self.values))


class Stack(NamedTuple):
    """Panels one under another, read where they lie. All but the last are a multiple of GRAIN rows."""

    panels: Sequence[Panel]
    addresses: NDArray[np.int64]  # of every GRAIN-th row
    size: int


def stack(panels: Sequence[Panel]) -> Panel | Stack:
    if len(panels) == 1:
        return panels[0]
    addresses = [one.ctypes.data + one.strides[0] * np.arange(0, len(one), GRAIN) for one in panels]
    return Stack(panels, np.concatenate(addresses), sum(one.size for one in panels))


def split(indptr: NDArray[np.int64], indices: NDArray[np.int32], values: NDArray[np.float32]) -> list[Block]:
    """A CSR matrix as blocks of about equal work, which share its arrays."""
    cuts = spans(np.diff(indptr) + _ROW, _BLOCK)
    return [Block(first, indptr[first : last + 1], indices, values).frozen() for first, last in cuts]


def product(
    team: Team,
    blocks: Sequence[Block],
    dense: Panel | Stack,
    out: Panel,
    addend: Panel | None = None,
    factor: float = 1,
) -> None:
    """out = blocks @ dense + factor * addend. `addend` may be `out` or `dense`, and `out` may not be `dense`.

    >>> from graphalgo.kernels.panels import panel
    >>> swap = split(np.array([0, 1, 2]), np.array([1, 0], np.int32), np.array([2, 3], np.float32))
    >>> dense, out = panel(2, 1), panel(2, 1)
    >>> dense[:, 0] = 1, 10
    >>> with Team(2) as team:
    ...     product(team, swap, dense, out)
    >>> out[:, 0].tolist()
    [20.0, 3.0]
    """
    multiply(blocks[0]._replace(indptr=blocks[0].indptr[:1]), dense, out)  # compiles here, where Ctrl-C is heard
    team.map(lambda block: multiply(block, dense, out, addend, factor), blocks)


def multiply(block: Block, dense: Panel | Stack, out: Panel, addend: Panel | None = None, factor: float = 1) -> None:
    """One block's rows of `product`, on the calling thread."""
    first, indptr, indices, values = block
    source = dense.addresses if isinstance(dense, Stack) else dense
    added, factor = (out, 0) if addend is None else (addend, factor)
    _multiply(indptr, indices, values, source, dense.size, out[first:], added[first:], float(factor))


@kernel
def _multiply(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: NDArray[np.float32],
    dense: NDArray[Any],  # a panel, or the addresses of a stack
    size: int,
    out: Panel,
    addend: Panel,
    factor: float,
) -> None:
    width = out.shape[1]
    passes = -(-width // (_REGISTERS * LANES))
    stride = -(-width // (passes * LINE)) * LINE
    ahead = max(_AHEAD * LINE // stride, 1) if size > _CACHED else 0
    for column in range(0, width, stride):
        registers = min(stride, width - column) // LANES
        _sum_rows(indptr, len(indptr) - 1, indices, values, dense, out, addend, factor, width, column, registers, ahead)


@vectorised
def _sum_rows(
    code: Code,
    indptr: Value,
    rows: Value,
    indices: Value,
    values: Value,
    dense: Value,
    out: Value,
    addend: Value,
    factor: Value,
    width: Value,
    column: Value,
    registers: Value,
    ahead: Value,
) -> None:
    """The product's columns from `column` on, as many as fill `registers`. There is a loop for each such number."""
    builder, last = code.builder, indptr[rows] - 1
    stacked = dense[0].ir.type == width.ir.type

    def row_of(entry: Value) -> Value:
        """Points to `column` in the row of `dense` that an entry names."""
        row, matrix = Value(code, builder.sext(indices[entry].ir, width.ir.type)), dense
        if stacked:
            matrix = dense.row(Value(code, builder.udiv(row.ir, row.ir.type(GRAIN))))
            row = Value(code, builder.urem(row.ir, row.ir.type(GRAIN)))
        return Value(code, builder.gep(matrix.ir, [(row * width + column).ir]))

    def prefetch(entry: Value, floats: int) -> None:
        row = row_of(Value(code, builder.select(builder.icmp_signed("<", entry.ir, last.ir), entry.ir, last.ir)))
        for offset in range(0, floats, LINE):
            row.prefetch(offset, to_write=False)

    for count in range(LINE // LANES, _REGISTERS + 1, LINE // LANES):
        with builder.if_then(builder.icmp_signed("==", registers.ir, registers.ir.type(count))), code.loop(rows) as row:
            sums, first, at = [Sum(code) for _ in range(count)], indptr[row], row * width + column
            with code.loop(indptr[row + 1] - first) as step:
                with builder.if_then(builder.icmp_signed("!=", ahead.ir, ahead.ir.type(0))):
                    prefetch(first + step + ahead, count * LANES)
                value, source = code.splat(values[first + step]), row_of(first + step)
                for register, total in enumerate(sums):
                    total.add(value, source.load(register * LANES))
            with builder.if_then(builder.fcmp_ordered("!=", factor.ir, factor.ir.type(0))):
                for register, total in enumerate(sums):
                    total.add(code.splat(factor), addend.load(at + register * LANES))
            for register, total in enumerate(sums):
                out.store(at + register * LANES, total.value)
