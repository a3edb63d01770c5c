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
    assumes=["sandwich/upper-for-machine"],
)
def upper() -> Cited:
    """N(s) <= K(s) + c, for the ternary nets of Definition 1 with unbounded integer activations."""
    return Cited(
        "apply sandwich/upper-for-machine to the machine that defines K and a shortest program for s. From the"
        " literature: that K is defined by an optimal prefix machine, which can be taken to have one work tape of bits"
        " (Li and Vitanyi)"
    )


@claim(
    "sandwich/lower",
    title="K(s) <= c N(s) log N(s) + c",
    source=f"{PAPER}, section 4, Theorem 4 and Lemma 6",
    origin="reconstructed",
    expected="cited",
    assumes=["sandwich/lower-for-code", "sandwich/lower-at-any-depth", "code/prefix-free", "count/address-space"],
)
def lower() -> Cited:
    """K(s) <= 3 N(s) log2 N(s) + 11 N(s) + c, for ternary nets with unbounded integer activations."""
    return Cited(
        "take a least net that prints s. Proved here: any live part of it has a self-delimiting code of at most"
        " 3 W log2 W + 11 W bits, whose decoding prints s. That is for matrices up to 3 layers, and beyond for"
        ' Definition 1 as a recursion. From the literature: that "decode and run" is a program, and that K is defined'
        " by an optimal prefix machine, which runs it at a constant cost (Li and Vitanyi). On paper: that every net has"
        " a live part, its non-zeros on a walk from the bias to a channel; and other precisions, which change only the"
        " value field"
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
    K(s) = Theta(N log N). The nets are those of Definition 1 with unbounded integer activations."""
    return Cited(
        "checked here: the net prints the matrix, its number of non-zeros, that the short strings are too few for half"
        " of the permutations, and that a Lehmer code describes any one. On paper: different matrices need"
        " different programs, so that count bounds K from below, and the Lehmer code bounds it from above"
    )
