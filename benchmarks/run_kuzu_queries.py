"""Kuzu's best time for each query, in seconds, one a line: DATABASE NODES EDGES RUNS QUERY..."""

import sys
import timeit

import kuzu

path, nodes, edges, runs, *queries = sys.argv[1:]
connection = kuzu.Connection(kuzu.Database(path))
connection.execute("CREATE NODE TABLE node(id STRING PRIMARY KEY, label INT64)")
connection.execute("CREATE REL TABLE edge(FROM node TO node)")
connection.execute(f"COPY node FROM '{nodes}' (header=false, auto_detect=false)")
connection.execute(f"COPY edge FROM '{edges}' (header=false, auto_detect=false)")
for query in queries:
    print(min(timeit.repeat(lambda query=query: connection.execute(query).get_all(), number=1, repeat=int(runs))))
