"""What `.help` and `.schema` print."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING, replace
from typing import TYPE_CHECKING

import graphalgo
from graphalgo.errors import counted, printable, unknown

if TYPE_CHECKING:
    from graphalgo import Database, Parameter

_EXAMPLES = """\
load().edges({file: 'edges.csv'})
find().nodes() as n return n{*} limit 5
algo(line).params({dimension: 64}).write({db: {property: 'vector'}})
algo(similarity).params({uuids: 1, top_limit: 5}) as s return s{*}"""
_FAR_BOUND = 10**9  # one beyond this only keeps a number within its type
_KEYS = [
    ("Enter", "Run the statement if it is whole, or else start a new line."),
    ("Alt+Enter", "Start a new line."),
    ("Tab", "Complete a word."),
    ("Up, Ctrl-R", "Recall and search earlier statements."),
    ("Ctrl-C", "Stop the running statement, or drop what is typed."),
]


def overview(commands: Iterable[Sequence[str]]) -> None:
    columns([*commands, (), *_KEYS, (), ("Topics", ", ".join(topics()))])
    print(f"\nFor example:\n{_EXAMPLES}")


def topics() -> list[str]:
    return ["algorithms", "functions", *graphalgo.algorithm_summaries(), *graphalgo.vocabulary().commands]


def topic(typed: str) -> None:
    known = {name.lower(): name for name in topics()}
    if not (name := known.get(typed.lower().removesuffix("()"))):
        raise graphalgo.QueryError(unknown("topic", typed, known.values()))
    summaries, vocabulary = graphalgo.algorithm_summaries(), graphalgo.vocabulary()
    if name == "algorithms":
        columns(summaries.items())
    elif name == "functions":
        columns([("functions", ", ".join(vocabulary.functions))])
    elif name in summaries:
        columns([(f"algo({name})", summaries[name])])
        _settings("\n.params({...})", graphalgo.parameters_of(name))
    else:
        _command(name, vocabulary.commands[name])


def _command(name: str, methods: Iterable[str]) -> None:
    columns([(f"{name}()", " ".join(f".{method}()" for method in methods))])
    for method in methods:
        options = graphalgo.options_of(name, method)
        _settings(f"\n.{method}({{...}})", options)
        for option in options:
            _settings(f"\n{option.name}: {{...}}", graphalgo.options_of(name, method, option.name))


def _settings(heading: str, parameters: Sequence["Parameter"]) -> None:
    if parameters:
        print(heading)
        columns(map(_setting, parameters))


def _setting(parameter: "Parameter") -> tuple[str, str]:
    default = "required" if parameter.default is MISSING else default_of(parameter)
    near = {bound: limit for bound, limit in parameter.bounds.items() if abs(limit) < _FAR_BOUND}
    facts = [replace(parameter, bounds=near).accepts, *(f"also {alias}" for alias in parameter.aliases)]
    return parameter.name + (f": {default}" if default else ""), f"{parameter.help} ({'; '.join(facts)})"


def default_of(parameter: "Parameter") -> str:
    """As it would be typed, or nothing if there is none to speak of."""
    from graphalgo.display.values import as_json

    return "" if parameter.default in (None, MISSING, "", ()) else as_json(parameter.default)


def schemas(database: "Database", name: str) -> None:
    rows, names = [], []
    for kind, table in zip(("node", "edge"), database.query("show().schema()").tables, strict=True):
        for schema in table:
            names.append(schema["name"])
            if name in ("", schema["name"]):
                properties = ", ".join(f"{one['name']} {one['type']}" for one in schema["properties"])
                size = counted(schema[f"total{kind.title()}s"], kind)
                rows.append((f"@{schema['name']}", size, "; ".join(filter(None, [properties, schema["description"]]))))
    if not rows:
        raise graphalgo.QueryError(unknown("schema", name, names))
    columns(rows)


def columns(rows: Iterable[Sequence[str]]) -> None:
    """Side by side, wrapped to the terminal, with the first in bold."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*(Text(printable(text), "" if at else "bold", overflow="fold") for at, text in enumerate(row)))
    Console().print(grid)
