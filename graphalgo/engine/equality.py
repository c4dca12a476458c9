"""When two plain values are the same: by Python's `==`, so 1 is 1.0 and a map's order does not count.

The operators `==` and `in` go one step further: there a number also equals the string that spells it.
"""

import json
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

_as_sorted_json = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False).encode


def identity(value: Any) -> Hashable:
    """Equal for the same values, in Python and as a cell of SQLite's.

    >>> identity({"b": [1.0], "a": None})
    b'{"a":null,"b":[1]}'
    """
    return _as_sorted_json(_with_integers(value)).encode() if isinstance(value, list | dict) else value


def set_identity(members: list[Any]) -> Hashable:
    """The same, where neither order nor repeats count."""
    return identity(sorted({_as_sorted_json(_with_integers(member)) for member in members}))


def _with_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_integers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def unique(items: Iterable[Any], key: Callable[[Any], Hashable] | None = identity) -> list[Any]:
    """The first item with each key. With no key, the items are their own."""
    if key is None:
        return list(dict.fromkeys(items))
    first: dict[Hashable, Any] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


class Indexed(list[Any]):
    """A list that is searched many times."""

    @cached_property
    def identities(self) -> frozenset[Hashable]:
        return frozenset(map(identity, self))


def contains(items: list[Any], value: Any) -> int | None:
    """By SQL's rules for null."""
    members, key = (items.identities, identity(value)) if isinstance(items, Indexed) else (items, value)
    if items and value is None:
        return None
    return 1 if key in members else None if None in members else 0


def as_string(value: Any) -> Any:
    """The string that spells a number. Anything else stays as it is."""
    return str(_with_integers(value)) if isinstance(value, int | float) else value


def as_number(value: Any) -> Any:
    """The number that a string spells. Anything else stays as it is.

    >>> as_number("7"), as_number("0.5"), as_number("07"), as_number("7.0"), as_number("nan")
    (7, 0.5, '07', '7.0', 'nan')
    """
    for kind in (int, float) if isinstance(value, str) and value != "nan" else ():
        with suppress(ValueError):
            if as_string(number := kind(value)) == value and (kind is float or -(2**63) <= number < 2**64):
                return number
    return value


def equal(one: Any, other: Any) -> bool | None:
    """`one == other`"""
    return None if one is None or other is None else bool(one == other or as_string(one) == as_string(other))


def is_among(value: Any, items: list[Any] | None) -> int | None:
    """`value in items`"""
    if items is None:
        return None
    return contains(items, as_string(value)) or contains(items, as_number(value))
