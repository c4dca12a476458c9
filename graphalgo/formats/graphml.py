"""Reads GraphML. networkx decodes each element, but its graphs would merge edges by their ids and drop nested nodes."""

import json
import warnings
from typing import Any
from xml.etree import ElementTree

from graphalgo.errors import DataError, quoted, reason
from graphalgo.formats.extras import extra
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import EXPORT_KEY
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import keys_of, of_attributes, of_columns
from graphalgo.formats.sheet import Network, Sheet

_SPACE = "{http://graphml.graphdrawing.org/xmlns}"
_IDS = {"node": {"_id": "id"}, "edge": {"_from": "source", "_to": "target"}}


def read_graphml(file: InputFile) -> Network:
    reader = extra("networkx", "reading GraphML").GraphMLReader()
    with file.binary("GraphML") as stream, warnings.catch_warnings(action="ignore"):  # a key with no type is text
        root = ElementTree.parse(stream).getroot()
        if root.tag == "graphml":  # written with no namespace
            for element in root.iter():
                element.tag = element.tag if element.tag.startswith("{") else _SPACE + element.tag
        graphs = root.findall(f"{_SPACE}graph")
        if len(graphs) != 1:
            raise DataError(f"{file.origin}: a GraphML file must hold one graph, and this holds {len(graphs)}")
        if root.find(f".//{_SPACE}hyperedge") is not None:
            raise DataError(f"{file.origin}: it has hyperedges, and an edge must have two ends")
        keys, defaults = reader.find_graphml_keys(root)
        exported = json.loads(reader.decode_data_elements(keys, graphs[0]).get(EXPORT_KEY, "null"))

        def sheet(kind: str) -> Sheet:
            faults = Faults(file.origin, file.options.skips, kind)
            usual = {keys[key]["name"]: value for key, value in defaults.items() if keys[key]["for"] in (kind, "all")}
            ids: dict[str, list[Any]] = {role: [] for role in _IDS[kind]}
            rows, numbers = [], []
            for number, element in enumerate(graphs[0].iter(_SPACE + kind), 1):
                own = {role: element.get(name) or None for role, name in _IDS[kind].items()}
                try:
                    rows.append(usual | reader.decode_data_elements(keys, element))
                except (ValueError, KeyError) as error:
                    shown = " - ".join(map(quoted, own.values()))
                    faults.reject(number, f"{shown} has a value that is not of its key's type: {_cause(error)}")
                    continue
                numbers.append(number)
                for role, id_ in own.items():
                    ids[role].append(id_)
            if exported is None:
                return of_attributes(ids, rows, faults, numbers)
            return _exported(ids, rows, exported.get(kind, {}), faults, numbers)

        return Network([sheet("node")], sheet("edge"))


def _cause(error: Exception) -> str:
    return quoted(reason(error).rpartition(": ")[2].strip("'"))


def _exported(ids: dict[str, Any], rows: list[Any], headings: dict[str, str], faults: Faults, numbers: Any) -> Sheet:
    """With every property's type, even where it has no value."""
    headings = headings | {key: key for key in keys_of(rows) if key not in headings}
    columns = [*ids.values(), *([row.get(key) for row in rows] for key in headings)]
    sheet = of_columns([*ids, *headings.values()], columns, faults, numbers)
    sheet.exported = True
    return sheet
