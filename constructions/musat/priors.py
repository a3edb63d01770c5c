"""The weight-decay prior of Corollary 7 and App. H, and the generalisation bound of Proposition 8."""

from verify import Cited, Parameter, Size, Statement, claim, exists, exp, given, implies
from verify.codes import factorial
from verify.hints import Var

from ..hinting import Prover, at_least_zero
from . import PAPER
from .permutation import size

decay, total, N = Parameter("decay", min=0), Parameter("total"), Size("N", min=1)


def divergence_hints(p: Prover) -> None:
    n, x, y = Var("n"), Var("x", "real"), Var("y", "real")
    p.prove(
        "shift",  # since 1 + 1/(n - 1) <= exp(1/(n - 1))
        implies(n >= 2, y * (n - 1) == 1, exp(x) <= n, exp(x - y) <= n - 1),
        use=[
            ("exp of a sum", {"x": x - y}),
            at_least_zero(p, exp(x - y) - n + 1, exp(y)),
            ("times positive", {"x": exp(x - y) - n + 1, "y": exp(y)}),
            at_least_zero(p, n - 1, exp(y) - 1 - y),
        ],
    )
    p.prove(
        "one factor",
        implies(n >= 1, exp(x) <= n, exp(y) <= factorial(n - 1), exp(x + y) <= factorial(n)),
        unfold=[factorial(n)],
        use=[
            "exp of a sum",
            at_least_zero(p, n - exp(x), exp(y)),
            at_least_zero(p, n, factorial(n - 1) - exp(y)),
        ],
    )
    step = 1 / (n - 1)
    p.prove(
        "one", implies(n == 1, exp(x) <= n, exp(n * (x - 1)) <= factorial(n)), unfold=[factorial(n), factorial(n - 1)]
    )
    p.prove(
        "from below",  # n! >= (n/e)^n, with no logarithm
        implies(n >= 1, exp(x) <= n, exp(n * (x - 1)) <= factorial(n)),
        use=["one", ("shift", {"y": step}), ("one factor", {"y": (n - 1) * (x - step - 1)})],
        measure=n,
        induct=[{"n": n - 1, "x": x - step}],
    )
    gain, loss = N * (22 * decay + 1), -decay * size(N)
    p.prove(
        "the claim",
        use=[
            ("from below", {"n": N, "x": 22 * decay + 2}),
            ("exp of a sum", {"x": gain, "y": loss}),
            at_least_zero(p, factorial(N) - exp(gain), exp(loss)),
            at_least_zero(p, decay, N - 1),
        ],
    )


@claim(
    "prior/normalises",
    title="the weight-decay prior has finite total mass",
    source=f"{PAPER}, section 5.1, Cor. 7 and App. H",
    origin="reconstructed",
    expected="refuted",
    kind="finding",
    repaired_by=["prior/best-network", "prior/code-length"],
    assumes=["permutation/prints", "permutation/nonzeros"],
    hints=divergence_hints,
)
def normalises() -> Statement:
    """Read as a sum over nets of all sizes, the weight-decay prior has infinite mass at every decay rate: the N!
    permutation nets cost 13N + 9 each, and alone outweigh any total once N is at least that total and
    exp(22 decay + 2). So App. H's series diverges and Cor. 7 needs a different prior: prior/best-network and
    prior/code-length are repairs."""
    large = given((N >= total) & (N >= exp(22 * decay + 2)))
    return exists(factorial(N) * exp(-decay * size(N)) <= total, where=[large])


@claim(
    "prior/best-network",
    title="the bounds hold for the best net's weight 2^-N(s)",
    source=f"{PAPER}, section 5.1, Cor. 7",
    expected="cited",
    assumes=["sandwich/upper", "sandwich/lower"],
)
def best_network() -> Cited:
    """Ours, a repair of prior/normalises: Cor. 7's bounds hold for 2^-N(s), the weight of the best net alone."""
    return Cited(
        "by the sandwich, 2^-N(s) is at least 2^-(K(s) + c) and at most 2^-(K(s) / (c log K(s))) once K(s) is large."
        " These weights are not claimed to have a finite sum. Solomonoff's prior is 2^-K(s) up to a constant factor"
        " by the coding theorem (Li and Vitanyi)"
    )


@claim(
    "prior/code-length",
    title="the prior 2^-code_bits normalises",
    source=f"{PAPER}, section 5.1, Cor. 7 and section 5.2",
    expected="cited",
    assumes=["code/kraft", "sandwich/upper", "sandwich/lower"],
)
def code_length() -> Cited:
    """Ours, a repair of prior/normalises: the prior 2^-code_bits over pruned nets normalises."""
    return Cited(
        "its total mass is at most 1 by code/kraft. By the sandwich's two reductions, the mass of the nets that print s"
        " is at least 2^-O(K(s) log K(s)), and by the coding theorem (Li and Vitanyi) it is O(2^-K(s))"
    )


@claim(
    "mdl/bound",
    title="the code's length bounds the generalisation gap",
    source=f"{PAPER}, section 5.2, Prop. 8",
    origin="reconstructed",
    expected="cited",
    assumes=["code/kraft"],
)
def mdl_bound() -> Cited:
    """For m iid samples and a loss in [0, 1], with probability at least 1 - eta, every net with a code of B bits has a
    risk at most sqrt((B ln 2 + ln(1/eta)) / 2m) above its empirical risk. A gap of 1 or more is vacuous."""
    return Cited(
        "Hoeffding's inequality for each pruned net, at failure probability eta 2^-B, and a union bound, whose total is"
        " at most eta by code/kraft. The loss must depend on the net only through its pruned form"
    )
