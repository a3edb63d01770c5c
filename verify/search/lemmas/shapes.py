"""Recognises recursions and sums among definitions."""

from ...kernel.language.functions import Defined
from ...kernel.language.terms import Add, AtMost, Call, If, Number, Term, Var, add, substitute, subterms


def counter_of(function: Defined) -> Var | None:
    """The counter, if the function begins by testing one as a recursion does."""
    match function.body:
        case If(AtMost(Var(sort="int") as counter, Number(0)), _, _):
            return counter
    return None


def last_addend(function: Defined) -> Term | None:
    """If the function adds up a term over the indices below its last argument, that term at the last of them."""
    match function.body:
        case If(AtMost(Var() as counter, Number(0)), Number(0), step) if counter.key == function.params[-1].key:
            addends = step.terms if isinstance(step, Add) else (step,)
            rest = [x for x in addends if not (isinstance(x, Call) and x.function.symbol == function.symbol)]
            if len(rest) == len(addends) - 1 and not any(
                isinstance(x, Call) and x.function.symbol == function.symbol for x in subterms(*rest)
            ):
                return add(*rest)
    return None


def summand_of(function: Defined) -> Term | None:
    """The same term, at the index that has the name of the last argument."""
    last = last_addend(function)
    return None if last is None else substitute(last, function.params[-1:], [function.params[-1] + 1])
