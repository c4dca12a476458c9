"""What a header says: the names that people give their id columns, and declared types and roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphalgo.graph import WEIGHT

EXPORT_MARK = "_schema:graphalgo"  # the heading of the schemas in what `export()` writes
EXPORT_KEY = "graphalgo"  # where it keeps the headings in Parquet and GraphML
LABELS, RELATION = ":LABEL", ":TYPE"  # Neo4j's two roles that name schemas
_ONLY_DEFAULT = ("default",)

# Each role's names, most certain first, without case or punctuation.
_USUAL = {
    "_from": "from source src fromid sourceid srcid fromnode sourcenode fromnodeid start startid startnode head "
    "node1 id1 nodea origin srcnid fromuuid",
    "_to": "to target dst dest destination tgt toid targetid dstid tonode targetnode tonodeid end endid endnode tail "
    "node2 id2 nodeb dstnid touuid",
    "_id": "id nodeid node vertex",
}
_ROLES = ("_id", "_uuid", "_from", "_to", "_from_uuid", "_to_uuid", "_ignore", "_schema")
_NEO4J_ROLES = {
    "id": "_id",
    "start_id": "_from",
    "end_id": "_to",
    "ignore": "_ignore",
    "label": LABELS,
    "type": RELATION,
}
_NEO4J_TYPES = {
    **dict.fromkeys(["int", "long", "short", "byte", "boolean"], "int64"),
    **dict.fromkeys(["float", "double"], "double"),
    **dict.fromkeys(["date", "datetime", "localdatetime"], "datetime"),
    **dict.fromkeys(["string", "char", "point", "time", "localtime", "duration"], "string"),
}
_SCALAR = "u?int(?:32|64)|int|long|float|double|string|text|datetime|timestamp"
_TYPED = re.compile(
    rf"(.*):\s*((?:{_SCALAR})(?:\[])?|set\((?:{_SCALAR})\)|decimal\(.*\)|point|blob|{'|'.join(_ROLES)})",
    re.IGNORECASE | re.DOTALL,
)
_NEO4J = re.compile(r"(.*?):([a-z_]+)(\[])?(?:\((.*)\))?(?:\{.*})?", re.IGNORECASE | re.DOTALL)
_NEO4J_IDS = re.compile(r"(?:.*:ID|(?i::id|.*:id(?=\()|.*:(?:start|end)_id))(?:\(.*\))?(?:\{.*})?")


@dataclass(frozen=True)
class Heading:
    name: str
    role: str | None = None
    type: str | None = None
    space: str | None = None  # Neo4j's: equal ids in two spaces are two nodes
    schemas: tuple[str, ...] | None = None  # those that have the property, if not all
    separator: str = ","  # between the elements of a list that has no brackets
    is_bare: bool = False  # any type is only implied by the other headings

    @property
    def key(self) -> str:
        return self.role or self.name


def element_type(type_name: str) -> str | None:
    """None if it is no list or set."""
    element = type_name.removeprefix("set(").rstrip("[])")
    return None if element == type_name else element


def headings(cells: Sequence[str], *, is_text: bool) -> list[Heading]:
    """Where one cell declares a type or a role, text under a bare name is a string, as in Ultipa and Neo4j.

    >>> [(found.key, found.type) for found in headings(["doi:_id", "year:int32", "title"], is_text=True)]
    [('_id', None), ('year', 'int32'), ('title', 'string')]
    """
    if any(cell.startswith(EXPORT_MARK) for cell in cells):
        return [_exported(cell) for cell in cells]
    if any(map(_NEO4J_IDS.fullmatch, cells)):
        return [_neo4j(cell) or _ultipa(cell, "string" if is_text else None) for cell in cells]
    bare = "string" if is_text and any(map(_TYPED.fullmatch, cells)) else None
    return [_ultipa(cell, bare) for cell in cells]


def literal(name: str, type_name: str | None = None) -> Heading:
    """For a name in which a colon means nothing."""
    if name.lower() in _ROLES:
        return Heading(name, name.lower())
    return Heading(name, type=None if name.lower() == WEIGHT else type_name, is_bare=True)


def spelt(heading: Heading) -> str:
    """As `export()` writes it. No name holds a backtick.

    >>> spelt(Heading("age", type="int32", schemas=("person",)))
    'age:int32 @`person`'
    """
    is_plain = heading.role == "_schema" and heading.schemas == _ONLY_DEFAULT
    cell = EXPORT_MARK if heading.role == "_schema" else heading.role or f"{heading.name}:{heading.type}"
    return cell + "".join(f" @`{schema}`" for schema in heading.schemas or () if not is_plain)


def _exported(cell: str) -> Heading:
    cell, schemas = cell.partition(" @`")[0], tuple(cell.split("`")[1::2]) or None
    if cell == EXPORT_MARK:
        return Heading("_schema", "_schema", schemas=schemas or _ONLY_DEFAULT)
    typed = _TYPED.fullmatch(cell)
    return Heading(typed[1], type=typed[2], schemas=schemas) if typed else _ultipa(cell, None)


def _ultipa(cell: str, bare: str | None) -> Heading:
    if not (typed := _TYPED.fullmatch(cell)):
        return literal(cell, bare)
    name, word = typed[1].strip(), typed[2].lower()
    if word in _ROLES or name in _ROLES:
        return Heading(name, word if word in _ROLES else name)
    return Heading(name, type=re.sub(r"\b(int|long)\b", "int64", word))


def _neo4j(cell: str) -> Heading | None:
    if parts := _NEO4J.fullmatch(cell):
        name, word = parts[1], parts[2].lower()
        if word in _NEO4J_ROLES:
            return Heading(name or cell, _NEO4J_ROLES[word], space=parts[4])
        if word in _NEO4J_TYPES:
            return Heading(name, type=_NEO4J_TYPES[word] + (parts[3] or ""), separator=";")
    return None


def usual_column(names: Sequence[str], role: str) -> int | None:
    """The position of the column that plays `_from`, `_to` or `_id`, going by its name."""
    if role in names:
        return names.index(role)
    plain = [re.sub(r"[\s_#%.-]", "", name.lower()) for name in names]
    return next((plain.index(usual) for usual in _USUAL[role].split() if usual in plain), None)


def is_usual_header(row: Sequence[str], roles: Sequence[str] | None = None) -> bool:
    """Whether the row declares types or names every role; with none given, those of an edge file or of a node file.

    >>> is_usual_header(["Source", "Target", "Weight"]), is_usual_header(["source", "b"])
    (True, False)
    """
    cells = [cell.strip() for cell in row]
    if any(_TYPED.fullmatch(cell) or _NEO4J_IDS.fullmatch(cell) for cell in cells if "://" not in cell):
        return True
    if roles is None:
        return is_usual_header(row, ["_from", "_to"]) or next(filter(None, cells), "").lower() in ("_id", "id")
    if roles == ["_id"] and any(re.fullmatch(r"name|_uuid|\w+[ _]id", cell.lower()) for cell in cells):
        return True
    return all(usual_column(row, role) is not None for role in roles)
