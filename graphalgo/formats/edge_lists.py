"""Reads the edge lists that networkx writes."""

import ast
import io
import re
from typing import Any

from graphalgo.formats.dialect import without_comments
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import of_edges
from graphalgo.formats.sheet import Sheet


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
    sheet = of_edges(edges, faults, lines)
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
