"""The functions that work on one row. All but `append` and `listContains` give null if an argument is null."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from graphalgo.engine.equality import contains, identity, unique
from graphalgo.engine.values import ANY, NUMBER, STRING, Type, list_of
from graphalgo.errors import DataError, quoted
from graphalgo.store.types import TYPES

_LEADING_NUMBER = re.compile(r"\s*[-+]?(?:([0-9]{1,400})(?![.0-9eE])|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_MOST_DIGITS = 400  # beyond any double's, on either side of the point
_EXACT = Context(prec=2 * _MOST_DIGITS + 2, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Function:
    run: Callable[..., Any]
    takes: Sequence[str]  # the families that each argument may have, joined by |; "item" joins a list's items
    gives: Type | Callable[[Type], Type]  # perhaps from the first argument's
    optional: int = 0  # how many of the last arguments
    sql: str | None = None  # the same in SQLite, where it has that


def whole(number: Any) -> int:
    if not math.isfinite(number) or number % 1:
        raise DataError(f"expected a whole number, not {quoted(number)}")
    return int(number)


def _fitted(number: int) -> int | float:
    return number if -(2**63) <= number < 2**63 else float(Decimal(number))


def _rounding(to_integer: Callable[[Any], int]) -> Callable[[Any], Any]:
    return lambda number: _fitted(to_integer(number)) if math.isfinite(number) else number


def _round(number: Any, digits: Any = 0) -> Any:
    """Halves go away from zero, in the number as it prints.

    >>> _round(2.5), _round(-2.5), _round(2.675, 2), _round(1250, -2)
    (3, -3, 2.68, 1300)
    """
    digits = min(max(whole(digits), -_MOST_DIGITS), _MOST_DIGITS)
    if not math.isfinite(number):
        return number
    rounded = Decimal(repr(number)).quantize(Decimal(f"1e{-digits}"), context=_EXACT)
    return _fitted(int(rounded)) if digits <= 0 or isinstance(number, int) else float(rounded)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and 0 <= exponent < 64:
        return _fitted(base**exponent)
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 == 1 else math.inf
    except ValueError:
        return None


def _number(value: Any) -> Any:
    """
    >>> _number("12.5 kg"), _number("-7th"), _number("none")
    (12.5, -7, 0)
    """
    if not isinstance(value, str):
        return value
    found = _LEADING_NUMBER.match(value)
    return 0 if not found else _fitted(int(found[0])) if found[1] else float(found[0])


def _string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _count(number: Any) -> int:
    if number < 0:
        raise DataError(f"a position or a length cannot be {quoted(number)}")
    return whole(number)


def _sifted(items: list[Any], others: list[Any], *, shared: bool) -> list[Any]:
    """Each of the others pairs off with one item."""
    unpaired, kept = Counter(map(identity, others)), []
    for item in items:
        unpaired[key := identity(item)] -= 1
        if (unpaired[key] >= 0) == shared:
            kept.append(item)
    return kept


def _same(kind: Type) -> Type:
    return kind.repacked


def _list(kind: Type) -> Type:
    return list_of(kind.item)


def _path_part(place: int) -> Callable[[Type], Type]:
    return lambda path: list_of(path.parts[place] if path.parts else ANY)


_CONVERTIBLE = "number|string|time|node|edge"
FUNCTIONS = {
    "lower": Function(str.lower, ["string"], STRING),
    "upper": Function(str.upper, ["string"], STRING),
    "trim": Function(str.strip, ["string"], STRING),
    "ltrim": Function(str.lstrip, ["string"], STRING),
    "rtrim": Function(str.rstrip, ["string"], STRING),
    "reverse": Function(lambda items: items[::-1], ["string|list"], _same),
    "left": Function(lambda text, size: text[: _count(size)], ["string", "number"], STRING),
    "right": Function(lambda text, size: text[max(len(text) - _count(size), 0) :], ["string", "number"], STRING),
    "substring": Function(
        lambda text, start, size=2**62: text[_count(start) :][: _count(size)], ["string", "number", "number"], STRING, 1
    ),
    "replace": Function(
        lambda text, old, new: text.replace(old, new) if old else text,
        ["string"] * 3,
        STRING,
        sql="replace({}, {}, {})",
    ),
    "split": Function(lambda text, mark: text.split(mark) if mark else list(text), ["string"] * 2, list_of(STRING)),
    "startsWith": Function(str.startswith, ["string"] * 2, NUMBER, sql="(instr({}, {}) = 1)"),
    "endsWith": Function(str.endswith, ["string"] * 2, NUMBER),
    "abs": Function(
        lambda number: _fitted(abs(number)) if isinstance(number, int) else abs(number), ["number"], NUMBER
    ),
    "ceil": Function(_rounding(math.ceil), ["number"], NUMBER),
    "floor": Function(_rounding(math.floor), ["number"], NUMBER),
    "round": Function(_round, ["number"] * 2, NUMBER, 1),
    "sqrt": Function(lambda number: math.sqrt(number) if number >= 0 else None, ["number"], NUMBER),
    "pow": Function(_power, ["number"] * 2, NUMBER),
    "pi": Function(lambda: math.pi, [], NUMBER),
    "size": Function(len, ["list|string|map"], NUMBER),
    "head": Function(lambda items: items[0] if items else None, ["list"], lambda kind: kind.item),
    "append": Function(lambda items, item: [*items, item], ["list", "item"], _list),
    "listContains": Function(contains, ["list", "item"], NUMBER),
    "listUnion": Function(lambda a, b: unique(a + b), ["list"] * 2, _list),
    "intersection": Function(lambda a, b: _sifted(a, b, shared=True), ["list"] * 2, _list),
    "difference": Function(lambda a, b: _sifted(a, b, shared=False), ["list"] * 2, _list),
    "toSet": Function(unique, ["list"], _list),
    "length": Function(lambda path: len(path) // 2, ["path"], NUMBER),
    "pnodes": Function(lambda path: path[::2], ["path"], _path_part(0)),
    "pedges": Function(lambda path: path[1::2], ["path"], _path_part(1)),
    "toString": Function(_string, [f"{_CONVERTIBLE}|list|map"], STRING),
    "toInteger": Function(lambda value: _rounding(math.trunc)(_number(value)), [_CONVERTIBLE], NUMBER),
    "toFloat": Function(lambda value: TYPES["float"].encode(_number(value)), [_CONVERTIBLE], NUMBER),
    "toDouble": Function(lambda value: float(_number(value)), [_CONVERTIBLE], NUMBER),
}
