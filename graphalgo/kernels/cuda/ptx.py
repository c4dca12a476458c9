"""Instructions that numba has no name for, and the barrier that is built from them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda, types
from numba.cuda.extending import intrinsic
from numpy.typing import NDArray

from graphalgo.kernels.cuda.jit import helper


def _instruction(text: str, constraints: str, result: Any = types.void) -> Callable[..., Any]:
    """`function(array, index, value)`, where the operands are the result, the item's address, and an int32."""

    def typer(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, arguments: Sequence[Any]) -> Any:
            item = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
            operands = builder.ptrtoint(item, ir.IntType(64)), arguments[2]
            gives = ir.VoidType() if result == types.void else context.get_value_type(result)
            kind = ir.FunctionType(gives, [operand.type for operand in operands])
            value = builder.asm(kind, text, constraints, operands, side_effect=True)
            return context.get_dummy_value() if result == types.void else value

        return result(array, types.int64, types.int32), emit

    compiled: Callable[..., Any] = intrinsic(typer)
    return compiled


add = _instruction("red.global.add.s32 [$0], $1;", "l,r")  # atomic, and no answer has to come back
prefetch = _instruction("prefetch.global.L2 [$0];", "l,r")
_release = _instruction("red.release.gpu.global.add.s32 [$0], $1;", "l,r,~{memory}")
_acquire = _instruction("ld.acquire.gpu.global.s32 $0, [$1];", "=r,l,r,~{memory}", types.int32)


@helper
def arrive(gate: NDArray[np.int32]) -> None:
    """The first half of a barrier for the whole grid. Numba's own is a call, which spills the registers."""
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        _release(gate, 0, 1)


@helper
def wait(gate: NDArray[np.int32], times: int) -> None:
    """Until every block has arrived so many times, and what they wrote before can be read."""
    if cuda.threadIdx.x == 0:
        while _acquire(gate, 0, 0) < times * cuda.gridDim.x:
            pass
    cuda.syncthreads()
