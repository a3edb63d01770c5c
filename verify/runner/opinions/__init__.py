"""Second opinions on what the kernel has accepted. They share none of its arithmetic."""

from collections.abc import Callable

from ...kernel.certificates import Certificate, Proof
from ...kernel.statements.specialised import Specialised


def second_opinions(certificate: Certificate) -> dict[str, Callable[[], str | bool | None]]:
    """Each describes a disagreement, or gives None if it agrees, or False if it has nothing to say."""
    statement, evidence = certificate.statement, certificate.evidence

    def z3_opinion() -> str | bool | None:
        from .lemmas import disagreement

        # A specialised statement has the very lemmas of its general one, which is a claim of its own.
        if not isinstance(evidence, Proof) or isinstance(statement, Specialised):
            return False
        return disagreement(statement, evidence)

    def sympy_opinion() -> str | bool | None:
        from .samples import disagreement

        return disagreement(statement, evidence)

    return {"z3": z3_opinion, "sympy": sympy_opinion}
