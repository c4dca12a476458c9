"""Reads networkx graphs, and through networkx GML, and its own edge lists."""

import ast
import io
import re
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

from graphalgo.errors import DataError, quoted
from graphalgo.formats.dialect import without_comments
from graphalgo.formats.extras import extra
from graphalgo.formats.faults import Faults
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import of_attributes
from graphalgo.formats.sheet import Network, Sheet
from graphalgo.graph import WEIGHT

_GML_GRAPH = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)')
_GML_LABEL = re.compile(r'"[^"]*"|#.*|\blabel\s+([-+.0-9][^\s\]]*)')


def read_networkx(graph: Any, origin: str, skip: bool) -> Network:
    ids = [str(node) for node in graph]
    if len(set(ids)) < len(ids):
        ((twice, _),) = Counter(ids).most_common(1)
        raise DataError(f"{origin}: two nodes are both {quoted(twice)} as text; relabel one")
    own = dict(zip(graph, ids, strict=True))  # 1.0 in an edge is the node 1
    edges = [(own[source], own[target], attributes) for source, target, attributes in graph.edges(data=True)]
    nodes = of_attributes({"_id": ids}, list(graph.nodes.values()), Faults(origin, skip, "node"))
    return Network([nodes], of_attributes(_ends(edges), [edge[2] for edge in edges], Faults(origin, skip, "edge")))


def _ends(edges: Sequence[Any]) -> dict[str, list[str]]:
    return {"_from": [edge[0] for edge in edges], "_to": [edge[1] for edge in edges]}


def read_gml(file: InputFile) -> Network:
    networkx = extra("networkx", "reading GML")
    text = "".join(block for _, block in file.blocks())
    text = _GML_LABEL.sub(_label_as_written, text)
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


def _label_as_written(found: re.Match[str]) -> str:
    """In quotes, unless it is a plain integer, since networkx would read `007` as 7."""
    if not found[1] or re.fullmatch("0|-?[1-9][0-9]*", found[1]):
        return found[0]
    return f'{found[0].removesuffix(found[1])}"{found[1]}"'


def read_edge_list(file: InputFile) -> Sheet:
    """Lines such as `a b {'weight': 2}`. networkx's own reader would drop a short line without a word."""
    faults, lines, edges = file.faults(), [], []
    for first, block in file.blocks():
        for line, text in enumerate(io.StringIO(without_comments(block, file.options.comments)[0], newline=""), first):
            if text.isspace():
                continue
            try:
                source, target, attributes = text.strip().split(file.options.delimiter, 2)
                edges.append((source, target, {} if attributes == "{}" else _attributes(attributes)))
                lines.append(line)
            except (SyntaxError, TypeError, ValueError, RecursionError):
                faults.reject(line, "expected two ids and a map of plain values")
    sheet = of_attributes(_ends(edges), [edge[2] for edge in edges], faults, lines)
    sheet.notes.append("a networkx edge list")
    return sheet


def _attributes(text: str) -> dict[Any, Any]:
    tree = ast.parse(text.strip(), mode="eval")
    return {**ast.literal_eval(_WithoutNumpy().visit(tree) if "np." in text else tree)}


class _WithoutNumpy(ast.NodeTransformer):
    """numpy's scalars print as `np.float64(2.0)` and `np.True_`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_scalar = re.fullmatch(r"np\.(float\d+|u?int\d+|str_)", ast.unparse(node.func)) and len(node.args) == 1
        return node.args[0] if is_scalar else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Constant(node.attr == "True_") if ast.unparse(node) in ("np.True_", "np.False_") else node
