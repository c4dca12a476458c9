"""The names that people give their id columns."""

import re
from collections.abc import Sequence

# Each role's names, most certain first, without case or punctuation.
_USUAL = {
    "_from": "from source src fromid sourceid srcid fromnode sourcenode fromnodeid start startid startnode head "
    "node1 id1 nodea origin",
    "_to": "to target dst dest destination tgt toid targetid dstid tonode targetnode tonodeid end endid endnode tail "
    "node2 id2 nodeb",
    "_id": "id nodeid node vertex",
}
_TYPED = re.compile(
    r".*:(_?(id|from|to|uuid|ignore)|u?int\d*|long|float|double|string|text|datetime|timestamp)(\[])?"
    r"|.*:(START_|END_)?ID(\(.*\))?"
)


def typed_name(row: Sequence[str]) -> str | None:
    """The first name that declares a type or a role, as Ultipa's and Neo4j's headers do."""
    return next(filter(_TYPED.fullmatch, row), None)


def usual_column(names: Sequence[str], role: str) -> int | None:
    """The position of the column that plays `_from`, `_to` or `_id`, going by its name."""
    if role in names:
        return names.index(role)
    plain = [re.sub(r"[\s_#%.-]", "", name.lower()) for name in names]
    return next((plain.index(usual) for usual in _USUAL[role].split() if usual in plain), None)


def is_usual_header(row: Sequence[str], roles: Sequence[str] | None = None) -> bool:
    """Whether the row names every one of the roles; with none given, those of an edge file or of a node file.

    >>> is_usual_header(["Source", "Target", "Weight"]), is_usual_header(["source", "b"])
    (True, False)
    """
    if roles is None:
        return is_usual_header(row, ["_from", "_to"]) or row[0].strip().lower() in ("_id", "id")
    if roles == ["_id"] and any(re.fullmatch(r"name|\w+[ _]id", name.strip().lower()) for name in row):
        return True
    return all(usual_column(row, role) is not None for role in roles)
