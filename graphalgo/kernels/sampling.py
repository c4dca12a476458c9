"""Random numbers that need no state, and alias tables."""

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper, kernel

_LOW = 0xFFFFFFFF
UNIFORM = np.empty(0, np.int64)  # the alias table in which every slot gives itself


def generator(seed: int, *stream: int) -> np.random.Generator:
    """numpy's, from a user's seed, which may be negative. Another `stream` gives independent numbers."""
    return np.random.default_rng([seed % 2**64, *stream])


def keys(seed: int, count: int) -> list[int]:
    """Independent keys for `mix`, from a user's seed."""
    return [int(word) >> 1 for word in np.random.SeedSequence(seed % 2**64).generate_state(count, np.uint64)]


@helper
def mix(key: int, counter: int) -> int:
    """63 random bits: output number `counter` of SplitMix64 from `key`. No draw depends on the thread that makes it."""
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@helper
def below(limit: int, bits: int) -> int:
    """A number under `limit`, which is under 2^31, from the upper half of the bits."""
    return ((bits >> 32) * limit) >> 31


@helper
def fraction(bits: int) -> float:
    """A number in [0, 1)."""
    return (bits >> 10) * 2.0**-53


@helper
def resolve(table: NDArray[np.int64], slot: int, bits: int) -> int:
    """The item that a slot of an alias table gives, by the lower half of the bits."""
    if not len(table):
        return slot
    entry: int = table[np.uint64(slot)]
    passed_on = ((entry & _LOW) - (bits & _LOW)) >> 32  # a mask, since a branch would be unpredictable
    return slot + (entry >> 32 & passed_on)


def alias_tables(weights: NDArray[np.float64], bounds: NDArray[np.int64]) -> NDArray[np.int64]:
    """Walker's table for each segment `bounds[i]:bounds[i + 1]`: a uniform slot gives items in proportion to weight.

    An entry's lower half is the slot's chance of giving itself, out of 2^32. Its upper half is the distance to the
    item that it gives otherwise.
    """
    if not len(weights) or weights.min() == weights.max():
        return UNIFORM
    table = np.full(len(weights), _LOW, np.int64)
    _fill_alias_tables(weights.copy(), bounds, table, np.empty(np.diff(bounds).max(), np.int64))
    return table


@kernel
def _fill_alias_tables(
    share: NDArray[np.float64], bounds: NDArray[np.int64], table: NDArray[np.int64], stacks: NDArray[np.int64]
) -> None:
    for segment in range(len(bounds) - 1):
        low, high = bounds[segment], bounds[segment + 1]
        total = 0.0
        for item in range(low, high):
            total += share[item]
        light, heavy = 0, high - low  # the tops of two stacks, which grow from either end
        for item in range(low, high):
            share[item] = share[item] / total * (high - low)
            if share[item] < 1:
                # Shuffled, or a heavy item would fill a run of neighbouring slots and be drawn in bursts.
                other = below(light + 1, mix(low, item))
                stacks[light] = stacks[other]
                stacks[other] = item
                light += 1
            else:
                heavy -= 1
                stacks[heavy] = item
        while light > 0 and heavy < high - low:
            light -= 1
            slot, filler = stacks[light], stacks[heavy]
            table[slot] = (filler - slot) << 32 | np.int64(share[slot] * _LOW)
            share[filler] -= 1 - share[slot]
            if share[filler] < 1:
                stacks[light] = filler
                light += 1
                heavy += 1
