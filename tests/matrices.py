"""Small weighted graphs, and the NetMF matrix in plain numpy."""

import numpy as np
from support import adjacency

from graphalgo.algorithms import CSR, Job

QUIET = Job(2, lambda done, total: None, lambda text: None)


def communities(n, groups=4, degree=8, spread=1.0, seed=0):
    """A ring, and chords that mostly stay within a group. The weights' logarithms have the given spread."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(0, n, (2, n * degree // 2))
    target = np.where(rng.random(len(source)) < 0.8, (target - target % groups + source % groups) % n, target)
    source, target = np.append(source, np.arange(n)), np.append(target, (np.arange(n) + 1) % n)
    proper = source != target
    return CSR.from_edges(n, source[proper], target[proper], rng.lognormal(0, spread, proper.sum()))


def full(n, blocks):
    matrix = np.zeros((n, n))
    for first, indptr, indices, values in blocks:
        entries = slice(indptr[0], indptr[-1])
        rows = first + np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
        np.add.at(matrix, (rows, indices[entries]), values[entries])
    return matrix


def trunc_log(matrix):
    return np.log(np.maximum(matrix, 1))


def netmf_matrix(graph, window=10, negatives=1):
    weights = adjacency(graph)
    degrees = weights.sum(axis=1)
    powers = [np.linalg.matrix_power(weights / degrees[:, None], power) for power in range(1, window + 1)]
    return trunc_log(degrees.sum() / negatives * np.mean(powers, axis=0) / degrees)


def u_root_sigma(matrix, dimension):
    left, singular, _ = np.linalg.svd(matrix, full_matrices=False)
    return (left * np.sqrt(singular))[:, :dimension]


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def gram_error(found, expected):
    """Blind to signs, and to rotations among equal singular values."""
    return error(found @ found.T, expected @ expected.T)
