"""App. A's finite alphabet: a clipped net of integers is a finite automaton, so it halts soon or never."""

import random
from collections.abc import Iterator
from math import prod
from typing import Any

from verify import Tested, block, blocks, claim, eq
from verify.codes import pruned_nets
from verify.looped import Affine, Net, concrete, looped_net

from . import PAPER

CHANNELS = halt, emit, bit = blocks("halt emit bit")


def odometer(digits: int, c: int) -> Net:
    """Each digit counts from 0 up to c and on from -c up to -1, and then carries. The last carry halts the net."""
    digit, plus, minus, under_1, under_2, full = blocks("digit plus minus under_1 under_2 full", digits)
    (kept_plus, kept_minus, wraps), carry = blocks("kept_plus kept_minus wraps", digits), block("carry", digits + 1)
    signs = (digit.to(plus, eq) - digit.to(minus, eq) + digit.to(full, eq) - full.fill(c - 1)) + (
        under_1.fill(-1) - digit.to(under_1, eq) + under_2.fill(-2) - digit.to(under_2, eq)
    )
    carries = plus.to(kept_plus, eq) + minus.to(kept_minus, eq) + carry.fill(1) + full.to(wraps, eq)
    for unit in (carry, wraps):  # minus - 2 under_1 + under_2 is 1 at the digit -1, and 0 at the others
        for source, weight in ((minus, 1), (under_1, -2), (under_2, 1)):
            carries += weight * source.to(unit, lambda lower, i: lower < i)
        carries -= unit.fill(lambda i: i)
    counts = (
        kept_plus.to(digit, eq) - kept_minus.to(digit, eq) + carry.to(digit, eq) - (2 * c + 1) * wraps.to(digit, eq)
    )
    return concrete(
        looped_net([*CHANNELS, digit], signs, carries, counts + carry.to(halt, lambda i: i == digits), clip=c)
    )


def shift_register(n: int) -> Net:
    """A ternary net of 3n + 6 non-zeros. It feeds back whether its last two bits agree, and halts at zero."""
    (cell, copy), (more, less, ends) = blocks("cell copy", n), blocks("more less ends")
    up = cell.to(copy, lambda i, j: (i == j) & (i < n - 1)) + cell.to(ends, lambda i: 2 * eq(i, n - 1) - 1)
    for unit, sign in ((more, 1), (less, -1)):
        up += sign * cell.to(unit, lambda i: eq(i, n - 1) - eq(i, n - 2))
    feedback = cell.fill(lambda j: j == 0) - more.to(cell, lambda j: j == 0) - less.to(cell, lambda j: j == 0)
    return concrete(
        looped_net([*CHANNELS, cell], up, copy.to(cell, lambda i, j: j == i + 1) + feedback + ends.to(halt, 1), clip=1)
    )


def counters() -> Iterator[tuple[Net, int]]:
    """Each with the iteration at which it halts."""
    for c, most in ((1, 6), (2, 4), (3, 3)):
        yield from ((odometer(digits, c), (2 * c + 1) ** digits) for digits in range(1, most + 1))
    yield from ((shift_register(n), 2**n - 1) for n in (3, 4, 6, 7))  # x^n + x^(n - 1) + 1 is primitive


def small_nets() -> Iterator[Net]:
    for size, layers, limit in ((w, depth, c) for w in (1, 2, 3) for depth in (1, 2) for c in (1, 2)):
        yield from (Net(net.layers, limit) for net in pruned_nets(size, layers))
    draw = random.Random(0)
    for _ in range(1000):
        slots = draw.sample([(target, source) for target in range(4) for source in range(5)], draw.randint(2, 7))
        values = {slot: draw.choice((-3, -2, -1, 1, 2, 3)) for slot in slots}
        weights = tuple((*slot, value) for slot, value in values.items() if slot[1] < 4)
        bias = tuple((target, value) for (target, source), value in values.items() if source == 4)
        yield Net((Affine(4, 4, weights, bias),), draw.randint(1, 9))


def most_iterations(net: Net) -> int:
    """(2c + 1)^m, where m coordinates of the state are both written and read. Each is written by a non-zero."""
    first, last = net.layers[0], net.layers[-1]
    memory = {target for target, *_ in (*last.weights, *last.bias)} & {source for _, source, _ in first.weights}
    return prod([2 * int(net.clip or 0) + 1] * len(memory))


def ending(net: Net, limit: int) -> int | str:
    """The iteration at which the net halts, or else whether a state came round again within the limit."""
    seen: set[frozenset[Any]] = set()
    current = net.after({})
    for time in range(1, limit + 1):
        if current.get(0, 0) > 0:
            return time
        if (key := frozenset(current.items())) in seen:
            return "it repeats"
        seen.add(key)
        current = net.after(current)
    return "it goes on"


def by_sympy() -> str | None:
    from verify.testing import sympy_disagrees

    return next(filter(None, (sympy_disagrees(net, steps) for net, steps in counters() if steps < 30)), None)


@claim(
    "clipped/finite-state",
    title="a clipped net that halts takes <= (2c + 1)^W steps",
    source=f"{PAPER}, App. A and eq. (2)",
    expected="tested",
    opinions={"sympy": by_sympy},
)
def finite_state() -> Tested:
    """Eq. (2) needs unbounded memory: with integer parameters, clip c and a state of fixed size, a halting net runs for
    at most (2c + 1)^m iterations, where m <= W coordinates of the state are both written and read. Counters take
    exactly that long, and ternary shift registers take time exponential in W. This does not touch App. A's growing
    sequence."""

    def failure() -> str | None:
        for net, wanted in (*((net, None) for net in small_nets()), *counters()):
            most = most_iterations(net)
            if (end := ending(net, most + 1)) in (most + 1, "it goes on"):
                return f"{net} has neither halted by iteration {most} nor repeated a state"
            if wanted not in (None, end):
                return f"the counter {net} should halt at iteration {wanted}, not: {end}"
        return None

    scope = (
        "a net of each class of pruned ternary nets with up to 3 non-zeros and 2 layers, at clips 1 and 2; 1,000 "
        "seeded one-layer integer nets at clips up to 9; counters of up to 729 iterations at clips 1 to 3, which meet "
        "the bound; and shift registers of 3, 4, 6 and 7 bits; each run until it halts or repeats a state"
    )
    return Tested(scope, failure)
