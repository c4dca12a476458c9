"""Filters, clauses, traversals and changes against small independent models, on seeded random graphs."""

import operator
import random
import sqlite3
import tracemalloc
from itertools import islice

import pytest
from support import graph, ring

import graphalgo
from graphalgo.engine.runner import Run

SEEDS = pytest.mark.parametrize("seed", range(6))
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def random_graph(db, rng, size=9, count=14):
    """With loops, parallel edges and nulls. A node's or an edge's `_uuid` is its place, from 1."""
    nodes = [{"_id": f"n{u}", "x": rng.choice([None, 0, 1, 2, 3]), "y": rng.choice([None, 1, 2])} for u in range(size)]
    ends = [(rng.randint(1, size), rng.randint(1, size)) for _ in range(count)]
    edges = [{"_from_uuid": u, "_to_uuid": v, "w": rng.randrange(4)} for u, v in ends]
    db.query("create().node_property(@default, 'x', int32).node_property(@default, 'y', double)")
    db.query("create().edge_property(@default, 'w', int32)")
    db.query("insert().into(@default).nodes($nodes); insert().into(@default).edges($edges)", nodes=nodes, edges=edges)
    return dict(enumerate(nodes, 1)), dict(enumerate(edges, 1))


def column(db, text, **parameters):
    return [next(iter(row.values())) for row in db.query(text, **parameters)]


def random_condition(rng, depth):
    """The text, and a function from a node to True, False or None."""
    name, k = rng.choice("xy"), rng.randrange(4)
    kind = rng.choice(["compare", "in", "null", "between"] if not depth else ["!", "&&", "||", "xor"])
    if kind == "compare":
        sign = rng.choice(list(COMPARISONS))
        return f"{name} + 1 {sign} {k}", lambda n: None if n[name] is None else COMPARISONS[sign](n[name] + 1, k)
    if kind == "in":
        return (
            f"{name} in [{k}, y]",
            lambda n: None if n[name] is None else n[name] in (k, n["y"]) or (None if n["y"] is None else False),
        )
    if kind == "null":
        return f"{name} is null", lambda n: n[name] is None
    if kind == "between":
        return f"{name} <=> [1, {k}]", lambda n: None if n[name] is None else 1 <= n[name] <= k
    (a, first), (b, second) = (random_condition(rng, rng.randrange(depth)) for _ in range(2))
    if kind == "!":
        return f"!({a})", lambda n: None if first(n) is None else not first(n)

    def both(n):
        pair, decisive = (first(n), second(n)), kind == "||"
        if kind != "xor" and decisive in pair:
            return decisive
        return None if None in pair else pair[0] != pair[1] if kind == "xor" else not decisive

    return f"({a}) {kind} ({b})", both


@SEEDS
def test_filters_follow_three_valued_logic(db, seed):
    rng = random.Random(seed)
    nodes, _ = random_graph(db, rng, size=30)
    for _ in range(60):
        text, test = random_condition(rng, 3)
        assert column(db, f"find().nodes({{{text}}}) as n return n._uuid") == [u for u in nodes if test(nodes[u])], text


@SEEDS
@pytest.mark.parametrize("source", ["find().nodes() as n", "algo(degree).params().stream() as d find().nodes(d) as n"])
def test_runs_of_clauses_match_a_list(db, seed, source):
    rng = random.Random(seed)
    nodes, _ = random_graph(db, rng, size=30)
    for _ in range(40):
        text, rows = source, list(nodes)
        for _ in range(rng.randint(1, 6)):
            name, k = rng.choice("xy"), rng.randrange(12)
            value = {u: node[name] for u, node in nodes.items()}
            match rng.choice(["where", "order", "skip", "limit", "group", "distinct", "uncollect"]):
                case "where":
                    text += f" where n.{name} != {k % 3}"
                    rows = [u for u in rows if value[u] not in (None, k % 3)]
                case "order":
                    text += f" order by n.{name} {'desc' if k % 2 else ''}"
                    rows.sort(key=lambda u: (value[u] is None, (value[u] or 0) * (-1 if k % 2 else 1)))
                case "skip":
                    text, rows = f"{text} skip {k // 3}", rows[k // 3 :]
                case "limit":
                    text, rows = f"{text} limit {2 * k}", rows[: 2 * k]
                case "uncollect":
                    text += f" uncollect [n, n] as twice{len(text)}"
                    rows = [u for u in rows for _ in range(2)]
                case word:
                    text += f" {'group by' if word == 'group' else 'with distinct'} n.{name}"
                    rows = [u for at, u in enumerate(rows) if value[u] not in [value[v] for v in rows[:at]]]
                    if word == "group" and "order" not in text:  # then the groups may come in any order
                        text, rows = f"{text} order by n._uuid", sorted(rows)
        assert column(db, f"{text} return n._uuid") == rows, text
        assert column(db, f"{text} with n return collect(n._uuid)") == [rows], text


def steps(edges, u, direction):
    for uuid, edge in edges.items():
        source, target = edge["_from_uuid"], edge["_to_uuid"]
        if source == u and direction != "le":
            yield uuid, target
        elif target == u and direction != "re":
            yield uuid, source


@SEEDS
def test_khop_matches_shortest_distances(db, seed):
    rng = random.Random(seed)
    nodes, edges = random_graph(db, rng, size=14, count=20)
    heavy = {uuid: edge for uuid, edge in edges.items() if edge["w"] > 0}
    for direction, method in (("e", ""), ("re", ".direction(right)"), ("le", ".direction(left)")):
        low, high, expected = rng.randint(0, 2), rng.randint(2, 5), []
        for source in nodes:
            distance = {source: 0}
            for _ in nodes:
                for u, v in [(near, far) for near in distance for _, far in steps(heavy, near, direction)]:
                    if nodes[v]["x"] not in (None, 0):
                        distance[v] = min(distance.get(v, 99), distance[u] + 1)
            expected += [[source, v] for far, v in sorted((d, v) for v, d in distance.items()) if low <= far <= high]
        text = f"khop().src(as s).depth({low}:{high}){method}.node_filter({{x > 0}}).edge_filter({{w > 0}}) as v"
        assert column(db, f"{text} return [s._uuid, v._uuid]") == expected


@SEEDS
def test_templates_match_a_search_of_every_path(db, seed):
    rng = random.Random(seed)
    nodes, edges = random_graph(db, rng)
    edge_tests = {
        "": lambda path, e: True,
        "{w > 0}": lambda path, e: edges[e]["w"] > 0,
        "{w >= prev_e.w}": lambda path, e: len(path) == 1 or edges[e]["w"] >= edges[path[-2]]["w"],
        "{prev_n.x is not null}": lambda path, e: nodes[path[-1]]["x"] is not None,
    }
    node_tests = {"": lambda u: True, "{x > 0}": lambda u: (nodes[u]["x"] or 0) > 0, "[2, 3, 4]": lambda u: 1 < u < 5}
    for _ in range(40):
        first = rng.choice(list(node_tests))
        text, paths = f"n({first})", [[u] for u in nodes if node_tests[first](u)]
        for _ in range(rng.randint(1, 2)):
            direction, on_edge = rng.choice(["e", "re", "le"]), rng.choice(list(edge_tests))
            between, on_end = rng.choices(list(node_tests), k=2)
            low = rng.randint(0, 2)
            high, found = rng.randint(max(low, 1), 3), paths if low == 0 else []
            text += f".{direction}({on_edge}).nf({between})[{low}:{high}].n({on_end})"
            for length in range(1, high + 1):
                paths = [
                    [*path, e, v]
                    for path in paths
                    for e, v in steps(edges, path[-1], direction)
                    if e not in path[1::2] and edge_tests[on_edge](path, e)
                    if length == 1 or node_tests[between](path[-1])
                ]
                found = found + paths * (length >= low)
            paths = [path for path in found if node_tests[on_end](path[-1])]
        if rng.random() < 0.3:
            text, paths = f"{text}.no_circle()", [path for path in paths if len(set(path[::2])) == len(path[::2])]
        got = [[[one["_uuid"] for one in part] for part in p.values()] for p in column(db, f"{text} as p return p")]
        assert sorted(got) == sorted([path[::2], path[1::2]] for path in paths), text


@SEEDS
def test_changes_match_a_dict(db, seed):
    rng = random.Random(seed)
    numbered, edges = random_graph(db, rng)
    nodes = {node["_id"]: {"x": node["x"], "y": node["y"]} for node in numbered.values()}
    links = [(numbered[edge["_from_uuid"]]["_id"], numbered[edge["_to_uuid"]]["_id"]) for edge in edges.values()]
    for _ in range(30):
        text, test = random_condition(rng, 1)
        maps = [{"_id": f"n{rng.randrange(12)}", rng.choice("xy"): rng.choice([None, 1, 2])} for _ in range(4)]
        match rng.choice(["upsert()", "insert().overwrite()", "update", "delete"]):
            case "update":
                db.query(f"update().nodes({{{text}}}).set({{x: y, y: x}})")
                nodes |= {id_: {"x": node["y"], "y": node["x"]} for id_, node in nodes.items() if test(node)}
            case "delete":
                db.query(f"delete().nodes({{{text}}}).limit(1)")
                nodes.pop(next((id_ for id_, node in nodes.items() if test(node)), None), None)
                links = [link for link in links if set(link) <= set(nodes)]
            case command:
                db.query(f"uncollect $maps as m {command}.into(@default).nodes(m)", maps=maps)
                for given in maps:
                    before = nodes.get(given["_id"], {}) if command == "upsert()" else {}
                    nodes[given["_id"]] = {name: given.get(name, before.get(name)) for name in "xy"}
        assert column(db, "find().nodes() as n return [n._id, {x: n.x, y: n.y}]") == list(map(list, nodes.items()))
        assert column(db, "find().edges() as e return [e._from, e._to]") == list(map(list, links))


def test_values_pass_through_every_stage_exactly(db):
    values = [0.1 + 0.2, 1e-320, float("inf"), 2**64 - 1, -(2**63), "a\0'\"", "", None, [1.5, [None]], {"k": ["\n"]}]
    text = "uncollect $values as v call { with v return v as w } group by [w] with collect([w]) as all"
    assert column(db, f"{text} uncollect all as one return one[0] as x union return null as x", values=values) == values


def test_long_lists_of_members(db):
    db = graph(ring(3000))
    ids, floats = (
        [f"x{i}" for i in range(200)] + column(db, "find().nodes() as n return n._id limit 2"),
        [0.1, 2.0] * 99,
    )
    assert column(db, "find().nodes({_id in $ids}) as n return n._uuid", ids=ids) == [1, 2]
    assert column(db, "find().nodes({_uuid + 0 in $floats}) as n return n._uuid", floats=floats) == [2]
    held = "find().nodes({_uuid > 2}) as n with collect(n._id) as ids"
    assert column(db, f"{held} find().nodes({{_id nin ids}}) as m return m._uuid") == [1, 2]
    assert column(db, f"{held} find().nodes({{_id in ids}}) as m return [count(m), size(ids)]") == [[2998, 2998]]


def test_endless_streams_are_read_only_as_far_as_needed():
    db = graph(" / ".join(f"{u} {v}" for u in range(12) for v in range(u)))
    walks = "algo(random_walk).params({walk_num: 1e9, walk_length: 3}).stream() as w where w[0] > 1 limit 9"
    assert len(db.query(f"{walks} uncollect w as u find().nodes(u) as n return n._id")) == 27
    assert len(list(islice(db.stream("n().e()[20].n() as p return length(p)"), 5))) == 5


def test_streaming_holds_few_rows():
    db = graph(ring(30_000))
    tracemalloc.start()
    count = sum(1 for _ in db.stream("find().nodes() as n with [n._id] as l return n, l"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000
    assert peak < 1_000_000


def test_a_stream_keeps_the_rows_that_it_had_before_a_change(db):
    random_graph(db, random.Random(0))
    result = db.query("find().nodes() as old insert().into(@default).nodes({}) as new return count(old), new._uuid")
    assert [list(table) for table in result.tables] == [[{"count(old)": 9}], [{"new._uuid": 10}]]


def test_an_algorithm_that_feeds_a_change_runs_with_no_lock_held(monkeypatch):
    db, vectors = graph(ring(10), path="g.db"), Run.vectors

    def lock_and_train(run):
        sqlite3.connect("g.db", timeout=0).executescript("BEGIN EXCLUSIVE; COMMIT")
        return vectors(run) * 0 + 1

    monkeypatch.setattr(Run, "vectors", lock_and_train)
    db.query("create().node_property(@default, 'v', 'float[]')")
    db.query("algo(line).params({}).stream() as e update().nodes(e).set({v: e.embedding_result[:1]})")
    assert column(db, "find().nodes() as n return distinct n.v") == [[1, 1]]


@pytest.mark.parametrize("type_", ["int32", "float[]"])
def test_schemas_that_share_a_column_keep_their_own_values(type_):
    one, two = (1, 2) if type_ == "int32" else ([1], [2])
    with graphalgo.connect("g.db") as db:
        db.query(
            "create().node_schema('a').node_schema('b').node_property(@*, 'p', $type).node_index(@*.p)"
            " insert().into(@a).nodes({p: $one}) insert().into(@b).nodes({p: $two})",
            type=type_,
            one=one,
            two=two,
        )
        both = "find().nodes() as n return [n.p, n.q]"
        db.query("alter().node_property(@a.p).set({name: 'q'})")
        assert column(db, both) == [[None, one], [two, None]]
        db.query("drop().node_property(@b.p) create().node_property(@b, 'p', $type)", type=type_)
        assert column(db, both) == [[None, one], [None, None]]
        db.query("drop().node_schema(@a).node_property(@*.p)")
    left = sqlite3.connect("g.db").execute(
        "SELECT name FROM sqlite_schema WHERE sql LIKE '%\"p\"%' OR sql LIKE '%\"q\"%'"
    )
    assert left.fetchall() == []


def test_a_traversal_works_where_its_indexes_cannot_be_built(monkeypatch):
    db = graph("a b / b c", path="g.db")
    monkeypatch.setattr("os.access", lambda path, mode: False)
    result = db.query("n({_id == 'a'}).e()[2].n(as end) return end._id")
    assert list(result) == [{"end._id": "c"}]
    assert "read-only" in result.notices[0]


def test_ctrl_c_inside_a_function_is_ctrl_c(db, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("graphalgo.engine.operators._add", interrupt)
    with pytest.raises(KeyboardInterrupt):
        db.query("uncollect [1, 'a'] as x return x + x")
    assert column(db, "return 1") == [1]


@pytest.mark.parametrize("operator_", ["==", "!=", "in", "nin"])
def test_equality_is_the_same_where_a_type_varies_by_row(db, operator_):
    classes = [[7, 7.0, "7"], ["07"], ["7.0"], [0.1 + 0.2, "0.30000000000000004"], ["0.3"], [""], [0, "0"], ["nan"]]
    classes += [[1e20, str(10**20)], ["9" * 30]]
    values = [(value, class_) for class_, members in enumerate(classes) for value in members]
    for at, (value, _) in enumerate(values):
        type_ = {int: "int64", float: "double", str: "string"}[type(value)]
        db.query(f"create().node_schema('s{at}').node_property(@s{at}, 'p', {type_})")
        db.query(f"insert().into(@s{at}).nodes({{p: $value}})", value=value)
    spelling = {"==": "{} == {}", "!=": "!({} != {})", "in": "{} in [{}]", "nin": "!({} nin [{}])"}[operator_]
    for at, (value, class_) in enumerate(values):
        expected = [uuid for uuid, (_, other) in enumerate(values, 1) if other == class_]
        for given in "$value", "m.p":
            for test in spelling.format("p", given), spelling.format(given, "p"):
                text = f"find().nodes({at + 1}) as m find().nodes({{{test}}}) as n return n._uuid"
                assert column(db, text, value=value) == expected, (value, test)
        test = spelling.format(f"@s{at}.p", "m.p")
        assert column(db, f"find().nodes() as m find().nodes({{@s{at} && {test}}}) as n return m._uuid") == expected


def test_values_of_varying_types_are_ordered_only_within_a_type(db):
    pairs = [[1, 2], ["b", "a"], [1, "a"], [[1], [2]], [5, 2**64 - 1], [None, 1]]
    assert column(db, "uncollect $pairs as p return p[0] < p[1]", pairs=pairs) == [1, 0, None, None, 1, None]


@pytest.mark.parametrize("source", ["n(as n) with n.tags as v", "uncollect $maps as v", "uncollect $any as v"])
def test_groups_ignore_the_order_of_sets_and_maps(db, source):
    tags = [["b", "a"], ["a"], ["a", "b"]]
    maps = [{"b": [1], "a": {"y": 1, "x": 2}}, {"a": 1}, {"a": {"x": 2, "y": 1}, "b": [1.0]}]
    given = {"maps": maps, "any": [[maps[0]], 7, [maps[2]]]}
    db.query("create().node_property(@default, 'tags', 'set(string)')")
    db.query("uncollect $tags as t insert().into(@default).nodes({tags: t})", tags=tags)
    firsts = column(db, f"{source} return v", **given)[:2]
    assert column(db, f"{source} return distinct v", **given) == firsts
    assert column(db, f"{source} return v union {source} return v", **given) == firsts
    assert column(db, f"{source} return [count(distinct v), collect(distinct v)]", **given) == [[2, firsts]]
    assert sorted(column(db, f"{source} group by v return count(v)", **given)) == [1, 2]
    assert column(db, f"{source} return v == $first", first=firsts[0], **given) == [1, 0, 1]


@pytest.mark.parametrize("command", ["upsert()", "insert().overwrite()"])
def test_the_last_of_many_maps_for_one_node_wins(command):
    db = graphalgo.connect()
    db.load_nodes([{"_id": name, "x": 0} for name in "ab"])
    maps = [{"_id": "ab"[at % 2], "x": at * 7 % 1500} for at in range(1500)]
    db.query(f"{command}.into(@default).nodes($maps)", maps=maps)
    assert [row["x"] for row in db.query("find().nodes() as n return n{x}")] == [row["x"] for row in maps[-2:]]


def test_each_method_of_create_sees_those_before_it():
    db = graphalgo.connect()
    made = "create().node_schema('a').node_property(@*, 'x', 'int32').node_index(@a.x)"
    with pytest.raises(graphalgo.QueryError, match="has an index already"):
        db.query(f"{made}.node_index(@a.x)")
    db.query(f"{made}.node_property(@a, 'X').node_index(@default.x)")
    db.query("insert().into(@a).nodes({x: 1, X: 'one'})")
    assert list(db.query("find().nodes() as n return n.x as x, n.X as y")) == [{"x": 1, "y": "one"}]
