"""Reads GML, through networkx."""

import re
from numbers import Real

from graphalgo.formats.extras import extra
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.networks import read_networkx
from graphalgo.formats.sheet import Network
from graphalgo.graph import WEIGHT

_GRAPH = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)')
_LABEL = re.compile(r'"[^"]*"|#.*|\blabel\s+([-+.0-9][^\s\]]*)')


def read_gml(file: InputFile) -> Network:
    networkx = extra("networkx", "reading GML")
    text = "".join(block for _, block in file.blocks())
    text = _LABEL.sub(_label_as_written, text)
    # networkx refuses a repeated edge unless the file declares a multigraph, which few do.
    start = next((found.end() for found in _GRAPH.finditer(text) if found[1]), 0)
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


def _label_as_written(found: re.Match[str]) -> str:
    """In quotes, unless it is a plain integer, since networkx would read `007` as 7."""
    if not found[1] or re.fullmatch("0|-?[1-9][0-9]*", found[1]):
        return found[0]
    return f'{found[0].removesuffix(found[1])}"{found[1]}"'
