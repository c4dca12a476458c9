"""The gradient steps of skip-gram with negative sampling.

They read the addresses of their rows from a tape. While they compute they prefetch the rows that stand on the tape
from `ahead` on, so that arithmetic hides the wait for memory. `width` is a multiple of the cache line, and `steps`
is scratch space for STEPS floats.
"""

from graphalgo.kernels.simd import LANES, LINE, Code, Sum, Value, vectorised

PAIRS = LANES  # the most that `attract` takes at once; it prefetches one row for each
SHARED = LANES // 2  # the negatives that `repel` takes at once: with their changes, they fill half the registers
MEMBERS = 16  # the most that `repel` takes at once, in multiples of MEMBER_STEP
MEMBER_STEP = 4
PREFETCHES = 3 if LANES == 16 else 2  # rows that `repel` prefetches for each member
STEPS = MEMBERS * SHARED

_ACROSS = LANES // MEMBER_STEP  # MEMBER_STEP members by this many negatives make one register of dot products
_EARLY = 1  # of those prefetches, how many come while taking dot products; the rest come while moving


@vectorised
def attract(
    code: Code, tape: Value, at: Value, count: Value, ahead: Value, width: Value, rate: Value, steps: Value
) -> None:
    """Ascend log sigmoid(u.v) for `count` pairs. The tape has u, v, u, v, ... for PAIRS pairs."""
    totals = []
    for first in range(0, PAIRS, 4):
        rows = [(tape.row(at + 2 * pair), tape.row(at + (2 * pair + 1))) for pair in range(first, first + 4)]
        dots = [Sum(code) for _ in rows]
        with code.loop(width, LANES) as d:
            for dot, (u, v) in zip(dots, rows, strict=True):
                dot.add(u.load(d), v.load(d))
        totals += [dot.value for dot in dots]
    steps.store(0, code.splat(rate) / (code.exp(code.totals(totals)) + 1.0))

    with code.loop(count) as pair:
        u, v, soon = tape.row(at + pair * 2), tape.row(at + pair * 2 + 1), tape.row(ahead + pair)
        step = code.splat(steps[pair])
        with code.loop(width, LANES) as d:
            soon.prefetch(d)
            x, y = u.load(d), v.load(d)
            u.store(d, code.fma(step, y, x))
            v.store(d, code.fma(step, x, y))


@vectorised
def repel(
    code: Code,
    tape: Value,
    at: Value,
    count: Value,
    shared: Value,
    ahead: Value,
    width: Value,
    rate: Value,
    steps: Value,
) -> None:
    """Ascend log sigmoid(-u.n) for each of `count` members u, from `at`, with each of SHARED negatives n."""
    negatives = [tape.row(shared + k) for k in range(SHARED)]
    _weigh_tile(code, tape, at, count, negatives, ahead, width, rate, steps)
    _move_tile(code, tape, at, count, negatives, ahead + count * _EARLY, width, steps)


def _weigh_tile(
    code: Code,
    tape: Value,
    at: Value,
    count: Value,
    negatives: list[Value],
    ahead: Value,
    width: Value,
    rate: Value,
    steps: Value,
) -> None:
    fetched = MEMBER_STEP * _EARLY // 2
    with code.loop(count, MEMBER_STEP) as first:
        members = [tape.row(at + first + member) for member in range(MEMBER_STEP)]
        for half in range(2):
            soon = [tape.row(ahead + first * _EARLY + (fetched * half + row)) for row in range(fetched)]
            dots = [[Sum(code) for _ in range(_ACROSS)] for _ in members]
            with code.loop(width, LANES) as d:
                for row in soon:
                    row.prefetch(d)
                ys = [negative.load(d) for negative in negatives[half * _ACROSS : (half + 1) * _ACROSS]]
                for member, its_dots in zip(members, dots, strict=True):
                    x = member.load(d)
                    for dot, y in zip(its_dots, ys, strict=True):
                        dot.add(x, y)
            totals = code.totals([dot.value for its_dots in dots for dot in its_dots])
            steps.store(first * SHARED + half * LANES, code.splat(rate * -1.0) / (code.exp(totals * -1.0) + 1.0))


def _move_tile(
    code: Code, tape: Value, at: Value, count: Value, negatives: list[Value], ahead: Value, width: Value, steps: Value
) -> None:
    late = PREFETCHES - _EARLY
    with code.loop(width, LANES) as d:
        ys, changes = [negative.load(d) for negative in negatives], [Sum(code) for _ in negatives]
        with code.loop(count, MEMBER_STEP) as first:
            for member in range(MEMBER_STEP):
                for row in range(late):
                    tape.row(ahead + first * late + (late * member + row)).prefetch(d)
                u = tape.row(at + first + member)
                x = moved = u.load(d)
                for k, (y, change) in enumerate(zip(ys, changes, strict=True)):
                    step = code.splat(steps[first * SHARED + (k // _ACROSS * LANES + member * _ACROSS + k % _ACROSS)])
                    change.add(step, x)
                    moved = code.fma(step, y, moved)
                u.store(d, moved)
        for negative, change in zip(negatives, changes, strict=True):
            negative.store(d, negative.load(d) + change.value)  # read again: a row may stand on the tape twice


@vectorised
def prefetch(code: Code, tape: Value, at: Value, count: Value, width: Value) -> None:
    with code.loop(count) as index:
        row = tape.row(at + index)
        with code.loop(width, LINE) as d:
            row.prefetch(d)
