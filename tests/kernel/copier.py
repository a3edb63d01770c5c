"""A transformer that copies its token, and ways to make evidence about it."""

from verify import (
    Size,
    Token,
    Transformer,
    blocks,
    eq,
)
from verify.kernel import codec
from verify.kernel.certificates import Proof
from verify.kernel.language.terms import ONE, ZERO
from verify.kernel.proof.theory import Lemma
from verify.search.prover.prover import Prover

N = Size("N")
a, b = Token("a", below=N), Token("b", below=N)
vocab, tok = blocks("vocab tok", N)
FALSE = ONE <= 0


def copier(weight=1, unembed=None):
    """Gives back the token that it reads."""
    return Transformer(embed=vocab.to(tok, eq), layers=[], unembed=unembed or weight * tok.to(vocab, eq), causal=True)


def prover_for(statement):
    return Prover(codec.reread(statement))


def by_using(*steps, example=(), definitions=()):
    goals = [Lemma(name, None, ZERO, steps) for name in ("well defined", "the claim")]
    return Proof(example, definitions, tuple(goals))
