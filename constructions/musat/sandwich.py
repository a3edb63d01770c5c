"""Theorem 4, the sandwich bound: the argument, with the steps that are checked here and those that are not.

N(s) is the least number of non-zeros in a looped net that prints s, and K(s) is the prefix complexity of s. Neither is
computable, so each bound is an argument on paper over checked parts.
"""

from verify import Cited, claim

from . import PAPER


@claim(
    "sandwich/upper",
    title="N(s) <= K(s) + c",
    source=f"{PAPER}, section 4, Theorem 4 and Lemma 5",
    origin="reconstructed",
    expected="cited",
    assumes=["universal/*"],
)
def upper() -> Cited:
    """N(s) <= K(s) + c. It is valid but not tight in the usual sense: the chunked loader gives O(K / log K)."""
    return Cited(
        "load a shortest program for s into the universal net. Checked here, each within its own scope: the net's step,"
        " its loader, its number of non-zeros and its runs. From the literature: that its language is universal, and"
        " the invariance of K (Li and Vitanyi). On paper: that a program of the reference machine costs its own length"
        " plus a constant, and the choice of chunks that grow with log K"
    )


@claim(
    "sandwich/lower",
    title="K(s) <= c N(s) log N(s) + c",
    source=f"{PAPER}, section 4, Theorem 4 and Lemma 6",
    origin="reconstructed",
    expected="cited",
    assumes=[
        "count/address-space",
        "count/classes",
        "code/prune-keeps-output",
        "code/fields",
        "code/length",
        "code/round-trip",
        "code/prefix-free",
    ],
)
def lower() -> Cited:
    """K(s) <= c N(s) log N(s) + c."""
    return Cited(
        "a fixed program decodes the prefix code of a least net for s and runs it. Checked here: the length of the code"
        " and that its fields are wide enough, for every W; and on small nets, that pruning keeps the output and that"
        " decoding undoes encoding. On paper: those two for every net. From the literature: that a prefix-free"
        " description bounds K up to a constant (Li and Vitanyi)"
    )


@claim(
    "sandwich/tight",
    title="permutations meet the log factor",
    source=f"{PAPER}, section 4.2 and App. D",
    origin="reconstructed",
    expected="cited",
    assumes=["permutation/prints", "permutation/nonzeros", "permutation/counting", "permutation/lehmer"],
)
def tight() -> Cited:
    """The log factor is met: for at least half of the permutations of N, the matrix s has N(s) <= 13N + 9 and
    K(s) = Theta(N log N)."""
    return Cited(
        "checked here: the net prints the matrix, its number of non-zeros, that the short strings are too few for half"
        " of the permutations, and the Lehmer code on listed sizes. On paper: different matrices need different"
        " programs, so that count bounds K from below, and the Lehmer code bounds it from above"
    )
