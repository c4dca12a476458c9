"""Run by the peer's own Python: trains GRAPE's LINE, writes the vectors, and saves the training time beside them."""

import sys
import time
from pathlib import Path


def main(arcs, output, order, epochs, dimension, seed):
    import numpy as np
    from ensmallen import Graph, models

    graph = Graph.from_csv(
        directed=False,
        edge_path=arcs,
        edge_list_separator=" ",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        verbose=False,
    )
    model = (models.FirstOrderLINE if order == "1" else models.SecondOrderLINE)(
        embedding_size=int(dimension),
        epochs=int(epochs),
        learning_rate=0.05,
        learning_rate_decay=0.9,
        random_state=int(seed),
        verbose=False,
    )
    start = time.perf_counter()
    vectors = model.fit_transform(graph)
    Path(f"{output}.seconds").write_text(str(time.perf_counter() - start))
    vectors = vectors[0] if isinstance(vectors, list) else vectors  # second order adds the contexts
    np.savetxt(output, np.column_stack([graph.get_node_names(), vectors.astype(str)]), fmt="%s", delimiter=",")


if __name__ == "__main__":
    main(*sys.argv[1:])
