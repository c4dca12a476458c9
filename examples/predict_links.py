"""Link prediction: measure how well vectors find hidden edges, then propose edges that the graph lacks.

python examples/predict_links.py
"""

import random

import graphalgo

# Made-up friendships in a long street. Each person knows a few of those who live within twenty doors.
rng = random.Random(0)
doors = 1000
friendships = [
    (f"door {door}", f"door {door + step}")
    for door in range(doors)
    for step in rng.sample(range(1, 21), 3)
    if door + step < doors
]

with graphalgo.connect() as db:
    db.load_edges(friendships)  # or a file: db.load_edges("friendships.csv")

    # Hide a fifth of the edges, embed the rest, and rank the hidden ones among pairs with no edge. 0.5 is chance.
    score = db.algo("predict_links").params(algorithm="netsmf", params={"dimension": 32}, test_ratio=0.2).run()[0]
    print(f"AUC of the vectors:       {score['auc']:.2f}")
    print(f"AUC of common neighbours: {score['baseline_auc']:.2f}")

    # Now embed the whole graph. The likeliest new friends are the nearest nodes that are not friends yet.
    db.algo("netsmf").params(dimension=32).write(db={"property": "vector"})
    person = "door 500"
    friends = db.query("khop().src({_id == $person}).depth(1) as friend return friend._id as id", person=person)
    proposals = db.query(
        """
        algo(similarity).params({ids: $person, top_limit: 5}).node_filter({_id nin $friends}) as pair
        return pair.node2_id as person, round(pair.similarity, 2) as cosine
        """,
        person=person,
        friends=[row["id"] for row in friends],
    )
    print(f"\nWhom {person} may come to know:\n{proposals}")
