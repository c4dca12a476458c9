"""Node classification: which algorithm's vectors tell the labels best? Ask that of your own graph, too.

python examples/classify.py
"""

import random

import graphalgo

# A made-up citation graph. Most of a paper's references are to its own topic.
rng = random.Random(0)
topics = {topic: [f"{topic} {number}" for number in range(100)] for topic in ["algebra", "botany", "cosmology", "law"]}
papers = [{"_id": paper, "topic": topic} for topic, members in topics.items() for paper in members]
citations = [
    (paper["_id"], rng.choice(topics[paper["topic"] if rng.random() < 0.7 else rng.choice(list(topics))]))
    for paper in papers
    for _ in range(4)
]

with graphalgo.connect() as db:
    db.load_nodes(papers)  # or a file: db.load_nodes("topics.csv")
    db.load_edges(citations)

    print("algorithm  micro-F1  macro-F1")
    for algorithm in ["line", "netsmf", "netmf", "deepwalk", "node2vec", "fastRP"]:
        # Each embedding goes into a property of its own. It sees the edges, and never the labels.
        params = {"dimension": 32} | ({"p": 0.5, "q": 2} if algorithm == "node2vec" else {})
        db.algo(algorithm).params(params).write(db={"property": algorithm})

        # Learn from a fifth of the papers, and score on the rest.
        score = db.algo("classify").params(property=algorithm, label="topic", train_ratio=0.2).run()[0]
        print(f"{algorithm:9}  {score['micro_f1']:8.2f}  {score['macro_f1']:8.2f}")

    # Vectors are worth having only if they beat a guess of the commonest topic.
    print(f"baseline   {score['baseline_micro_f1']:8.2f}  {score['baseline_macro_f1']:8.2f}")

    # A page to explore in a browser, with a colour for each topic.
    db.plot("netsmf", color="topic", output="topics.html")
    print("\nThe map is in topics.html.")
