"""A small notation for code that keeps its numbers in vector registers.

Numba's own vectoriser cannot hold a tile of rows in registers. A function under `@vectorised` runs once, when its
caller is compiled, and writes LLVM instructions: its Python loops and lists unroll into registers, and
`Code.loop` makes a loop that runs.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic


def _has_wide_registers() -> bool:
    features = config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
    return "+avx512f" in features


LANES = 16 if _has_wide_registers() else 8  # floats in a register
LINE = 16  # floats in a cache line
_FLOAT, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR, _INTEGERS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_I32, LANES)
_EXP2 = (0.0095560, 0.0559172, 0.2402495, 0.6931210, 1.0)  # 2^x on [-1/2, 1/2], to one part in 100,000


@dataclass(frozen=True)
class Value:
    """An int64, a float32, a vector of float32, or a pointer."""

    code: "Code"
    ir: Any

    def _apply(self, operation: str, other: "Value | float") -> "Value":
        right = other.ir if isinstance(other, Value) else ir.Constant(self.ir.type, other)
        emit = getattr(self.code.builder, operation if self.ir.type == _I64 else f"f{operation}")
        return Value(self.code, emit(self.ir, right))

    def __add__(self, other: "Value | float") -> "Value":
        return self._apply("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._apply("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._apply("mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._apply("div", other)

    def __getitem__(self, index: "Value | int") -> "Value":
        return Value(self.code, self.code.builder.load(self._at(index)))

    def row(self, index: "Value | int") -> "Value":
        """The floats at the address that this array holds at `index`."""
        return Value(self.code, self.code.builder.inttoptr(self[index].ir, _FLOAT.as_pointer()))

    def load(self, index: "Value | int") -> "Value":
        return Value(self.code, self.code.builder.load(self._at(index, _VECTOR), align=4))

    def store(self, index: "Value | int", vector: "Value") -> None:
        self.code.builder.store(vector.ir, self._at(index, _VECTOR), align=4)

    def prefetch(self, index: "Value | int", *, to_write: bool = True) -> None:
        """Ask for a cache line. To write one that was fetched for reading costs a second trip to another core."""
        address = self._at(index, ir.IntType(8))
        self.code.call("llvm.prefetch.p0", ir.VoidType(), address, _I32(int(to_write)), _I32(3), _I32(1))

    def _at(self, index: "Value | int", pointee: Any = None) -> Any:
        pointer = self.code.builder.gep(self.ir, [index.ir if isinstance(index, Value) else _I64(index)])
        return self.code.builder.bitcast(pointer, pointee.as_pointer()) if pointee else pointer


class Sum:
    """A vector that lasts across the turns of a loop, most often to add up terms or products."""

    def __init__(self, code: "Code", start: Value | None = None) -> None:
        self._code, self._slot = code, cgutils.alloca_once(code.builder, _VECTOR)
        code.builder.store((start or code.splat(0.0)).ir, self._slot)

    def add(self, term: Value, factor: Value | None = None) -> None:
        self.set(self._code.fma(term, factor, self.value) if factor else term + self.value)

    def set(self, value: Value) -> None:
        self._code.builder.store(value.ir, self._slot)

    @property
    def value(self) -> Value:
        return Value(self._code, self._code.builder.load(self._slot))


@dataclass(frozen=True)
class Code:
    builder: Any

    @contextmanager
    def loop(self, stop: Value, step: int = 1) -> Iterator[Value]:
        with cgutils.for_range_slice(self.builder, _I64(0), stop.ir, _I64(step)) as (index, _):
            yield Value(self, index)

    def call(self, name: str, result: Any, *arguments: Any) -> Value:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return Value(
            self, self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)
        )

    def splat(self, number: Value | float) -> Value:
        """The number in every lane."""
        if not isinstance(number, Value):
            return Value(self, ir.Constant(_VECTOR, number))
        scalar = self.builder.sitofp(number.ir, _FLOAT) if number.ir.type == _I64 else number.ir
        first = Value(self, self.builder.insert_element(_VECTOR(ir.Undefined), scalar, _I32(0)))
        return self._shuffle(first, first, [0] * LANES)

    def fma(self, left: Value, right: Value, addend: Value) -> Value:
        return self.call(f"llvm.fmuladd.v{LANES}f32", _VECTOR, left.ir, right.ir, addend.ir)

    def where(self, left: Value, comparison: str, right: Value, then: Value, otherwise: Value) -> Value:
        holds = self.builder.fcmp_ordered(comparison, left.ir, right.ir)
        return Value(self, self.builder.select(holds, then.ir, otherwise.ir))

    def lesser(self, one: Value, other: Value) -> Value:
        return self.where(one, "<", other, one, other)

    def greater(self, one: Value, other: Value) -> Value:
        return self.where(one, ">", other, one, other)

    def totals(self, vectors: Sequence[Value]) -> Value:
        """Lane i of the result is the sum of the lanes of `vectors[i]`. There are LANES of them."""
        span = 1
        while len(vectors) > 1:
            # Of each two vectors, the first fills the lanes whose bit `span` is clear, and the second the others.
            kept = [lane + LANES * bool(lane & span) for lane in range(LANES)]
            moved = [source ^ span for source in kept]
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [self._shuffle(one, other, kept) + self._shuffle(one, other, moved) for one, other in pairs]
            span *= 2
        return vectors[0]

    def exp(self, x: Value) -> Value:
        """e^x, with x held within about ±20 so that no step becomes a slow denormal."""
        builder, power = self.builder, x * 1.442695041
        power = self.greater(self.lesser(power, self.splat(29.0)), self.splat(-29.0))
        shifted = power + 12582912.0  # 1.5 * 2^23: rounds to a whole number, which lands in the low bits
        fraction, result = power - (shifted - 12582912.0), self.splat(_EXP2[0])
        for coefficient in _EXP2[1:]:
            result = self.fma(result, fraction, self.splat(coefficient))
        exponent = builder.shl(builder.bitcast(shifted.ir, _INTEGERS), ir.Constant(_INTEGERS, 23))
        return Value(self, builder.bitcast(builder.add(builder.bitcast(result.ir, _INTEGERS), exponent), _VECTOR))

    def _shuffle(self, one: Value, other: Value, lanes: Sequence[int]) -> Value:
        return Value(self, self.builder.shuffle_vector(one.ir, other.ir, ir.Constant(_INTEGERS, list(lanes))))


def vectorised(write: Callable[..., None]) -> Callable[..., None]:
    """Make `write(code, *values)` callable from kernels. Arrays arrive as pointers, numbers as int64 or float32."""

    @functools.wraps(write)
    def typer(_: object, *given: Any, **__: object) -> Any:
        kinds = [
            kind if isinstance(kind, types.Array) else types.float32 if isinstance(kind, types.Float) else types.int64
            for kind in given
        ]

        def emit(context: Any, builder: Any, _: object, arguments: Sequence[Any]) -> None:
            code = Code(builder)
            values = (
                context.make_array(kind)(context, builder, argument).data if isinstance(kind, types.Array) else argument
                for kind, argument in zip(kinds, arguments, strict=True)
            )
            write(code, *(Value(code, value) for value in values))

        return types.void(*kinds), emit

    typer.__signature__ = inspect.signature(write)  # type: ignore[attr-defined]
    compiled: Callable[..., None] = intrinsic(typer)
    return compiled
