"""Statements generated from the grammar give a result, or an error that blames the statement or the data."""

import random
from collections import defaultdict
from itertools import islice

import pytest
from lark import Lark
from soak import seeds

import graphalgo
from graphalgo.engine.vocabulary import vocabulary
from graphalgo.language.grammar import grammar_text

GRAPH = """
create().node_schema("s").node_property(@*, "i", int32).node_property(@s, "u", uint64).node_property(@s, "v", "float[]")
  .node_property(@s, "t", datetime).node_property(@s, "ts", timestamp).node_property(@s, "l", "string[]")
  .node_property(@s, "m", double).node_property(@default, "m", string).edge_property(@default, "i", int32)
insert().into(@s).nodes([{_id: "a", i: 1, u: 1e19, v: [1, 2], t: "2020-1-1", ts: 5, l: ["a", null], m: 0.5},
  {_id: "b"}])
insert().into(@default).nodes({_id: "7", i: 2, m: "x"})
insert().into(@default).edges([{_from: "a", _to: "b", i: 1}, {_from: "b", _to: "7"}, {_from: "7", _to: "7"}])
"""
# The grammar leaves commands to the engine, so these stand in for its chains. `%` is an expression, `?` a new alias.
CHAINS = [
    "find().nodes() as ?",
    "optional find().nodes({%}).limit(2) as ?",
    "find().edges(%) as ?",
    "n(as ?).e()[0:2].n({%}) as ?",
    "n(%).re(as ?).n() as ?",
    "khop().src(%).depth(0:2).node_filter({%}) as ?",
    "algo(degree).params({ids: %}).node_filter({%}).stream() as ?",
    "upsert().into(@s).nodes({_id: 'b', i: %}) as ?",
    "update().nodes({@s}).set({l: %}) as ?",
]
PROPERTIES = ["_id", "_uuid", "i", "u", "v", "t", "ts", "l", "m"]
TERMINALS = {
    "NUMBER": ["0", "1", "2", "0.5", "1e999", "9223372036854775807", "18446744073709551615"],
    "STRING": ["'a'", "''", "'7'", "'2020-1-1'", "'('", "'\"; --\0'"],
    "PARAMETER": ["$list", "$map"],
    "COMPARES": ["<", ">=", "<>", "<=>", "=~"],
    "EQUALS": ["==", "!="],
    "DIVIDES": ["/", "%"],
    "NOT_IN": ["nin"],
}
_LARK = Lark(grammar_text(), parser="lalr", start="script")
_SPELLING = {one.name: one.pattern.value.partition("\\b")[0] for one in _LARK.terminals}
_RULES = defaultdict(list)
for _rule in _LARK.rules:
    _RULES[_rule.origin.name].append(_rule.expansion)


class Writer:
    def __init__(self, rng):
        self.rng, self.aliases = rng, []

    def alias(self):
        self.aliases.append(f"x{len(self.aliases)}")
        return self.aliases[-1]

    def write(self, symbol, budget):
        """The lower the budget, the likelier a rule's shortest form."""
        rng = self.rng
        if symbol == "chain":
            return "".join(
                self.write("expr", budget) if mark == "%" else self.alias() if mark == "?" else mark
                for mark in rng.choice(CHAINS)
            )
        if symbol == "item":
            return f"{self.write('expr', budget)} as {self.alias()}"
        if symbol in ("skip", "limit"):
            return f"{symbol} {rng.randrange(3)}"
        if symbol == "atom" and rng.random() < 0.2 * (budget > 0):
            arguments = ", ".join(self.write("expr", budget - 2) for _ in range(rng.choice([1, 1, 1, 2, 2, 3])))
            return f"{rng.choice(vocabulary().functions)}({arguments})"
        if symbol == "atom" and self.aliases and rng.random() < 0.6:
            return rng.choice(self.aliases) + rng.choice(["", f".{rng.choice(PROPERTIES)}"])
        if symbol == "name":
            return rng.choice([*PROPERTIES, *self.aliases])
        if symbol not in _RULES:
            return rng.choice(TERMINALS.get(symbol) or [_SPELLING[symbol]])
        shortest = min(map(len, _RULES[symbol]))
        grows = budget > 0 and rng.random() < (0.5 if symbol == "atom" else 0.15)
        parts = rng.choice([parts for parts in _RULES[symbol] if grows or len(parts) == shortest])
        return " ".join(self.write(part.name, budget - (len(parts) > 1)) for part in parts)

    def clause(self):
        symbol = self.rng.choice(
            ["chain"] * 3 + ["with_", "where", "group_by", "order_by", "limit", "uncollect", "call"]
        )
        return f"call {{ {self.clause()} {self.write('return_', 2)} }}" if symbol == "call" else self.write(symbol, 3)


def outcome(db, text):
    try:
        list(islice(db.stream(text, list=[1, "a", None, [2]], map={"i": 1}), 1000))
    except (graphalgo.QueryError, graphalgo.DataError):
        return False
    except BaseException as error:
        raise AssertionError(text) from error
    return True


@pytest.mark.parametrize("seed", seeds(2, 250))
def test_generated_statements(db, seed):
    """Each grows a clause at a time, and keeps only those that run, so that the deep parts are reached."""
    rng, answered = random.Random(seed), 0
    db.query(GRAPH)
    for _ in range(60):
        writer = Writer(rng)
        text = f"find().nodes() as {writer.alias()}"
        for _ in range(25):
            known = list(writer.aliases)
            longer = f"{text} {writer.clause()}"
            if outcome(db, f"{longer} return {writer.aliases[-1]}") and len(longer) < 400:
                text, answered = longer, answered + 1
            else:
                writer.aliases = known
        outcome(db, f"{text} {writer.write('return_', 3)} union {text} {writer.write('return_', 1)}")
    assert answered > 100
