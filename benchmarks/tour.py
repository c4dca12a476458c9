"""Every command and algorithm, in an order in which each finds what it needs, from an empty file to an empty graph."""

_DISCARD = ".write({file: {filename: 'none.csv'}})"
_SHAPES, _MOST_NUMBERS = [(20, 0), (20, 10), (100, 1), (256, 10)], 10**9


def _definitions():
    return {
        "`create`": "create().node_property(@default, 'label', int32).node_property(@default, 'x', double)",
        "`update` of all nodes": "update().nodes().set({x: _uuid % 1000 / 7.0})",
        "`update` of a twentieth": "update().nodes({_uuid % 20 == 0 || _uuid < 20}).set({label: _uuid % 3})",
        "`alter`": "alter().node_property(@default.x).set({description: 'a number'})",
        "`create` an index": "create().node_index(@default.x)",
        "`show`": "show().schema()",
        "`export` nodes, csv": "export().nodes({file: 'nodes.csv'})",
        "`export` edges, parquet": "export().edges({file: 'edges.parquet'})",
        "`load` over the nodes": "load().nodes({file: 'nodes.csv'})",
    }


def _queries():
    return {
        "`find` one node": "find().nodes({_id == '7'}) as n return n{*}",
        "`find` all nodes": "find().nodes() as n return n{*}",
        "`find` a tenth of the edges": "find().edges({_uuid % 10 == 0}) as e return e{*}",
        "`where` with `=~`": "find().nodes() as n where n._id =~ '7.7$' return count(n)",
        "`group by`": "find().edges() as e group by e._to_uuid as to return to, count(e) as c order by c desc limit 9",
        "`order by`": "find().nodes() as n return n._id order by n._id desc",
        "`distinct`, `union`": "find().nodes() as n return distinct n.x as v union find().nodes() as n return n.x as v",
        "`collect`, `uncollect`": "find().nodes() as n with collect(n.x) as all uncollect all as x return sum(x)",
        "the first traversal": "n({_id == '7'}).e().n() as p return count(p)",
        "a template over all edges": "n().re().n({label == 1}) as p return count(p)",
        "`khop` to every node": "khop().src({_id == '7'}).depth(:99) as n return count(n)",
        "`call` for a twentieth": "find().nodes({label >= 0}) as a"
        " call { with a optional n(a).re().n(as b).limit(3) return max(b.x) as most } return avg(most)",
        "`LTE`, `UFE`": "LTE().edge_property(@default.weight) UFE().edge_property(@default.weight)",
    }


def _embeddings(nodes):
    def line(dimension, negatives):
        return f"algo(line).params({{dimension: {dimension}, neg_num: {negatives}, samples: {10 * nodes}, limit: 0}})"

    def other(name, more=""):
        return f"algo({name}).params({{dimension: 20, limit: 0{more}}}){_DISCARD}"

    walks = ", walk_num: 1, walk_length: 6, window_size: 2"
    return {
        "`.estimate()`": "algo(line).params({}).estimate()",
        **{
            f"line, {size}, `neg_num` {k}": line(size, k) + _DISCARD
            for size, k in _SHAPES
            if size * nodes <= _MOST_NUMBERS
        },
        "netsmf": other("netsmf", f", samples: {10 * nodes}"),
        "netmf, `window` 1": other("netmf", ", window: 1, rank: 0"),
        "deepwalk": other("deepwalk", walks),
        "node2vec": other("node2vec", f"{walks}, p: 4, q: 0.25"),
        "fastRP, of a part": "algo(fastRP).params({dimension: 20}).node_filter({_uuid % 20 != 3})"
        ".write({db: {property: 'vector', type: 'float[]'}})",
    }


def _modes():
    quick = "algo(fastRP).params({dimension: 20})"
    return {
        "vectors to csv": quick + ".write({file: {filename: 'vectors.csv'}})",
        "vectors to a `string`": quick + ".write({db: {property: 'spelt'}})",
        "vectors returned": quick + " as e return e{*}",
        "vectors through `where`": quick + ".stream() as e where e._uuid % 2 == 0 return e._id, e.embedding_result",
    }


def _others(nodes):
    line = f"algorithm: 'line', params: {{dimension: 20, samples: {10 * nodes}}}"
    return {
        "random_walk to a file": "algo(random_walk).params({walk_length: 10}).write({file: {filename: 'walks.csv'}})",
        "random_walk_node2vec": "algo(random_walk_node2vec).params({walk_length: 10, q: 0.5}) as w return w",
        "degree to a property": "algo(degree).params({}).write({db: {property: 'degree'}})",
        "fold_in": "algo(fold_in).params({property: 'vector'}).write({db: {property: 'vector'}})",
        "similarity of 10 nodes": "algo(similarity).params({property: 'vector', uuids: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10],"
        " top_limit: 10}) as s return s",
        "similarity, jaccard": "algo(similarity).params({type: 'jaccard', ids: '7', top_limit: 10}) as s return s",
        "knn, from a `string`": "algo(knn).params({property: 'spelt', id: '7'}) as k return k",
        "k_means": "algo(k_means).params({property: 'vector', k: 10, loop_num: 10}).write({db: {property: 'group'}})",
        "classify": "algo(classify).params({property: 'vector'}) as s return s",
        "predict_links": f"algo(predict_links).params({{{line}}}) as s return s",
    }


def _changes():
    twentieth = "find().nodes({label >= 0}) as n"
    return {
        "`insert` one node": "insert().into(@default).nodes({_id: 'new'})",
        "`insert` a twentieth": f"{twentieth} insert().into(@default).edges({{_from: n._id, _to: 'new'}})",
        "`upsert` a twentieth": f"{twentieth} upsert().into(@default).nodes({{_id: n._id, x: 0}})",
        "`delete` a twentieth": "delete().nodes({_uuid % 20 == 1})",
        "`drop` a property": "drop().node_property(@default.label)",
        "`clear`": "clear().task('*')",
        "`truncate`": "truncate().graph('default')",
    }


def statements(edges, nodes):
    """For a file of edges among so many nodes, one of which is named 7. Budgets grow with the nodes."""
    load = f"load().edges({{file: '{edges}'}}) try create().edge_property(@default, 'weight', int32)"
    return (
        {"`load` edges": load}
        | _definitions()
        | _queries()
        | _embeddings(nodes)
        | _modes()
        | _others(nodes)
        | _changes()
    )
