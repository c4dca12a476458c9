"""Gives each node a colour by the value of a property."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import excerpt

# From Paul Tol's vibrant and muted schemes, and from viridis.
_DISTINCT = (
    *("#0077bb", "#ee7733", "#009988", "#cc3311", "#33bbee", "#ee3377", "#999933", "#332288"),
    *("#117733", "#882255", "#ddcc77", "#aa4499"),
)
_RISING = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#e8d31a")
_OTHER, _MISSING = "#b0b0b0", "#dcdcdc"
_FEWEST_IN_A_CLASS = 20  # whole numbers that recur so often on average are taken for labels


class Group(NamedTuple):
    name: str
    colour: str
    size: int


@dataclass(frozen=True)
class Colouring:
    title: str
    groups: list[Group]  # the legend
    group_of: NDArray[np.uint8]
    texts: list[str]  # each node's value, or nothing without a property

    @classmethod
    def plain(cls, count: int) -> Self:
        return cls("", [Group("", _DISTINCT[0], count)], np.zeros(count, np.uint8), [])

    @classmethod
    def by(cls, title: str, values: Sequence[Any]) -> Self:
        """Quantities are cut into ranges of equal share. Of labels the commonest get a colour each, and a node
        with several takes that of its commonest.

        >>> [(group.name, group.size) for group in Colouring.by("club", ["x", ["y", "x"], None, "y", "x"]).groups]
        [('x', 3), ('y', 1), ('no value', 1)]
        """
        labels = [_labels(value) for value in values]
        names, colours, numbers = _ranges(values) if _are_quantities(values) else _classes(labels)
        names, colours = [*names, "no value"], [*colours, _MISSING]
        numbers = np.where([bool(own) for own in labels], numbers, len(names) - 1)
        used, group_of, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        groups = [Group(names[at], colours[at], size) for at, size in zip(used, sizes.tolist(), strict=True)]
        return cls(title, groups, group_of.astype(np.uint8), [excerpt(", ".join(own)) for own in labels])

    def drawing_order(self) -> NDArray[np.intp]:
        """Shuffled, so that no group hides another, with the grey ones beneath."""
        order = np.random.default_rng(0).permutation(len(self.group_of))
        coloured = np.array([group.colour not in (_OTHER, _MISSING) for group in self.groups])
        return order[np.argsort(coloured[self.group_of[order]], kind="stable")]


Grouping = tuple[list[str], list[str], Sequence[int] | NDArray[np.intp]]


def _labels(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _are_quantities(values: Sequence[Any]) -> bool:
    given = [value for value in values if value is not None]
    if not all(isinstance(value, int | float) for value in given) or len(distinct := set(given)) <= len(_DISTINCT):
        return False
    if any(isinstance(value, float) for value in distinct):
        return True
    # Classes are numbered from 0 or 1 without gaps. Years start higher, and counts have gaps or a long tail.
    numbered = min(distinct) in (0, 1) and max(distinct) - min(distinct) + 1 == len(distinct)
    return not numbered or len(given) < _FEWEST_IN_A_CLASS * len(distinct)


def _classes(labels: Sequence[list[str]]) -> Grouping:
    counts = Counter(label for own in labels for label in own)
    rank = {label: at for at, (label, _) in enumerate(counts.most_common(len(_DISTINCT)))}
    numbers = [min((rank.get(label, len(rank)) for label in own), default=0) for own in labels]
    names = [*map(excerpt, rank), f"{len(counts) - len(rank):,} more"]
    return names, [*_DISTINCT[: len(rank)], _OTHER], numbers


def _ranges(values: Sequence[Any]) -> Grouping:
    numbers = np.array([math.nan if value is None else value for value in values], np.float64)
    ranked = np.sort(numbers[~np.isnan(numbers)])
    starts = np.unique(ranked[np.arange(len(_RISING)) * len(ranked) // len(_RISING)])
    ends = [*ranked[np.searchsorted(ranked, starts[1:]) - 1], ranked[-1]]
    names = [f"{low:.6g}" + (f" to {high:.6g}" if high > low else "") for low, high in zip(starts, ends, strict=True)]
    colours = [_RISING[round(at)] for at in np.linspace(0, len(_RISING) - 1, len(starts))]
    return names, colours, np.searchsorted(starts, numbers, side="right") - 1
