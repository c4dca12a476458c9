"""Parameters declared once, as a frozen dataclass. Validation, help and the reference all read the declaration."""

import dataclasses
import numbers
import operator
import types
import typing
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import cache
from typing import Any, Self, TypeGuard

from graphalgo.errors import ParameterError, quoted, unknown


@typing.runtime_checkable
class DaskClient(typing.Protocol):
    """A `distributed.Client`, recognised without importing Dask."""

    scheduler: Any

    def submit(self, *arguments: Any, **options: Any) -> Any: ...


_BOUNDS = {"ge": (operator.ge, "at least"), "gt": (operator.gt, "above"), "le": (operator.le, "at most"),
           "lt": (operator.lt, "below")}  # fmt: skip
_KINDS: dict[object, str] = {
    int: "a whole number",
    float: "a number",
    str: "a string",
    bool: "true or false",
    dict: "a map",
    DaskClient: "a distributed.Client",
    tuple: "a list",
    tuple[int, ...]: "a list of whole numbers",
    tuple[float, ...]: "a list of numbers",
    tuple[str, ...]: "a list of strings",
}


def param(
    default: object = MISSING,
    *,
    help: str,
    aliases: Sequence[str] = (),
    choices: Sequence[object] = (),
    **bounds: float,
) -> Any:
    """Declare a field of a `Checked` class. `bounds` are `ge`, `gt`, `le` and `lt`. With no default it is required."""
    return dataclasses.field(
        default=default, metadata={"help": help, "aliases": aliases, "choices": choices, "bounds": bounds}
    )


@dataclass(frozen=True)
class Parameter:
    """One declared parameter. `name` is what users type: the attribute without a trailing underscore."""

    name: str
    attribute: str
    kinds: tuple[Any, ...]
    default: object
    help: str
    aliases: Sequence[str]
    choices: Sequence[object]
    bounds: Mapping[str, float]

    @property
    def accepts(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(map(quoted, self.choices))
        limits = " and ".join(f"{_BOUNDS[bound][1]} {limit:,}" for bound, limit in self.bounds.items())
        kind = " or ".join(_KINDS.get(kind) or _KINDS[typing.get_origin(kind)] for kind in self.kinds)
        return f"{kind}, {limits}" if limits else kind

    def check(self, value: object) -> object:
        """The value in its declared type, or a ParameterError."""
        if value is None and self.default is None:
            return None
        for kind in self.kinds:
            with suppress(ValueError, OverflowError):
                converted = _convert(value, kind)
                in_range = all(_BOUNDS[bound][0](converted, limit) for bound, limit in self.bounds.items())
                if in_range and (not self.choices or converted in self.choices):
                    return converted
        raise ParameterError(f"{self.name} must be {self.accepts}, not {quoted(value)}", self.name)


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A set of parameters whose types and ranges are checked on construction.

    Fields are `int`, `float`, `str`, `bool`, `dict`, `tuple[X, ...]`, or a union of those and None.
    """

    def __post_init__(self) -> None:
        for parameter in declared(type(self)):
            object.__setattr__(self, parameter.attribute, parameter.check(getattr(self, parameter.attribute)))

    @classmethod
    def from_map(cls, given: Mapping[str, object], noun: str = "parameter") -> Self:
        """Build from the names that users type, aliases included."""
        known = {name: parameter for parameter in declared(cls) for name in (parameter.name, *parameter.aliases)}
        values: dict[str, object] = {}
        for name, value in given.items():
            if name not in known:
                raise ParameterError(unknown(noun, name, known), name)
            if known[name].attribute in values:
                raise ParameterError(f"{known[name].name} is given twice, once as {name}", name)
            values[known[name].attribute] = dataclasses.replace(known[name], name=name).check(value)
        for parameter in declared(cls):
            if parameter.default is MISSING and parameter.attribute not in values:
                raise ParameterError(f"the {noun} {parameter.name} is missing")
        return cls(**values)

    def to_map(self) -> dict[str, object]:
        return {parameter.name: _plain(getattr(self, parameter.attribute)) for parameter in declared(type(self))}


def declared(cls: type[Checked]) -> tuple[Parameter, ...]:
    """The parameters of a class, in order of declaration."""
    return _declared(cls)  # type: ignore[arg-type]  # mypy takes a dataclass's own __hash__ for its class's


@cache
def _declared(cls: type[Checked]) -> tuple[Parameter, ...]:
    hints = typing.get_type_hints(cls)
    return tuple(
        Parameter(field.name.rstrip("_"), field.name, _kinds(hints[field.name]), field.default, **field.metadata)
        for field in dataclasses.fields(cls)
    )


def is_list(value: object) -> TypeGuard[Collection[Any]]:
    """Whether a Python value stands for a UQL list: a list, tuple, set, range or array."""
    return isinstance(value, list | tuple | Set | range) or getattr(value, "ndim", 0) > 0


def as_list(value: object) -> list[Any]:
    """One value stands for a list of one."""
    return list(value) if is_list(value) else [value]


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return getattr(value.scheduler, "address", None) if isinstance(value, DaskClient) else value


def _kinds(hint: Any) -> tuple[Any, ...]:
    options = typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)
    return tuple(option for option in options if option is not types.NoneType)


def _convert(value: Any, kind: Any) -> Any:
    base = typing.get_origin(kind) or kind
    if base is tuple:
        return tuple(_convert(item, typing.get_args(kind)[0]) for item in as_list(value))
    if base in (int, float):
        # Counts may be written 1e8.
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or (base is int and value % 1):
            raise ValueError
        return base(value)
    if not isinstance(value, base):
        raise ValueError
    if isinstance(value, str):
        value.encode()  # half of a surrogate pair is no text
    return value
