"""A randomized SVD, and the work on tall panels that it is made of.

Halko, Martinsson and Tropp, 2011. Finding structure with randomness.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.factors.tall import Part, Tall, share_count
from graphalgo.kernels.panels import Panel, row_width
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Held, Workers

_SPARE = 16  # columns beyond those wanted
_FEWEST_PRODUCTS, _MOST_PRODUCTS = 5, 16
_CHEAP = 10**10  # multiply-adds: a small matrix gets as many products as this buys, were it dense
_SMALL = 512  # up to so many rows, the whole space is searched
_NOISE = 1e-5  # directions this much weaker than the strongest are float32's rounding
_ROWS = 1024


class Matrix(NamedTuple):
    parts: Sequence[Part]
    held: Sequence[Held]  # the rows of each part
    multiply: Callable[..., None]  # as `Tall.multiply` calls it
    largest: Callable[..., float]  # given a team and a part's rows, their largest entry


def basis_width(n: int, wanted: int) -> int:
    """The columns of the search. The whole space is as cheap as half of it, and exact."""
    return row_width(n if n <= max(_SMALL, 2 * wanted) else wanted)


def search_width(n: int, dimension: int) -> int:
    """Of the basis that `factorise` uses."""
    return basis_width(n, dimension + _SPARE)


def product_count(n: int, width: int) -> int:
    return 1 if width >= n else min(max(_CHEAP // (n * n * width), _FEWEST_PRODUCTS), _MOST_PRODUCTS)


def scratch(n: int, width: int, threads: int) -> int:
    """The bytes that work on panels takes, besides the panels."""
    shares = share_count(n, width)
    return 8 * width**2 * (shares + 3) + 12 * min(n, _ROWS) * width * min(threads, shares)


def factorise(workers: Workers, matrix: Matrix, dimension: int, key: int) -> Tall:
    """U√Σ of a matrix that is symmetric but for sampling noise, in falling order. Beyond its rank come zeros.

    The matrix is never transposed, so a block of its rows makes the same rows of each product.
    """
    n = matrix.parts[-1].rows.stop
    width = search_width(n, dimension)
    basis, image = Tall(workers, matrix.parts, width), Tall(workers, matrix.parts, width)
    workers.begin(passes=3 * product_count(n, width) + 1)
    basis.write(_identity if width >= n else partial(randomise, key=key), matrix.parts)
    for _ in range(product_count(n, width) - 1):
        image.multiply(matrix.multiply, matrix.held, basis)
        basis, image = image, basis
        orthonormalise(basis)
    image.multiply(matrix.multiply, matrix.held, basis)
    return principal(image, dimension, recycled=basis)


def principal(tall: Tall, dimension: int, recycled: Tall) -> Tall:
    """U√Σ of a panel, in the memory of one that is at least as large."""
    lengths, axes = _axes(tall)
    recycled.width = min(row_width(dimension), tall.width)
    recycled.write(partial(transform, small=(axes / np.sqrt(lengths))[:, :dimension]), tall.held, tall.parts)
    return recycled


def orthonormalise(tall: Tall) -> None:
    """In place. Columns beyond the rank become zeros."""
    lengths, axes = _axes(tall)
    tall.write(partial(transform, small=axes / lengths), tall.held, tall.parts)


def randomise(team: Team, out: Panel, part: Part, key: int) -> None:
    def fill(rows: slice) -> None:
        np.random.default_rng([key, part.first + rows.start]).random(dtype=np.float32, out=out[rows])
        out[rows] -= 0.5

    team.map(fill, part.pieces(8 * _ROWS))


def inner(team: Team, left: Panel, part: Part, right: Panel | None = None) -> list[NDArray[np.float64]]:
    """Each share's term of leftᵀ right, in float64. With no `right`, it is `left`."""
    sides = [left] if right is None else [left, right]

    def term(rows: slice) -> NDArray[np.float64]:
        total = np.zeros((left.shape[1], left.shape[1]))
        scratch = np.empty((len(sides), min(len(left[rows]), _ROWS), left.shape[1]))  # new memory is slow to get
        for piece in pieces(len(left[rows]), _ROWS):
            wide = scratch[:, : piece.stop - piece.start]
            for copy, side in zip(wide, sides, strict=True):
                copy[:] = side[rows][piece]
            total += wide[0].T @ wide[-1]
            team.advance(piece.start / len(left[rows]))
        return total

    return team.map(term, part.shares)


def transform(team: Team, out: Panel, tall: Panel, part: Part, small: NDArray[np.float64]) -> None:
    """out = tall @ small, padded with zeros. `out` may be `tall`."""
    padded = np.zeros((tall.shape[1], out.shape[1]), np.float32)
    padded[:, : small.shape[1]] = small
    team.map(lambda rows: np.matmul(tall[rows], padded, out=out[rows]), part.pieces(_ROWS))


def scale_rows(team: Team, tall: Panel, factors: NDArray[np.floating]) -> None:
    column = factors.astype(np.float32, copy=False)[:, None]
    team.map(lambda rows: np.multiply(tall[rows], column[rows], out=tall[rows]), pieces(len(tall), 8 * _ROWS))


def _identity(team: Team, out: Panel, part: Part) -> None:
    out[:] = 0
    np.fill_diagonal(out[:, part.rows], 1)


def _axes(tall: Tall) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The singular values that are not noise, falling, and their right vectors."""
    squares, axes = np.linalg.eigh(reduce(np.add, chain.from_iterable(tall.read(inner, tall.parts))))
    kept = np.flatnonzero(squares > max(squares[-1] * _NOISE**2, 0))[::-1]
    return np.sqrt(squares[kept]), axes[:, kept]
