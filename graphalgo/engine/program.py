"""What the SQL of one statement refers to: bound values, names for tables, and functions in Python."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from graphalgo.engine.context import Context
from graphalgo.engine.values import ANY, NULL, Type, Value, list_of, pack, plain, type_of
from graphalgo.errors import Error, Place
from graphalgo.store.catalog import Catalog
from graphalgo.store.types import TYPES

_MOST_ARGUMENTS = 100  # SQLite passes 127 to a function


class Program:
    def __init__(self, context: Context) -> None:
        self.context, self.store = context, context.store
        outer = context.row.program if context.row else None
        self.bound: dict[str, object] = dict(outer.bound) if outer else {}
        self._numbers: itertools.count[int] = outer._numbers if outer else itertools.count()
        self._functions: list[Callable[..., object]] = []
        self.traverses = False  # it needs the adjacency indexes
        self.jumps = False  # it looks rows up, in whatever order, and so gains from a large cache

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.store)

    def name(self) -> str:
        return f"t{next(self._numbers)}"

    def bind(self, cell: object) -> str:
        name = self.name()
        self.bound[name] = cell
        return f":{name}"

    def constant(self, given: object, kind: Type | None = None) -> Value:
        value = plain(given)
        kind = kind or (Type.of(TYPES["datetime"]) if isinstance(given, date | np.datetime64) else type_of(value))
        cell = kind.stored.encode(value) if kind.stored else pack(value)
        return Value(self.bind(cell), NULL if value is None else kind, known=(value,), fixed=True)

    def key(self, function: Callable[..., object]) -> str:
        """What stands for the function in the calls of store/callbacks.py."""
        self._functions.append(function)
        return self.bind(self.store.callbacks.key(function))

    def python(
        self, function: Callable[..., Any], arguments: Sequence[Value], kind: Type, at: Place | None = None
    ) -> Value:
        """A call of a function on plain Python values. Constants reach it without passing through SQLite."""
        if all(argument.known for argument in arguments):
            result = function(*(argument.known[0] for argument in arguments))
            return self.constant(None if result != result else result, None if kind == ANY else kind)
        if len(arguments) > _MOST_ARGUMENTS:
            starts = range(0, len(arguments), _MOST_ARGUMENTS)
            parts = [self.python(list_from, arguments[start:][:_MOST_ARGUMENTS], list_of(ANY)) for start in starts]
            return self.python(lambda *lists: function(*itertools.chain(*lists)), parts, kind, at)
        constants = [argument.known[0] if argument.known else None for argument in arguments]
        varying = [(place, _decoder(argument.type)) for place, argument in enumerate(arguments) if not argument.known]

        def call(*cells: Any) -> object:
            values = constants.copy()
            for (place, decode), cell in zip(varying, cells, strict=False):
                values[place] = decode(cell) if decode and cell is not None else cell
            try:
                return pack(function(*values))
            except Error as error:
                error.place = error.place or at
                raise

        cells = ", ".join(argument.sql for argument in arguments if not argument.known)
        return Value(f"py({self.key(call)}, {cells})", kind)


def _decoder(kind: Type) -> Callable[[Any], Any] | None:
    """Like `Type.decode`, with a vector as a list."""
    decode = kind.decode
    return (lambda cell: decode(cell).tolist()) if decode and kind.stored is TYPES["float[]"] else decode


def decoded(kind: Type, cells: Iterable[Any]) -> list[Any]:
    """The Python values of a column."""
    decode = _decoder(kind)
    return [None if cell is None else decode(cell) for cell in cells] if decode else list(cells)


def list_from(*values: object) -> list[object]:
    return list(values)
