"""Finding invariant cones.

If a net keeps to one linear piece A over each period, the orbit v, Av, A^2 v, ... of v = (1, state) obeys a linear
recurrence. For the rays v, (A - s0)v, (A - s1)(A - s0)v, ..., each is sent to s times itself plus the next, and the
recurrence says where the last one goes. The search is for shifts s >= 0 that leave no factor negative.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import TypeAlias

from ...kernel.language.terms import Rational, simplest
from ...kernel.limits import Work
from ...kernel.looped.nets import State, cost
from ...kernel.looped.nonhalting import Cone, Ray, combination

Polynomial: TypeAlias = list[Rational]  # monic, from the highest power down
MOST_RAYS = 24


def cones(start: int, period: int, orbit: Iterable[State], thorough: bool, work: Work) -> Iterator[Cone]:
    """Candidates, from the states at the start and after each further period."""
    points: list[Ray] = []
    if (polynomial := recurrence(orbit, points, work)) is None:
        return
    for factors in factorings(polynomial, thorough):
        if (images := images_for(factors)) is not None:
            yield Cone(start, period, rays_for(images, points[:-1], work)[1:], images)


def recurrence(orbit: Iterable[State], points: list[Ray], work: Work) -> Polynomial | None:
    """The first linear dependence among the points (1, state), by elimination in integers. It fills `points`."""
    basis: list[tuple[int, dict[int, int]]] = []  # key -1 is the constant, and -2 - k counts point k
    for number, state in zip(range(MOST_RAYS + 1), orbit, strict=False):
        points.append((1, state))
        scale = lcm(*(value.denominator for value in state.values()))
        row = {unit: int(value * scale) for unit, value in state.items()} | {-1: scale, -2 - number: scale}
        for pivot, other in basis:
            if b := row.get(pivot):
                a = other[pivot]
                work.spend((len(row) + len(other)) * max(map(cost, (a, b, *row.values()))) ** 2)
                row = {k: v for k in row.keys() | other.keys() if (v := a * row.get(k, 0) - b * other.get(k, 0))}
                if (common := gcd(*row.values())) > 1:
                    row = {k: v // common for k, v in row.items()}
        if max(row) < -1:
            return [simplest(Fraction(row.get(-2 - k, 0), row[-2 - number])) for k in range(number, -1, -1)]
        basis.append((max(row), row))
    return None


def factorings(polynomial: Polynomial, thorough: bool) -> Iterator[list[Polynomial]]:
    """The recurrence whole, which costs nothing; then its factors, with the slowest growth first."""
    yield [polynomial]
    if thorough and len(polynomial) > 2:
        import sympy

        _, found = sympy.Poly(polynomial, sympy.Dummy(), domain="QQ").factor_list()
        factors = [
            [simplest(Fraction(c.p, c.q)) for c in factor.monic().all_coeffs()]
            for factor, power in found
            for _ in range(power)
        ]
        if len(factors) > 1:
            yield sorted(factors, key=largest_root)


def largest_root(polynomial: Polynomial) -> Rational:
    """Roughly, and from above."""
    if len(polynomial) == 2:
        return -polynomial[1]
    x = 1 + max(abs(Fraction(coefficient)) for coefficient in polynomial)
    while x > Fraction(1, 2**64) and above_roots(polynomial, x / 2):
        x /= 2
    for shrink in (Fraction(2**k - 1, 2**k) for k in range(2, 10)):
        x = x * shrink if above_roots(polynomial, x * shrink) else x
    return x


def above_roots(polynomial: Polynomial, x: Rational) -> bool:
    while len(polynomial) > 1:
        polynomial, remainder = divide(polynomial, x)
        if remainder <= 0:
            return False
    return True


def divide(polynomial: Polynomial, root: Rational) -> tuple[Polynomial, Rational]:
    """The quotient by z - root, and the remainder."""
    values = polynomial[:1]
    for coefficient in polynomial[1:]:
        values.append(values[-1] * root + coefficient)
    return values[:-1], values[-1]


def images_for(factors: Sequence[Polynomial]) -> list[list[Rational]] | None:
    """Where each ray goes. Each factor has a ray for each degree, and the last of them takes up the remainders."""
    size = sum(len(factor) - 1 for factor in factors)
    images: list[list[Rational]] = [[int(j == i + 1) for j in range(size)] for i in range(size)]
    ray = 0
    for factor in factors:
        last = ray + len(factor) - 2
        while ray < last:
            shift = next((shift for shift in (1, 0) if divide(factor, shift)[1] <= 0), None)
            if shift is None:
                return None
            factor, remainder = divide(factor, shift)
            images[ray][ray], images[last][ray] = shift, -remainder
            ray += 1
        if factor[1] > 0:
            return None
        images[ray][ray] = -factor[1]
        ray += 1
    return images


def rays_for(images: Sequence[Sequence[Rational]], points: list[Ray], work: Work) -> list[Ray]:
    """Ray i + 1 is the image of ray i, less the earlier rays in it. Each is a polynomial in A, applied to v."""
    powers: list[list[Rational]] = [[int(k == 0) for k in range(len(points))]]
    for row in images[:-1]:
        ray: list[Rational] = [0, *powers[-1][:-1]]
        for factor, earlier in zip(row, powers, strict=False):
            ray = [a - factor * b for a, b in zip(ray, earlier, strict=True)]
        powers.append(ray)
    return [combination(ray, points, work) for ray in powers]
