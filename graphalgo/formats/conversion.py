"""A column of Python values as an Arrow array, without loss. What no one type holds becomes text."""

import json
import sys
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import DataError, quoted
from graphalgo.formats.sheet import TEXT, Array
from graphalgo.parameters import is_list


def as_text(value: Any) -> str:
    """For a value that no other type holds together with the rest of its column."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def array_of(values: Any, *, nan_is_missing: bool) -> Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        array = _plain(values)
        has_nan = nan_is_missing and pa.types.is_floating(array.type)
        return pc.if_else(pc.is_nan(array), pa.scalar(None, array.type), array) if has_nan else array
    try:
        try:
            array = pa.array(values, from_pandas=nan_is_missing)
            if pa.types.is_temporal(_innermost(array.type)) and getattr(values, "dtype", "O") == "O":
                array = _times(values, array)
            # A struct would give each map the keys of all, and an extension, such as a period, shows only its codes.
            if not pa.types.is_struct(array.type) and not isinstance(array.type, pa.BaseExtensionType):
                return _plain(array)
        except (pa.ArrowException, OverflowError, TypeError):  # mixed types, or very large integers
            pass
        return pa.array([None if _is_missing(value) else as_text(value) for value in values], TEXT)
    except UnicodeEncodeError as error:
        raise DataError(f"{quoted(error.object)} is not valid Unicode") from None


def _innermost(arrow: Any) -> Any:
    return _innermost(arrow.value_type) if pa.types.is_list(arrow) else arrow


def _times(values: Any, array: Array) -> Array:
    """Arrow forces every value into the type of the first. Raises TypeError if no one type holds them."""
    kinds = {type(value) for value in _leaves(values) if not _is_missing(value)}
    if len(kinds) == 1:
        return array
    if not all(issubclass(kind, date) for kind in kinds):
        raise TypeError
    return pa.array(_with_clocks(list(values)))


def _leaves(values: Any) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if is_list(value) else (value,)


def _with_clocks(value: Any) -> Any:
    if is_list(value):
        return [_with_clocks(item) for item in value]
    return None if _is_missing(value) else value if isinstance(value, datetime) else datetime.combine(value, time())


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and pandas.isna(value) is True)


def _plain(array: Array) -> Array:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_string(array.type) or pa.types.is_string_view(array.type):
        return array.cast(TEXT)
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array
