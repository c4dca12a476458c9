"""The gradient steps of skip-gram with negative sampling.

They read the addresses of their rows from a tape. While they compute they prefetch the rows that stand on the tape
from `ahead` on, so that arithmetic hides the wait for memory. `width` is a multiple of the cache line, and `steps`
is scratch space for STEPS floats.
"""

from dataclasses import dataclass

from graphalgo.kernels.simd import LANES, LINE, Code, Sum, Value, vectorised

PAIRS = LANES  # the most that `attract` takes at once; it prefetches one row for each
SHARED = LANES // 2  # the negatives that `repel` takes at once: with their changes, they fill half the registers
MEMBERS = 16  # the most that `repel` takes at once, in multiples of MEMBER_STEP
MEMBER_STEP = 4
PREFETCHES = 3 if LANES == 16 else 2  # rows that `repel` prefetches for each member
STEPS = MEMBERS * SHARED

_MEAN_UPDATE = 1 / 8  # the weight of one tile in a running mean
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
    baseline: Value,
    member_mean: Value,
    negative_mean: Value,
) -> None:
    """Ascend log sigmoid(-u.n) for each of `count` members u, from `at`, with each of SHARED negatives n.

    The push on u is sigmoid(u.n) n. Of that, the part `baseline` n is replaced by `baseline` times the running mean
    of the negatives, and likewise for the push on n. The expected step is the same, and where the sigmoid stays near
    the baseline most of its noise is gone.
    """
    tile = _Tile(code, tape, at, count, [tape.row(shared + k) for k in range(SHARED)], width, steps)
    tile.weigh(ahead, rate, baseline)
    tile.move(ahead + count * _EARLY, code.splat(rate * baseline * -1.0), member_mean, negative_mean)


@dataclass(frozen=True)
class _Tile:
    code: Code
    tape: Value
    at: Value
    count: Value
    negatives: list[Value]
    width: Value
    steps: Value

    def weigh(self, ahead: Value, rate: Value, baseline: Value) -> None:
        """Fill `steps`, one register of dot products at a time."""
        code, fetched = self.code, MEMBER_STEP * _EARLY // 2
        with code.loop(self.count, MEMBER_STEP) as first:
            members = [self.tape.row(self.at + first + member) for member in range(MEMBER_STEP)]
            for half in range(2):
                soon = [self.tape.row(ahead + first * _EARLY + (fetched * half + row)) for row in range(fetched)]
                dots = [[Sum(code) for _ in range(_ACROSS)] for _ in members]
                with code.loop(self.width, LANES) as d:
                    for row in soon:
                        row.prefetch(d)
                    ys = [negative.load(d) for negative in self.negatives[half * _ACROSS : (half + 1) * _ACROSS]]
                    for member, its_dots in zip(members, dots, strict=True):
                        x = member.load(d)
                        for dot, y in zip(its_dots, ys, strict=True):
                            dot.add(x, y)
                totals = code.totals([dot.value for its_dots in dots for dot in its_dots])
                self.steps.store(first * SHARED + half * LANES, totals)
        with code.loop(self.count * SHARED, LANES) as at:  # apart, so that these long chains overlap
            pushes = code.splat(rate) / (code.exp(self.steps.load(at) * -1.0) + 1.0)
            self.steps.store(at, code.splat(rate * baseline) - pushes)

    def move(self, ahead: Value, mean_step: Value, member_mean: Value, negative_mean: Value) -> None:
        """Apply `steps`, one register's width of every row at a time."""
        code, late, count = self.code, PREFETCHES - _EARLY, self.code.splat(self.count)
        member_weight = code.splat(_MEAN_UPDATE) / count
        with code.loop(self.width, LANES) as d:
            ys, mean_x, mean_y = [row.load(d) for row in self.negatives], member_mean.load(d), negative_mean.load(d)
            changes = [Sum(code, mean_x * (mean_step * count)) for _ in ys]
            shift, xs = mean_y * (mean_step * float(SHARED)), Sum(code)
            with code.loop(self.count, MEMBER_STEP) as first:
                for member in range(MEMBER_STEP):
                    for row in range(late):
                        self.tape.row(ahead + first * late + (late * member + row)).prefetch(d)
                    u = self.tape.row(self.at + first + member)
                    x = u.load(d)
                    xs.add(x)
                    moved = x + shift
                    for k, (y, change) in enumerate(zip(ys, changes, strict=True)):
                        place = k // _ACROSS * LANES + member * _ACROSS + k % _ACROSS
                        step = code.splat(self.steps[first * SHARED + place])
                        change.add(step, x)
                        moved = code.fma(step, y, moved)
                    u.store(d, moved)
            for negative, change in zip(self.negatives, changes, strict=True):
                negative.store(d, negative.load(d) + change.value)  # read again: a row may stand on the tape twice
            kept = 1 - _MEAN_UPDATE
            member_mean.store(d, code.fma(xs.value, member_weight, mean_x * kept))
            negative_mean.store(d, code.fma(sum(ys[1:], ys[0]), code.splat(_MEAN_UPDATE / SHARED), mean_y * kept))


@vectorised
def prefetch(code: Code, tape: Value, at: Value, count: Value, width: Value) -> None:
    with code.loop(count) as index:
        row = tape.row(at + index)
        with code.loop(width, LINE) as d:
            row.prefetch(d)
