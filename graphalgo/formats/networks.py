"""Reads networkx graphs, and through networkx GraphML, GML and its own edge lists."""

import ast
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from graphalgo.errors import DataError, quoted
from graphalgo.formats.dialect import without_comments
from graphalgo.formats.extras import extra
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import EXPORT_KEY
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import keys_of, of_columns
from graphalgo.formats.sheet import Network, Sheet
from graphalgo.graph import WEIGHT

_GML_GRAPH = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)')


def read_networkx(graph: Any, origin: str, skip: bool) -> Network:
    ids = [str(node) for node in graph]
    if len(set(ids)) < len(ids):
        ((twice, _),) = Counter(ids).most_common(1)
        raise DataError(f"{origin}: two nodes are both {quoted(twice)} as text; relabel one")
    own = dict(zip(graph, ids, strict=True))  # 1.0 in an edge is the node 1
    edges = [(own[source], own[target], attributes) for source, target, attributes in graph.edges(data=True)]
    nodes = _sheet({"_id": ids}, list(graph.nodes.values()), Faults(origin, skip, "node"))
    return Network([nodes], _sheet(_ends(edges), [edge[2] for edge in edges], Faults(origin, skip, "edge")))


def _ends(edges: Sequence[Any]) -> dict[str, list[str]]:
    return {"_from": [edge[0] for edge in edges], "_to": [edge[1] for edge in edges]}


def _sheet(ids: dict[str, list[str]], rows: Sequence[Mapping[Any, Any]], faults: Faults, lines: Any = None) -> Sheet:
    keys = [key for key in keys_of(rows) if key not in ids]
    columns = [*ids.values(), *([row.get(key) for row in rows] for key in keys)]
    return replace(of_columns([*ids, *keys], columns, faults, lines), has_literal_names=True)


def read_graphml(file: InputFile) -> Network:
    networkx = extra("networkx", "reading GraphML")
    with file.binary("GraphML") as stream, warnings.catch_warnings(action="ignore"):  # a key with no type is text
        graph = networkx.read_graphml(io.BytesIO(stream.read()), force_multigraph=True)
        if EXPORT_KEY in graph.graph:
            return _exported(graph, file)
    for kind, rows in ("node", graph.nodes.values()), ("edge", graph.edges.values()):
        for attributes in rows:
            attributes.update(graph.graph.get(f"{kind}_default", {}) | attributes)
    return read_networkx(graph, file.origin, file.options.skips)


def _exported(graph: Any, file: InputFile) -> Network:
    """With the edges in their order, and every property's type, even where it has no value."""
    headings = json.loads(graph.graph[EXPORT_KEY])
    edges = sorted(graph.edges(keys=True, data=True), key=lambda edge: (len(str(edge[2])), str(edge[2])))
    parts = {
        "node": ({"_id": list(graph)}, list(graph.nodes.values())),
        "edge": (_ends(edges), [edge[3] for edge in edges]),
    }
    sheets = []
    for kind, (ids, rows) in parts.items():
        known = headings.get(kind, {})
        known |= {key: key for key in keys_of(rows) if key not in known}
        columns = [*ids.values(), *([row.get(key) for row in rows] for key in known)]
        sheets.append(of_columns([*ids, *known.values()], columns, Faults(file.origin, file.options.skips, kind)))
        sheets[-1].exported = True
    return Network(sheets[:1], sheets[1])


def read_gml(file: InputFile) -> Network:
    networkx = extra("networkx", "reading GML")
    text = "".join(block for _, block in file.blocks())
    # networkx refuses a repeated edge unless the file declares a multigraph, which few do.
    start = next((found.end() for found in _GML_GRAPH.finditer(text) if found[1]), 0)
    with file.explained("GML"):
        graph = networkx.parse_gml(re.split("\r\n?|\n", f"{text[:start]} multigraph 1 {text[start:]}"), label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label not in (None, "")}
    by_label = len(set(labels.values())) == len(graph) > 0
    notes = ["ids from the nodes' " + ("labels" if by_label else "id, since not each has a label of its own")]
    if by_label:
        networkx.set_node_attributes(graph, {node: node for node in graph}, "id")
        graph = networkx.relabel_nodes(graph, labels)
    edges = list(graph.edges.values())
    if (
        edges
        and not any(WEIGHT in edge for edge in edges)
        and all(isinstance(edge.get("value"), Real) for edge in edges)
    ):
        for edge in edges:
            edge[WEIGHT] = edge["value"]
        notes.append("weights from 'value'")
    network = read_networkx(graph, file.origin, file.options.skips)
    network.edges.notes += notes
    return network


def read_edge_list(file: InputFile) -> Sheet:
    """Lines such as `a b {'weight': 2}`. networkx's own reader would drop a short line without a word."""
    faults, lines, edges = file.faults(), [], []
    for first, block in file.blocks():
        for line, text in enumerate(io.StringIO(without_comments(block, file.options.comments)[0], newline=""), first):
            if text.isspace():
                continue
            try:
                source, target, attributes = text.strip().split(file.options.delimiter, 2)
                edges.append((source, target, {} if attributes == "{}" else {**ast.literal_eval(attributes)}))
                lines.append(line)
            except (SyntaxError, TypeError, ValueError, RecursionError):
                faults.reject(line, "expected two ids and a map of plain values")
    sheet = _sheet(_ends(edges), [edge[2] for edge in edges], faults, lines)
    sheet.notes.append("a networkx edge list")
    return sheet
