"""Reads JSON Lines."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphalgo.formats.conversion import array_of
from graphalgo.formats.faults import Faults
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import arrays_of, keys_of
from graphalgo.formats.sheet import Array, Batch, Sheet


def read_json_lines(file: InputFile) -> Sheet:
    """Twice, since any line may bring a new key. Arrow's reader would make times of text, and floats of long ids."""
    names = keys_of(row for _, _, rows in _objects(file, Faults(file.origin, skip=True)) for row in rows)
    faults = file.faults()
    batches = (_batch(names, *block) for block in _objects(file, faults))
    return Sheet(batches, faults, names or None, is_text=not names, has_literal_names=True)


def _batch(names: list[str], lines: list[int], texts: list[str], rows: list[dict[str, Any]]) -> Batch:
    values = [[row.get(name) for row in rows] for name in names]
    columns = arrays_of(names, values)

    def as_written(at: int) -> Array:
        """pandas writes the id 1 as 1.0 once its column has had a gap."""
        if float not in set(map(type, values[at])):
            return columns[at]
        decode = json.JSONDecoder(parse_float=lambda text: text.removesuffix(".0")).decode
        return array_of([decode(text).get(names[at]) for text in texts], nan_is_missing=True)

    return Batch(columns, np.array(lines, np.int64), as_written)


def _objects(file: InputFile, faults: Faults) -> Iterator[tuple[list[int], list[str], list[dict[str, Any]]]]:
    """For each block, the number, the text and the object of its good lines."""
    decode = json.JSONDecoder().decode
    for first, block in file.blocks():
        lines, texts, rows = [], [], []
        for line, text in enumerate(io.StringIO(block, newline=""), first):
            if text.isspace():
                continue
            try:
                row = decode(text)
            except (ValueError, RecursionError) as error:
                faults.reject(line, f"each line must be one JSON object: {getattr(error, 'msg', 'it is too large')}")
                continue
            if isinstance(row, dict):
                lines.append(line)
                texts.append(text)
                rows.append(row)
            else:
                faults.reject(line, "each line must be one JSON object")
        yield lines, texts, rows
