"""Recommendations on a bipartite graph: embed users and films together, then find the films nearest to a user.

python examples/recommend.py
"""

import random

import graphalgo

# Made-up viewings. Each user has a favourite genre, and watches a few films of other genres too.
rng = random.Random(0)
genres = ["comedy", "horror", "musical", "western"]
films = {genre: [f"{genre} {number}" for number in range(25)] for genre in genres}
favourite = {f"user {number}": rng.choice(genres) for number in range(300)}
viewings = [
    (user, film)
    for user, genre in favourite.items()
    for film in rng.sample(films[genre], 8) + [rng.choice(films[other]) for other in genres if other != genre]
]

with graphalgo.connect() as db:
    # A schema for each side lets a filter tell them apart. A CSV file's path would do in place of each list.
    db.load_nodes(list(favourite), schema="user")
    db.load_nodes([film for genre in genres for film in films[genre]], schema="film")
    db.load_edges(viewings, schema="watched")

    # Walks of several steps bring a user near the films that similar users watched.
    db.algo("netsmf").params(dimension=8).write(db={"property": "vector", "type": "float[]"})

    for user in list(favourite)[:3]:
        seen = db.query("n({_id == $user}).re({@watched}).n(as film) return film._id as id", user=user)

        # The filter narrows the candidates to films that the user has not seen. $names are values, never parsed.
        nearest = db.query(
            """
            algo(similarity).params({ids: $user, property: 'vector', top_limit: 5})
              .node_filter({@film && _id nin $seen}) as pair
            return pair.node2_id as film, round(pair.similarity, 2) as cosine
            """,
            user=user,
            seen=[row["id"] for row in seen],
        )
        print(f"For {user}, who likes {favourite[user]}:\n{nearest}\n")
