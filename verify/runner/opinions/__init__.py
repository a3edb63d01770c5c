"""Second opinions on what the kernel has accepted. They share none of its arithmetic."""

from collections.abc import Callable
from pathlib import Path

from ...kernel.certificates import Certificate, Proof
from .agreed import Agreed


def second_opinions(certificate: Certificate, notes: Path | None = None) -> dict[str, Callable[[], str | bool | None]]:
    """Each describes a disagreement, or gives None if it agrees, or False if it has nothing to say.

    `notes` is a folder for this run alone, in which they note what they have agreed with.
    """
    statement, evidence, agreed = certificate.statement, certificate.evidence, Agreed(notes)

    def z3_opinion() -> str | bool | None:
        from .lemmas import disagreement

        return isinstance(evidence, Proof) and disagreement(statement, evidence, agreed)

    def sympy_opinion() -> str | bool | None:
        from .samples import disagreement

        return disagreement(statement, evidence, agreed)

    return {"z3": z3_opinion, "sympy": sympy_opinion}
