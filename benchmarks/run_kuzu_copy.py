"""Kuzu's COPY of a node file and an edge file into a new database: DATABASE NODES EDGES KEY_TYPE."""

import sys

import kuzu

path, nodes, edges, key = sys.argv[1:]
database = kuzu.Database(path)
connection = kuzu.Connection(database)
connection.execute(f"CREATE NODE TABLE node(id {key} PRIMARY KEY)")
connection.execute("CREATE REL TABLE edge(FROM node TO node, weight DOUBLE)")
connection.execute(f"COPY node FROM '{nodes}' (header=false, auto_detect=false)")
connection.execute(f"COPY edge FROM '{edges}' (header=true, delim='\t', file_format='csv', auto_detect=false)")
database.close()
