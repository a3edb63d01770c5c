"""Builds one proof, from the lemmas that hints ask for and the closed forms that it finds."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...kernel import words
from ...kernel.errors import Malformed
from ...kernel.language.functions import Defined, Given
from ...kernel.language.terms import Call, Expr, Term, Value, implies, subterms, term, variables
from ..lemmas.basic import BasicProver

if TYPE_CHECKING:
    from ..closed_forms.forms import Forms


class Prover(BasicProver):
    example: Sequence[Given] | None = None  # a hint may give a point of the domain, if one is hard to find
    suspect: Mapping[str, Any] | None = None  # or a counterexample: by name, numbers or nested lists of them
    suspect_is_smallest = False

    @cached_property
    def forms(self) -> "Forms":
        from ..closed_forms.forms import Forms  # sympy is slow to import, and many proofs need none

        return Forms(self)

    def derive(self, *about: Expr) -> None:
        """Find, prove and file closed forms, or else bounds, for the calls in these terms and all that they rest on."""
        for call in subterms(*about):
            if isinstance(call, Call) and isinstance(self.theory.functions.get(call.function.symbol), Defined):
                self.forms.cover(call)

    def closed_form(self, call: Term, form: Value, **hints: Any) -> None:
        """Prove that a call with distinct variables equals `form` on its domain, and use that from now on."""
        function = self.theory.functions.get(call.function.symbol) if isinstance(call, Call) else None
        if not isinstance(call, Call) or not isinstance(function, Defined) or len(variables(call)) != len(call.args):
            raise Malformed(f"{words.show(call)} is not a call of a defined function with distinct variables")
        hints["unfold"] = [call, *hints.get("unfold", ())]
        self.prove(words.show(call), implies(function.requires(call.args), call == form), about=call, **hints)
        self.forms.state(call, term(form))
