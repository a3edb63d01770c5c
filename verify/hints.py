"""What a hint needs. A hint is a function of a `Prover`; it only guides the search, and is never trusted.

Importing this module loads z3, so import it inside the hint, or under `typing.TYPE_CHECKING` for the annotation.
"""

from .kernel.language.functions import Forall
from .kernel.language.terms import Var
from .kernel.names import Axiom, Goal
from .search.prover.prover import Prover
from .search.solver.problem import NoProof

__all__ = ["Axiom", "Forall", "Goal", "NoProof", "Prover", "Var"]
