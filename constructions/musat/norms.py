"""Equation (1): at fixed precision, every p-norm counts the non-zeros up to constants."""

from verify import Cited, Parameter, Size, Statement, Table, Term, all_of, claim, given, holds, implies, recursive, when
from verify.hints import Var

from ..hinting import Prover, at_least_zero, by_induction
from . import PAPER

# Each of the n parameters is one of the 2m + 1 multiples of delta from -m delta to m delta, which lie within [-M, M].
n, m, p = Size("n", min=0), Size("m", min=0), Size("p", min=1)
delta, M = Parameter("delta", above=0), Parameter("M", min=0)
level = Table("level", (n,), below=2 * m + 1)


def theta(i: Term) -> Term:
    return delta * (level(i) - m)


def magnitude(i: Term) -> Term:
    return when(theta(i) >= 0, theta(i), -theta(i))


delta_to = recursive("delta_to", lambda f, k: when(k <= 0, 1, delta * f(k - 1)), sort="real")
M_to = recursive("M_to", lambda f, k: when(k <= 0, 1, M * f(k - 1)), sort="real")
magnitude_to = recursive(
    "magnitude_to",
    lambda f, k, i: when(k <= 0, 1, magnitude(i) * f(k - 1, i)),
    sort="real",
    domain=lambda k, i: (i >= 0) & (i < n),
)

# Over the first i parameters: the p-th power of the p-norm, and the number of non-zeros.
norm = recursive(
    "norm", lambda f, i: when(i <= 0, 0, f(i - 1) + magnitude_to(p, i - 1)), sort="real", domain=lambda i: i <= n
)
nonzeros = recursive("nonzeros", lambda f, i: when(i <= 0, 0, f(i - 1) + (theta(i - 1) != 0)), domain=lambda i: i <= n)


def collapse_hints(prover: Prover) -> None:
    i, k = Var("i"), Var("k")
    a, b, c, d = (Var(name, "real") for name in "abcd")
    inside, ternary = (i >= 0) & (i < n), (delta == 1) & (M == 1)
    prover.prove(
        "products",
        implies(0 <= a, a <= b, 0 <= c, c <= d, (0 <= a * c) & (a * c <= b * d)),
        use=[at_least_zero(prover, x, y) for x, y in ((a, c), (b - a, c), (b, d - c))],
    )
    gaps = level(i), 2 * m - level(i), level(i) - m - 1, m - level(i) - 1
    prover.prove(
        "magnitude",
        implies(inside, theta(i) != 0, (delta <= magnitude(i)) & (magnitude(i) <= M)),
        use=[at_least_zero(prover, delta, gap) for gap in gaps],
    )
    low, own, high = delta_to(k), magnitude_to(k, i), M_to(k)
    before = delta_to(k - 1), magnitude_to(k - 1, i), M_to(k - 1)
    prover.prove(
        "one parameter",
        implies(inside, theta(i) != 0, all_of(0 <= low, low <= own, own <= high)),
        use=[
            "magnitude",
            ("products", {"a": delta, "b": magnitude(i), "c": before[0], "d": before[1]}),
            ("products", {"a": magnitude(i), "b": M, "c": before[1], "d": before[2]}),
        ],
        unfold=[low, own, high],
        measure=k,
        induct=[{"k": k - 1}],
    )
    prover.prove("a zero", implies(k >= 1, theta(i) == 0, own == 0), unfold=[own])
    by_induction(prover, "ones", implies(ternary, (low == 1) & (high == 1)), k, low, high)
    last = {"k": p, "i": i - 1}
    prover.prove(
        "sums",
        implies(i <= n, (delta_to(p) * nonzeros(i) <= norm(i)) & (norm(i) <= M_to(p) * nonzeros(i))),
        use=[("one parameter", last), ("a zero", last)],
        unfold=[norm(i), nonzeros(i)],
        measure=i,
        induct=[{"i": i - 1}],
    )
    prover.prove("the claim", use=[("sums", {"i": n}), ("ones", {"k": p})])


@claim(
    "norm/collapse",
    title="every p-norm counts non-zeros, up to constants",
    source=f"{PAPER}, section 3.2, eq. (1)",
    origin="reconstructed",
    hints=collapse_hints,
)
def collapse() -> Statement:
    """With W non-zeros, delta^p W <= the p-th power of the p-norm <= M^p W for every integer p >= 1, with equality
    for ternary weights."""
    W = nonzeros(n)
    return holds(
        all_of(delta_to(p) * W <= norm(n), norm(n) <= M_to(p) * W, implies(delta == 1, M == 1, norm(n) == W)),
        where=[given(m * delta <= M)],
    )


@claim(
    "norm/sandwich",
    title="the sandwich carries over to every p-norm",
    source=f"{PAPER}, App. E, Prop. 9",
    origin="reconstructed",
    expected="cited",
    assumes=["norm/collapse", "sandwich/upper", "sandwich/lower"],
)
def sandwich() -> Cited:
    """The bounds on N(s) carry over to the least p-th power of the p-norm of a net that prints s."""
    return Cited(
        "take the least over the nets that print s in norm/collapse: that lies between delta^p N(s) and M^p N(s), so"
        " sandwich/upper and sandwich/lower hold for it with other constants."
        " The step from integer to real p is on paper"
    )
