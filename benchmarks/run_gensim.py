"""OUTPUT ROWS DIMENSION: prints the seconds that gensim takes to write so many vectors as text."""

import sys
import time

import numpy as np
from gensim.models import KeyedVectors

output, rows, dimension = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
vectors = KeyedVectors(dimension)
vectors.add_vectors(
    list(map(str, range(rows))), np.random.default_rng(0).standard_normal((rows, dimension), np.float32)
)
started = time.perf_counter()
vectors.save_word2vec_format(output)
print(time.perf_counter() - started)
