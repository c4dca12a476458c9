-- Format 1. docs/architecture.md describes these tables.

CREATE TABLE graph (
    revision INTEGER NOT NULL  -- rises with every change to the set of nodes or to an edge
);
INSERT INTO graph VALUES (0);

CREATE TABLE schemas (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL CHECK (kind IN ('node', 'edge')),
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    UNIQUE (kind, name)
);
INSERT INTO schemas (kind, name) VALUES ('node', 'default'), ('edge', 'default');

-- A property's values are a column of nodes or edges or, for vectors, of a table of their own that is keyed by _uuid.
-- Schemas share the column if name and type agree.
CREATE TABLE properties (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    schema INTEGER NOT NULL REFERENCES schemas (id),
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    table_name TEXT NOT NULL,
    column_name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    lte INTEGER NOT NULL DEFAULT 0,
    computed INTEGER NOT NULL DEFAULT 0,  -- 1 while every value in it came from an algorithm
    has_index INTEGER NOT NULL DEFAULT 0,
    UNIQUE (schema, name)
);

CREATE TABLE nodes (
    _uuid INTEGER PRIMARY KEY AUTOINCREMENT,
    _id TEXT NOT NULL,
    _schema INTEGER NOT NULL DEFAULT 1 REFERENCES schemas (id)
);
CREATE UNIQUE INDEX node_ids ON nodes (_id);  -- named, so that a large load can build it last

CREATE TABLE edges (
    _uuid INTEGER PRIMARY KEY AUTOINCREMENT,
    _from_uuid INTEGER NOT NULL REFERENCES nodes (_uuid),
    _to_uuid INTEGER NOT NULL REFERENCES nodes (_uuid),
    _schema INTEGER NOT NULL DEFAULT 2 REFERENCES schemas (id)
);

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    params TEXT NOT NULL,  -- JSON, with every default filled in
    start TEXT NOT NULL,  -- UTC
    engine_seconds REAL NOT NULL,
    total_seconds REAL NOT NULL,
    result TEXT NOT NULL,  -- JSON
    status TEXT NOT NULL,
    statement TEXT NOT NULL,
    seed INTEGER,
    revision INTEGER
);

-- Triggers keep the revision true whichever program writes.
CREATE TRIGGER revise_node_insert AFTER INSERT ON nodes BEGIN UPDATE graph SET revision = revision + 1; END;
CREATE TRIGGER revise_node_delete AFTER DELETE ON nodes BEGIN UPDATE graph SET revision = revision + 1; END;
CREATE TRIGGER revise_node_update AFTER UPDATE OF _uuid, _id, _schema ON nodes
    BEGIN UPDATE graph SET revision = revision + 1; END;
CREATE TRIGGER revise_edge_insert AFTER INSERT ON edges BEGIN UPDATE graph SET revision = revision + 1; END;
CREATE TRIGGER revise_edge_delete AFTER DELETE ON edges BEGIN UPDATE graph SET revision = revision + 1; END;
CREATE TRIGGER revise_edge_update AFTER UPDATE ON edges BEGIN UPDATE graph SET revision = revision + 1; END;
