"""Prints the nodes whose vectors are nearest to each of the first few. If they have a `club`, it checks those.

python examples/nearest.py GRAPH.db
"""

import sys

import numpy as np

import graphalgo

SHOWN, NEIGHBOURS = 24, 3

with graphalgo.connect(sys.argv[1], create=False) as db:
    nodes = db.query("find().nodes() as n return n{*}")
if len(nodes) < 2:
    sys.exit("The graph has too few nodes to compare.")

vectors = nodes.to_numpy("vector")
vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
cosines = vectors[:SHOWN] @ vectors.T
np.fill_diagonal(cosines, -np.inf)
nearest = np.argsort(-cosines, axis=1)[:, : min(NEIGHBOURS, len(nodes) - 1)]

print("\nNearest nodes, by the cosine of their vectors:")
for row, others in enumerate(nearest):
    print(
        f"  {nodes[row]['_id']!r}:", ", ".join(f"{nodes[other]['_id']!r} {cosines[row, other]:.2f}" for other in others)
    )

if "club" in nodes.columns:
    clubs = nodes.to_numpy("club")
    found = (clubs[nearest] == clubs[:SHOWN, None]).all(axis=1)
    print(f"\nFor {found.sum()} of {len(found)} members, all {NEIGHBOURS} nearest are from the same club.")
