"""The lemmas of earlier proofs, each taken over when a proof in progress asks for it by name."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ...kernel import codec
from ...kernel.certificates import Proof
from ...kernel.errors import Refusal
from ...kernel.language.terms import Formula
from ...kernel.proof.rules import Use
from ...kernel.proof.theory import Computation, Lemma, Theory

Lemmas = Mapping[str, Lemma | Computation]


class Earlier:
    def __init__(self, proofs: Sequence[Proof], theory: Theory, accept: Callable[[Lemma | Computation], None]) -> None:
        self.proofs: list[Lemmas] = [{lemma.name: lemma for lemma in proof.lemmas} for proof in proofs]
        self.theory, self.accept = theory, accept
        self.taken: dict[str, Lemma | Computation] = {}

    def gives(self, name: str, claim: Formula | None = None) -> bool:
        """Whether a lemma of this name, and with this claim if one is given, is a fact now by an earlier proof."""
        if name in self.taken:
            return claim is None or states(self.taken[name], claim)
        for lemmas in self.proofs:
            if name in lemmas and (claim is None or states(lemmas[name], claim)):
                with suppress(Refusal):
                    self.take(lemmas[name], lemmas)
                    return True
        return False

    def take(self, lemma: Lemma | Computation, lemmas: Lemmas) -> None:
        """With the lemmas that it rests on."""
        for step in lemma.steps if isinstance(lemma, Lemma) else ():
            if isinstance(step, Use) and step.fact in lemmas and step.fact not in self.theory.facts:
                self.take(lemmas[str(step.fact)], lemmas)
        self.accept(lemma)
        self.taken[lemma.name] = lemma


def states(lemma: Lemma | Computation, claim: Formula) -> bool:
    own = lemma.claim.implication if isinstance(lemma, Computation) else lemma.claim
    return own is not None and codec.encode(own) == codec.encode(claim)
