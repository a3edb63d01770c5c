"""Small certificates of each kind of statement, true and false, for `verdicts` to edit."""

import gzip
import json
from fractions import Fraction
from functools import cache

from verify import (
    Head,
    Input,
    Layer,
    ReluNet,
    Size,
    Table,
    Token,
    Transformer,
    at,
    blocks,
    decodes,
    eq,
    equals,
    exists,
    exp,
    holds,
    known,
    outputs,
    relu,
    run,
    sqrt,
    total,
)
from verify.kernel import codec
from verify.kernel.certificates import Certificate
from verify.kernel.looped.statements import Prints
from verify.kernel.statements.specialised import Specialised
from verify.looped import invariant, loop, looped_net, nonzeros, prints, state
from verify.search.solve import solve

from .common import ROOT

STORED = "code-drop-empty-layer", "lookup-bias-one-half", "precision-rescaling", "summarise-copy"
n, (halt, emit, sign, clock) = Size("n"), blocks("halt emit sign clock")
ticking = loop(looped_net([halt, emit, sign, clock], emit.fill(1) + emit.to(halt, 1) + clock.fill(n)))


def hints(prover):
    invariant(prover, ticking, lambda t: emit.fill(t >= 1) + halt.fill(t >= 2) + clock.fill(n * (t >= 1)))


def statements(slack):
    """With a slack of 1, each but the last is false."""
    k, x, y = Size("K", min=2), Input("x", min=0, max=1), Input("y", min=-1, max=2)
    a, f = Token("a", below=k), Table("f", (k,), below=k)
    one, hidden, out = blocks("one hidden out")
    ramp = outputs(ReluNet([one], [one.to(hidden, 2) + hidden.fill(-1), hidden.to(out, 1)]), x)[0]
    vocab, tok, mean = blocks("vocab tok mean", 2)
    head = Head(q=tok.to(one, 0), k=tok.to(one, 0), v=tok.to(mean, eq))
    attending = Transformer(vocab.to(tok, eq), [Layer([head])], mean.to(vocab, eq), causal=True)
    copying = Transformer(vocab.to(tok, eq), [], tok.to(vocab, eq), causal=True)
    bit, ones = Token("b", below=2), total("ones", lambda i: 1, up_to=n)
    yield holds(2 * n != 1 + slack)
    yield holds(x + y <= 3 - slack)
    yield holds(x * x >= slack * y)
    yield holds(relu(y) - relu(-y) == y + slack * x)
    yield holds(exp(x) >= 1 + slack * x + slack * x)
    yield holds(sqrt(x) * sqrt(x) + 1 / (x + 1) > slack)
    yield holds(f(a) < k - slack)
    yield holds(ones(n) == n + slack)
    yield exists(3 * x == 1 + 3 * slack)
    yield holds(ramp <= 1 - Fraction(slack, 2))
    yield decodes(run(copying, bit), bit + slack)
    yield decodes(run(attending, *[0] * slack, bit), bit)
    yield equals(run(copying, bit), at("logits", vocab.fill(lambda j: (j == bit) + slack)))
    yield holds(state(ticking, clock)(1) == n + slack)
    yield holds(nonzeros(ticking.net) == 3 + slack)
    yield prints(ticking, 1, 1, lambda i, j: i == 1 - slack, steps=2)
    yield Specialised(holds(n * x >= 0), (known("n", 2),))


@cache
def seeds():
    found = []
    for statement in map(codec.reread, [*statements(0), *statements(1)]):
        evidence, _ = solve(statement, hints if isinstance(statement, Prints) else None)
        found.append(codec.encode(Certificate("seed", statement, evidence)))
    for name in STORED:
        path = ROOT / "tests" / "released" / "certificates" / f"{name}.json.gz"
        found.append(json.loads(gzip.decompress(path.read_bytes()))["nodes"])
    return found
