"""Compiled expressions, their types, and the forms that values take inside SQLite.

A node or an edge is its `_uuid`. A stored property keeps its stored form. Any other list or map is JSON in a blob, so
that it differs from a string even where the type is not known; a path is such a list of `_uuid`s.
"""

import hashlib
import json
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, cast
from weakref import WeakValueDictionary

import numpy as np

from graphalgo.engine.equality import Indexed
from graphalgo.errors import DataError, quoted
from graphalgo.language import syntax
from graphalgo.parameters import is_list
from graphalgo.store.catalog import Kind
from graphalgo.store.types import TYPES, PropertyType

_PACKED = ("list", "map", "path", "any")
_MOST_NESTING = 100
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class Type:
    family: str  # null, number, string, time, list, map, node, edge, path, or any where it is known only row by row
    stored: PropertyType | None = None  # where a property's form matters
    parts: tuple["Type", ...] = ()  # a list's items; a path's nodes and edges
    shown: tuple[str, ...] = ()  # the properties that an element is returned with
    schemas: frozenset[str] | None = None  # those that an element can be in, where they are known
    spells_vectors: bool = False  # a string property that a writeback filled

    @classmethod
    def of(cls, stored: PropertyType) -> "Type":
        parts = (cls.of(stored.item).repacked,) if stored.item else ()
        return cls(stored.family, stored if stored.decode or stored.family == "time" else None, parts)

    @property
    def item(self) -> "Type":
        return self.parts[0] if self.family == "list" and self.parts else ANY

    @property
    def is_element(self) -> bool:
        return self.family in ("node", "edge")

    @property
    def element_kind(self) -> Kind:
        return cast(Kind, self.family)

    @property
    def is_set(self) -> bool:
        return self.stored is not None and self.stored.name.startswith("set")

    @property
    def decode(self) -> Callable[[Any], Any] | None:
        """From a cell that is not null to a Python value, where the two differ."""
        return self.stored.decode if self.stored else unpack if self.family in _PACKED else None

    @property
    def repacked(self) -> "Type":
        """The type after a value has been decoded and packed."""
        if not (self.stored and self.stored.decode):
            return self
        return replace(self, stored=None) if self.family == "list" else ANY

    def __str__(self) -> str:
        return {"edge": "an edge", "null": "null", "any": "any value"}.get(self.family, f"a {self.family}")


ANY, NULL, NUMBER, STRING, MAP = map(Type, ("any", "null", "number", "string", "map"))


def list_of(item: Type) -> Type:
    return Type("list", parts=(ANY if item.family == "null" else item.repacked,))


@dataclass(frozen=True)
class Value:
    """An SQL expression."""

    sql: str
    type: Type
    known: tuple[Any, ...] = ()  # holds the Python value of a constant
    fixed: bool = False  # it reads no table, so it holds in any query
    never_null: bool = False
    row: str | None = None  # the SQL alias of an element's row, if the query has joined that
    node: str | None = None  # for an `_id`, `_from` or `_to`: the node's `_uuid`
    looked_up: bool = False  # and whether it takes a search by that


@dataclass(frozen=True)
class Record:
    """A row that a command made."""

    names: Sequence[str]
    shown: Sequence[str]
    field: Callable[[str], Value]


Binding = Value | Record
# By name; also by `id()` of an aggregate, and by a tuple with the text of a group's key. Each is made on first use.
Aliases = Mapping[Any, Callable[[], Binding]]


def alias_key(node: syntax.Node) -> str | int:
    return node.name if isinstance(node, syntax.Name) else id(node)


def mentioned_in(aliases: Aliases, *nodes: object) -> bool:
    return any(alias_key(node) in aliases for node in syntax.within(*nodes))


class Held(Indexed):
    """A long list that stays in Python, with its digest as its cell. Or each row that carries it would copy it."""

    all: ClassVar["WeakValueDictionary[bytes, Held]"] = WeakValueDictionary()

    @classmethod
    def cell(cls, items: list[Any], keeper: list["Held"]) -> bytes:
        digest = b"#" + hashlib.sha256(_as_json(items).encode()).digest()
        keeper.append(cls.all.setdefault(digest, cls(items)))
        return digest


def pack(value: Any) -> Any:
    """The cell for a plain Python value."""
    kind = type(value)
    if kind is str or kind is float or value is None or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    return _as_json(value).encode()


def unpack(cell: Any) -> Any:
    if type(cell) is not bytes:
        return cell
    return Held.all[cell] if cell.startswith(b"#") else _from_json(cell.decode())[0]


def plain(value: object, depth: int = 0) -> Any:
    """A literal or a `$parameter` as null, numbers, strings, lists and maps alone."""
    if depth > _MOST_NESTING:
        raise DataError(f"a value is nested more than {_MOST_NESTING} levels deep")
    if type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    elif isinstance(value, np.float32) and not depth:
        value = float(str(value))  # as a property of type float is held
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if isinstance(value, numbers.Integral):
        TYPES["uint64" if int(value) >= 2**63 else "int64"].encode(value)
        return int(value)
    for python, name in ((numbers.Real, "double"), (str, "string"), (date, "datetime")):
        if isinstance(value, python):
            return TYPES[name].encode(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if is_list(value) and not hasattr(value, "columns"):
        return [plain(item, depth + 1) for item in (sorted(value, key=str) if isinstance(value, set) else value)]
    raise DataError(f"{quoted(value)} is a {type(value).__name__}, and no number, string, time, list or map")


def type_of(value: Any) -> Type:
    """Of a plain value."""
    if isinstance(value, list):
        kinds = set(map(type_of, value)) - {NULL}
        return list_of(kinds.pop() if len(kinds) == 1 else ANY)
    if isinstance(value, int) and value >= 2**63:
        return Type.of(TYPES["uint64"])
    return NULL if value is None else STRING if isinstance(value, str) else MAP if isinstance(value, dict) else NUMBER


def are_alike_scalars(one: Any, other: Any) -> bool:
    """Whether they are two numbers or two strings."""
    return {type_of(one).family, type_of(other).family} in ({"number"}, {"string"})
