"""NetMF by its authors' recipe, with numpy in place of Theano: ARPACK's eigenpairs, the whole matrix, ARPACK's SVD."""

import sys

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh, svds

WINDOW, RANK = 10, 256


def main(arcs, output, dimension):
    source, target = np.loadtxt(arcs, int, unpack=True)
    adjacency = sparse.csr_array((np.ones(len(source)), (source, target)))
    scale = sparse.diags_array(adjacency.sum(axis=1) ** -0.5)
    values, vectors = eigsh(scale @ adjacency @ scale, RANK, which="LA")
    filtered = np.mean([values**power for power in range(1, WINDOW + 1)], axis=0).clip(0)
    factor = scale @ vectors * np.sqrt(filtered * adjacency.sum())
    matrix = sparse.csr_array(np.log(np.maximum(factor @ factor.T, 1)))
    left, singular, _ = svds(matrix, int(dimension), return_singular_vectors="u")
    np.save(output, left * np.sqrt(singular))


if __name__ == "__main__":
    main(*sys.argv[1:])
