"""A randomized SVD, and the work on tall panels that it is made of.

Halko, Martinsson and Tropp, 2011. Finding structure with randomness.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.panels import Panel, panel, pieces, row_width
from graphalgo.kernels.team import Team

Times = Callable[[Panel, Panel], None]  # writes a matrix times the first panel into the second

SPARE = 16  # columns beyond those wanted
_FEWEST_PRODUCTS, _MOST_PRODUCTS = 5, 16
_CHEAP = 10**10  # multiply-adds: a small matrix gets as many products as this buys, were it dense
_SMALL = 512  # up to so many rows, the whole space is searched
_NOISE = 1e-5  # directions this much weaker than the strongest are float32's rounding
_ROWS = 1024
_MOST_SUMS, _SUMMED = 64, 1 << 21  # the partial sums of a Gram matrix, and about the most numbers in them all


def basis_width(n: int, wanted: int) -> int:
    """The columns of the search. The whole space is as cheap as half of it, and exact."""
    return row_width(n if n <= max(_SMALL, 2 * wanted) else wanted)


def scratch(n: int, width: int, threads: int) -> int:
    """The bytes that work on panels takes, besides the panels."""
    parts = len(_shares(n, width))
    return 8 * width**2 * (parts + 3) + 12 * min(n, _ROWS) * width * min(threads, parts)


def factorise(team: Team, times: Times, n: int, dimension: int, key: int) -> Panel:
    """U√Σ of a matrix that is symmetric but for sampling noise, in falling order. Beyond its rank come zeros.

    The matrix is never transposed, so a block of its rows makes the same rows of each product.
    """
    width = basis_width(n, dimension + SPARE)
    products = min(max(_CHEAP // (n * n * width), _FEWEST_PRODUCTS), _MOST_PRODUCTS)
    basis, image = panel(n, width), panel(n, width)
    team.begin(passes=3 * products)
    if width >= n:
        np.fill_diagonal(basis, 1)
    else:
        randomise(team, basis, key)
        for _ in range(products - 1):
            times(basis, image)
            basis, image = image, basis
            orthonormalise(team, basis)
    times(basis, image)
    return principal(team, image, dimension, recycled=basis)


def principal(team: Team, tall: Panel, dimension: int, recycled: Panel) -> Panel:
    """U√Σ of a panel, in the memory of one that is at least as large."""
    lengths, axes = _axes(team, tall)
    out = narrowed(recycled, min(row_width(dimension), tall.shape[1]))
    transform(team, tall, (axes / np.sqrt(lengths))[:, :dimension], out)
    return out


def narrowed(spare: Panel, width: int) -> Panel:
    """A narrower panel in the same memory, since new memory is slow to get."""
    return spare.reshape(-1)[: len(spare) * width].reshape(len(spare), width)


def randomise(team: Team, tall: Panel, key: int) -> None:
    def fill(rows: slice) -> None:
        np.random.default_rng([key, rows.start]).random(dtype=np.float32, out=tall[rows])
        tall[rows] -= 0.5

    team.map(fill, pieces(len(tall), 8 * _ROWS))


def orthonormalise(team: Team, tall: Panel) -> None:
    """In place. Columns beyond the rank become zeros."""
    lengths, axes = _axes(team, tall)
    transform(team, tall, axes / lengths, tall)


def inner(team: Team, left: Panel, right: Panel) -> NDArray[np.float64]:
    """leftᵀ right, in float64."""

    def part(rows: slice) -> NDArray[np.float64]:
        total = np.zeros((left.shape[1], right.shape[1]))
        for piece in pieces(len(left[rows]), _ROWS):
            wide = left[rows][piece].astype(np.float64)
            total += wide.T @ (wide if right is left else right[rows][piece].astype(np.float64))
            team.advance(piece.start / len(left[rows]))
        return total

    return reduce(np.add, team.map(part, _shares(*left.shape)))


def transform(team: Team, tall: Panel, small: NDArray[np.float64], out: Panel) -> None:
    """out = tall @ small, padded with zeros. `out` may be `tall`."""
    padded = np.zeros((tall.shape[1], out.shape[1]), np.float32)
    padded[:, : small.shape[1]] = small
    team.map(lambda rows: np.matmul(tall[rows], padded, out=out[rows]), pieces(len(tall), _ROWS))


def scale_rows(team: Team, tall: Panel, factors: NDArray[np.floating]) -> None:
    column = factors.astype(np.float32)[:, None]
    team.map(lambda rows: np.multiply(tall[rows], column[rows], out=tall[rows]), pieces(len(tall), 8 * _ROWS))


def _shares(n: int, width: int) -> list[slice]:
    parts = min(max(_SUMMED // width**2, 2), _MOST_SUMS)
    return pieces(n, max(-(-n // parts), _ROWS))


def _axes(team: Team, tall: Panel) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The singular values that are not noise, falling, and their right vectors."""
    squares, axes = np.linalg.eigh(inner(team, tall, tall))
    kept = np.flatnonzero(squares > max(squares[-1] * _NOISE**2, 0))[::-1]
    return np.sqrt(squares[kept]), axes[:, kept]
