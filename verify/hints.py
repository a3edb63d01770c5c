"""What a hint needs. A hint is a function of a `Prover`; it only guides the search, and is never trusted.

Importing `Prover` or `NoProof` loads z3, so do that inside the hint, or under `typing.TYPE_CHECKING` for an annotation.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .kernel.language.functions import Forall
from .kernel.language.terms import Var
from .kernel.names import Axiom, Goal

__all__ = ["Axiom", "Forall", "Goal", "NoProof", "Prover", "Var"]

if TYPE_CHECKING:
    from .search.prover.prover import Prover
    from .search.solver.problem import NoProof
else:

    def __getattr__(name: str) -> object:
        homes = {"Prover": ".search.prover.prover", "NoProof": ".search.solver.problem"}
        if name not in homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], __package__), name)
