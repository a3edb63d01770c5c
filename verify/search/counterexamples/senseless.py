"""Statements that are mistakes, though the kernel could prove them: it reads 1/0 and a cell past a table's end as any
number at all, so an assumption that meets one is harmless to a proof. It is still not what the author meant.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...kernel.certificates import bounded
from ...kernel.errors import Malformed, Refusal, Undecided
from ...kernel.language.functions import Forall, Unknown, meaningful
from ...kernel.language.matrices import width
from ...kernel.language.nodes import Node, walk
from ...kernel.language.terms import TRUE, Call, Formula, all_of, implies, substitute, subterms, within
from ...kernel.proof.theory import Obligations
from ...kernel.statements.sites import Equals
from ...kernel.statements.specialised import Specialised
from ...kernel.statements.statement import Statement
from .points import Domain, Point, scalar

SMALL_SIZES = 6
SIZE_BOUNDS = (4, 8, 16, 64)
SOLVER_MS = 2000


def check_sense(statement: Statement) -> None:
    """Raises `Malformed` if a bound or an assumption has no meaning somewhere, or if nothing is compared."""
    if isinstance(statement, Specialised):
        statement = statement.general
    if isinstance(statement, Equals):
        check_compares(statement)
    bounds = [x for u in statement.unknowns for x in (*u.shape, u.low, u.high) if x is not None]
    conditions = [meaningful(x, statement.functions) for x in (*bounds, *(s for c in statement.where for s in c.sizes))]
    conditions += [
        implies(within(claim.variables, claim.sizes), meaningful(claim.formula, statement.functions))
        for claim in statement.where
    ]
    if (condition := all_of(*conditions)) is not TRUE and (sizes := sizes_where(statement, ~condition)) is not None:
        for point in suspects(statement, sizes, ~condition):
            check_point(statement, point)


def check_compares(statement: Equals) -> None:
    compared, domain = width(b for x in statement.equations for b in statement.blocks(x)) > 0, Domain(statement)
    with suppress(Refusal):
        if any(domain.evaluator(sizes).holds(compared) for sizes in islice(domain.rising(), SMALL_SIZES)):
            return
    if sizes_where(statement, compared) is None:
        raise Malformed("there is no coordinate to compare: each block has the size 0")


def sizes_where(statement: Statement, test: Formula) -> Point | None:
    """Sizes at which the test may hold, going by the bounds and the plain assumptions; or None if it never does."""
    import z3

    from ..solver import smt
    from ..solver.direct import Translator

    facts = [test, *(claim.formula for claim in statement.assumptions.values() if not claim.variables)]
    cells = [x for x in subterms(*facts) if isinstance(x, Call) and isinstance(x.function, Unknown) and x.args]
    for cell in cells:
        domain = cell.function.domain  # type: ignore[attr-defined]
        facts.append(substitute(domain.implication, domain.variables, cell.args))
    translator, solver = Translator(), z3.SimpleSolver()
    solver.set(timeout=SOLVER_MS)
    smt.require(solver, translator.translate(all_of(*facts)))
    if (answer := solver.check()) != z3.sat:
        return None if answer == z3.unsat else ()
    model, sizes = solver.model(), Domain(statement).sizes
    for bound in SIZE_BOUNDS:  # left to itself, z3 may pick sizes at which the statement takes minutes to write out
        if solver.check(translator.translate(all_of(*(size() <= bound for size in sizes)))) == z3.sat:
            model = solver.model()
            break
    return tuple(scalar(size, smt.value_in(model, translator.translate(size()))) for size in sizes)


def suspects(statement: Statement, sizes: Point, failure: Formula) -> Iterator[Point]:
    """Points at which z3 finds the failure with every assumption and definition in force."""
    from .grounding import Grounding, TooLarge

    domain, candidates = Domain(statement), list[Point]()
    with suppress(Refusal):
        candidates += islice(domain.rising(), SMALL_SIZES)
    lenient = {
        name: replace(claim, formula=implies(meaningful(claim.formula, statement.functions), claim.formula))
        for name, claim in statement.assumptions.items()
    }
    for known in (*candidates, *[sizes] * bool(sizes)):
        found: Point | bool = known  # if z3 cannot be asked, the shape of a table may be what has no meaning
        with suppress(TooLarge, Refusal), bounded():
            found = Grounding(domain, Obligations(statement.unknowns, (), lenient, {}), {}).solve(
                known, failure, SOLVER_MS
            )
        if isinstance(found, tuple):
            yield found


def check_point(statement: Statement, point: Point) -> None:
    """A point is no fault if another assumption rules it out."""
    evaluator, faults = Domain(statement).evaluator(point), []

    def is_known(*nodes: Node) -> bool:
        return {x.symbol for x in walk(*nodes) if isinstance(x, Unknown)} <= {value.symbol for value in point}

    if not is_known(*statement.where):
        return
    for name, claim in statement.assumptions.items():
        if not is_known(claim):
            claim = replace(claim, formula=TRUE) if is_known(*claim.sizes) else Forall((), (), TRUE)
        try:
            with bounded():
                if evaluator.exception(claim) is not None:
                    return
        except Malformed as error:
            faults.append((name, error))
        except Undecided:
            return
    for name, fault in faults:
        at = ", ".join(f"{x.name} = {x.table.get((), x.default)}" for x in point if not x.shape)
        raise Malformed(f"{'the ' * name.startswith('domain')}{name} has no meaning{' at ' * bool(at)}{at}: {fault}")
