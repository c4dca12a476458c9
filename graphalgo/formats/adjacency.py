"""Reads adjacency lists: each line is a node, and then its neighbours.

networkx's reader would hold the whole graph in memory, merge repeated edges, and name no line in its errors.
"""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.formats.dialect import without_comments
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.sheet import TEXT, Batch, Network, Sheet, mask


def read_adjacency_list(file: InputFile) -> Network:
    """Every entry is an edge. The nodes are those that start a line, with or without neighbours."""
    nodes = (Batch([pc.list_element(batch.columns[0], 0)], batch.lines) for batch in _lists(file))
    notes = ["an adjacency list, with an edge for each entry"]
    return Network(
        [Sheet(nodes, file.faults(), ["_id"])], Sheet(_entries(file), file.faults(), ["_from", "_to"], notes=notes)
    )


def _lists(file: InputFile) -> Iterator[Batch]:
    delimiter = (file.options.delimiter or " ").strip(" ")
    for first, block in file.blocks():
        text, _ = without_comments(block, file.options.comments is not False)
        lines = pc.ascii_trim(pa.array(io.StringIO(text, newline="").readlines(), TEXT), " \t\r\n" + delimiter)
        if (mapped := mask(pc.match_substring_regex(lines, r"\s\{('.*)?}$"))).any():
            raise file.faults().error(
                first + int(mapped.argmax()),
                "a map of attributes is no neighbour; networkx's multiline lists cannot be read, so save the graph with"
                " write_edgelist or write_graphml, and give a file of edges format: 'edgelist'",
            )
        lists = pc.split_pattern(lines, delimiter) if delimiter else pc.ascii_split_whitespace(lines)
        yield Batch([lists], first + np.arange(len(lines))).keep(mask(pc.not_equal(lines, "")))


def _entries(file: InputFile) -> Iterator[Batch]:
    for batch in _lists(file):
        neighbours = pc.list_slice(batch.columns[0], 1)
        rows, targets = pc.list_parent_indices(neighbours).to_numpy(), neighbours.flatten()
        entries = Batch([pc.list_element(batch.columns[0], 0).take(rows), targets], batch.lines[rows])
        yield entries.keep(mask(pc.not_equal(targets, "")))
