"""What the hints of this package share."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from verify import Term, Value
from verify.hints import Forall, Var

from ....hinting import Prover
from ..tuples import Definer, Function

# A net of two layers that halts at iteration 2. Its three live tuples come first, and pruning drops the fourth.
EXAMPLE = {
    "W": 4,
    "V": 3,
    "L": 2,
    "width": 5,
    "pruned_width": 4,
    "R": 1,
    "rest": [1],
    "t": 2,
    "c": 0,
    "layer": [0, 1, 1, 1],
    "source": [5, 0, 3, 1],
    "target": [2, 4, 0, 1],
    "sign": [0, 0, 0, 1],
    "fed": [[1, 0, 0, 0, 1], [0, 0, 1, 0, 0]],
    "label": [[0, 1, 2, 0, 3], [0, 0, 0, 0, 0]],
}


def variables(names: str) -> list[Var]:
    return [Var(name) for name in names.split()]


def definer(p: Prover) -> Definer:
    """Like `recursive`, for a function that only the proof needs. It is total, so a domain is ignored."""

    def define(
        name: str, body: Callable[..., Value], sort: Literal["int", "real"] = "int", domain: object = None
    ) -> Function:
        params = variables(" ".join(inspect.signature(body).parameters))[1:]
        return p.define(name, params, body(p.symbol(name, *params, sort=sort), *params), sort)

    return define


@dataclass(frozen=True)
class Assumed:
    """Gives the instances of the assumptions in a statement's `where`."""

    where: Sequence[Forall]

    def __call__(self, assumption: Forall, *values: Value) -> tuple[str, dict[Var, Value]]:
        return f"assumption {self.where.index(assumption) + 1}", dict(zip(assumption.variables, values, strict=True))


def unfold_everywhere(p: Prover, calls: Iterable[Term]) -> None:
    """Bring in each definition wherever its function is met, even if other facts are filed under it."""
    for call in calls:
        p.file(called(call).symbol, call)


def called(call: Term) -> Any:
    """The function that a term calls."""
    return call.function  # type: ignore[attr-defined]
