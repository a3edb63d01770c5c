"""A conjunction too long to split part by part: that a value is none of an alphabet's, as `misfits` says."""

from collections.abc import Sequence
from itertools import pairwise

from ...kernel.language.terms import Equal, Formula, Not, Number, Rational, Term
from .oracle import Path
from .sums import Sums
from .trees import Continuation, Leaf, NoForm, Tree

MOST_CONJUNCTS = 100  # that are split on one by one, each a few levels deeper in Python's stack


def excluded(parts: Sequence[Formula]) -> tuple[Term, list[Rational]]:
    """The one term of the conjunction, and the evenly spaced numbers that it is not, in order."""
    terms, numbers = set[Term](), set[Rational]()
    for part in parts:
        match part:
            case Not(Equal(left, Number(number))):
                terms.add(left)
                numbers.add(number)
            case _:
                raise NoForm("it has too many cases")
    if len(terms) > 1 or len({b - a for a, b in pairwise(sorted(numbers))}) != 1:
        raise NoForm("it has too many cases")
    return terms.pop(), sorted(numbers)


def outside(
    sums: Sums, value: Tree, alphabet: Sequence[Rational], path: Path, yes: Continuation, no: Continuation
) -> Tree:
    """For a value that keeps to the alphabet's spacing, two tests will do."""
    trees, numbers = sums.trees, list(map(sums.algebra.number, alphabet))

    def split(x: Leaf, at: Path) -> Tree:
        if x.value.is_Rational:
            return no(at) if x.value in numbers else yes(at)
        if not sums.is_integer(sums.algebra.normal((x.value - numbers[0]) / (numbers[1] - numbers[0]))):
            raise NoForm("it has too many cases")
        return trees.if_at_most(
            numbers[0], x.value, at, lambda there: trees.if_at_most(x.value, numbers[-1], there, no, yes), yes
        )

    return trees.bind(value, path, split)
