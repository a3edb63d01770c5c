"""The check of a term against the Python function that it came from, at small integers.

A function that is called once with symbols stands for all its calls only if it asks them nothing. `is`, `isinstance`,
`str`, a `try` and a counter all get an answer, and the term is then about some other function.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice, product
from pathlib import Path

from ..kernel.errors import Malformed
from ..kernel.language.functions import Index
from ..kernel.language.terms import REHEARSING, Call, Expr, Function, Number, Value, Var, subterms
from .generic import Generic, TooLong, Valuation
from .samples import Sample, Trial

POINTS = (9, 2, 1)  # at which a function is tried; fewer inside the rehearsal of one, or two, others
trials: ContextVar[tuple[Trial, ...]] = ContextVar("trials", default=())


class Unfaithful(Malformed):
    """A function and its term differ."""


@contextmanager
def unrehearsed() -> Iterator[None]:
    """For the top level of our own modules, which every command imports. A test imports them without this."""
    outside = trials.set((Trial(),) * len(POINTS))
    try:
        yield
    finally:
        trials.reset(outside)


def small_points(sizes: Sequence[Value | None]) -> Iterator[Index]:
    """The diagonal, the last point, and then the others from the smallest on."""
    ends = [int(size.value) if isinstance(size, Number) else None for size in sizes]
    if any(end is not None and end <= 0 for end in ends):
        return
    for k in range(3):
        yield tuple(k if end is None else min(k, end - 1) for end in ends)
    yield tuple(3 + place if end is None else end - 1 for place, end in enumerate(ends))
    for largest in range(1, POINTS[0]):
        grid = product(*(range(min(largest + 1, end or POINTS[0])) for end in ends))
        yield from (point for point in islice(grid, 64) if largest in point)


def rehearse(
    function: object, call: Callable[..., Expr], indices: Sequence[Var], traced: Expr, points: Iterator[Index]
) -> None:
    """Raises `Unfaithful` unless `call`, which runs the user's function, agrees with `traced` at the points."""
    if len(outer := trials.get()) >= len(POINTS):
        return
    functions = called(traced)
    for point in islice(dict.fromkeys(points), POINTS[len(outer)]):
        values = {index.key: k for index, k in zip(indices, point, strict=True)}
        for result in results(function, call, point):
            with suppress(TooLong, RecursionError):
                if (found := difference(traced, values, result, functions & called(result))) is not None:
                    raise unfaithful(function, point, found)


def results(function: object, call: Callable[..., Expr], point: Index) -> list[Expr]:
    """What the function gives on exact samples, and then on Python's own integers if they can stand in for those."""
    trial = Trial()
    outside, before = trials.set((*trials.get(), trial)), REHEARSING.set(True)
    try:
        found = [on_samples(function, call, point, trial)]
        return [*found, *on_integers(call, point)] if trial.plain else found
    finally:
        trials.reset(outside)
        REHEARSING.reset(before)


def on_samples(function: object, call: Callable[..., Expr], point: Index, trial: Trial) -> Expr:
    try:
        return call(*(Sample(k, trial) for k in point))
    except Unfaithful:
        raise
    except Exception as error:
        raise unfaithful(function, point, f"raises {type(error).__name__}, as it did not on symbols") from error
    finally:
        trial.running = False


def on_integers(call: Callable[..., Expr], point: Index) -> list[Expr]:
    """Only these can show what `is` and `isinstance` do. They lack much that terms have, so a failure says nothing."""
    try:
        with warnings.catch_warnings(action="error"):  # NumPy only warns when its integers overflow
            return [call(*point)]
    except Unfaithful:
        raise
    except Exception:
        return []


def difference(traced: Expr, values: dict[str, int], result: Expr, shared: set[Function]) -> str | None:
    symbolic, concrete = Valuation(shared).value(traced, values), Valuation(shared).value(result, {})
    if symbolic == concrete:
        return None
    if isinstance(symbolic, Generic) or isinstance(concrete, Generic):
        return "differs from its formula"
    return f"gives {concrete}, but its formula gives {symbolic}"


def called(root: Expr) -> set[Function]:
    return {expr.function for expr in subterms(root) if isinstance(expr, Call)}


def unfaithful(function: object, point: Index, what: str) -> Unfaithful:
    function = getattr(function, "func", function)
    code, name = getattr(function, "__code__", None), getattr(function, "__name__", type(function).__name__)
    subject = "the lambda" if name == "<lambda>" else f"the function {name}"
    place = f" at {Path(code.co_filename).name}:{code.co_firstlineno}" if code else ""
    return Unfaithful(
        f"on ({', '.join(map(str, point))}) {subject}{place} {what}. It is called once, with symbols, so it may not "
        "keep state or ask them anything with is, isinstance, str, in or try: write when(test, yes, no) for a choice, "
        "and known(name, values) for a table"
    )
