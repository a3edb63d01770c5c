"""Constructions with attention that selects, with sums, and with deep ReLU nets. `broken=1` makes each false.

The tests take the quick ones. `verify prove tests/search/others.py --out DIR` proves them all.
"""

from fractions import Fraction
from itertools import pairwise

from verify import (
    Head,
    Input,
    Inputs,
    Layer,
    Length,
    Parameter,
    RealTable,
    Size,
    Table,
    Token,
    Tokens,
    Transformer,
    activation,
    all_of,
    at,
    block,
    blocks,
    claim,
    decodes,
    eq,
    equals,
    exp,
    forall,
    from_rows,
    given,
    holds,
    implies,
    minimum,
    outputs,
    positional,
    recursive,
    relu,
    relu_net,
    run_word,
    sqrt,
    total,
    when,
)

V, n = Size("V"), Length("n", min=3)
w, p = Tokens("w", n, below=V), Token("p", below=n)
vocab, tok, got, again, high, low = blocks("vocab tok got again high low", V)
pos, square, size, linear, quadratic = blocks("pos square size linear quadratic")
h, payload, read, mark = blocks("h payload read mark")
places = positional(lambda i, length: pos.fill(i) + square.fill(i * i) + size.fill(length))


def pointing(target, scale, v):
    """Scores -scale (u - target)^2, where `target` gives the block `linear`."""
    return Head(q=scale * sqrt(2) * (target + quadratic.fill(1)), k=pos.to(linear, 2) + square.to(quadratic, -1), v=v)


def offset(by):
    return pos.to(linear, 1) + linear.fill(by)


def word(layers, unembed, causal, embed=None):
    return run_word(Transformer(embed or vocab.to(tok, eq), layers, unembed, causal, places), n, w)


@claim("other/next-token")
def next_token(broken=0):
    """For every scale from 1 on, with no mask."""
    head = pointing(offset(1), Parameter("c", min=Fraction(1, 2) if broken else 1), tok.to(got, eq))
    return decodes(
        word([Layer(heads=[head])], got.to(vocab, eq), False), w(p + 1), position=p, where=[given(p < n - 1)]
    )


@claim("other/reverse")
def reverse(broken=0):
    head = pointing(size.to(linear, 1) - offset(0 if broken else 1), 2, tok.to(got, eq))
    return decodes(word([Layer(heads=[head])], got.to(vocab, eq), False), w(n - 1 - p), position=p)


@claim("other/first-token")
def first_token(broken=0):
    """Scores that fall by 1 with each step."""
    head = Head(q=h.fill(Fraction(1, 4) if broken else 1), k=pos.to(h, -1), v=tok.to(got, eq))
    return decodes(word([Layer(heads=[head])], got.to(vocab, eq), True), w(0), position=p)


writes = Table("writes", (V,), below=2)


def flip_flop(broken):
    bonus = h.fill(1) + size.to(mark, 0 if broken else 4)
    head = Head(q=sqrt(2) * bonus, k=pos.to(h, 2) + tok.to(mark, lambda t: writes(t)), v=tok.to(got, eq))
    return word([Layer(heads=[head])], got.to(vocab, eq), True)


@claim("other/latest-write")
def latest_write(broken=0):
    m = Token("m", below=p + 1)
    latest = [given(writes(w(m)) == 1), forall([p + 1], lambda j: (j <= m) | (writes(w(j)) == 0))]
    return decodes(flip_flop(broken), w(m), position=p, where=latest)


@claim("other/latest-write-by-recursion")
def latest_write_by_recursion(broken=0):
    last = recursive(
        "last",
        lambda last, i: when(i <= 0, 0, when(writes(w(i - 1)) == 1, w(i - 1), last(i - 1))),
        domain=lambda i: i <= n,
    )
    return decodes(flip_flop(broken), last(p + 1), position=p, where=[given(writes(w(0)) == 1)])


@claim("other/running-least")
def running_least(broken=0):
    least = recursive("least", lambda f, i: when(i <= 0, V - 1, minimum(f(i - 1), w(i - 1))), domain=lambda i: i <= n)
    head = Head(q=h.fill(1) if broken else size.to(h, 1), k=tok.to(h, lambda t: -t), v=tok.to(got, eq))
    return decodes(word([Layer(heads=[head])], got.to(vocab, eq), True), least(p + 1), position=p)


@claim("other/one-hot-again")
def one_hot_again(broken=0):
    """Two back, and rounded to exactly one-hot."""
    head = pointing(offset(-2), 1 if broken else 3, tok.to(got, eq))
    up = got.to(high, eq) * 3 + got.to(low, eq) * 3 + high.fill(-1) + low.fill(-2)
    layer = Layer(heads=[head], up=up, down=high.to(again, eq) - low.to(again, eq))
    wanted = again.fill(lambda j: j == w(p - 2))
    return equals(word([layer], again.to(again, eq), True), at("logits", wanted), position=p, where=[given(p >= 2)])


@claim("other/two-hops")
def two_hops(broken=0):
    """The second head reads what the first has fetched, with its error."""
    hops = [pointing(offset(-1), Fraction(1, 2) if broken else 3, v) for v in (tok.to(got, eq), got.to(again, eq))]
    run = word([Layer(heads=[hop]) for hop in hops], again.to(vocab, eq), True)
    return decodes(run, w(p - 2), position=p, where=[given(p >= 2)])


@claim("other/recall")
def recall(broken=0):
    """Each token looks up its own value, at a scale of which only the exponential is known."""
    c, m, value = Parameter("c"), Token("m", below=n - 1), Table("value", (V,), below=V)
    head = Head(q=c * sqrt(V) * tok.to(high, eq), k=tok.to(high, eq), v=tok.to(got, lambda t, j: j == value(t)))
    where = [given(exp(c) >= (1 if broken else n)), given(w(m) == w(n - 1))]
    return decodes(word([Layer(heads=[head])], got.to(vocab, eq), True), value(w(m)), where=where)


@claim("other/pointer-among-distinct")
def pointer_among_distinct(broken=0):
    """Each of n distinct tokens finds its own position, and reads the mark there."""
    head = Head(
        q=(1 if broken else 3) * sqrt(V) * tok.to(high, lambda a, b: V * (a == b)),
        k=tok.to(high, eq),
        v=mark.to(read, 1),
    )
    net = Transformer(
        vocab.to(tok, eq), [Layer(heads=[head])], read.to(read, 1), False, positional(lambda i, _: mark.fill(i < 2))
    )
    y = activation(run_word(net, n, w), "logits", read)(p)
    distinct = forall([n, n], lambda i, j: (i == j) | (w(i) != w(j)))
    return holds(implies(p < 2, y > Fraction(99, 100)), where=[distinct, given(n <= V)])


@claim("other/geometric-error")
def geometric_error(broken=0):
    c, value = Parameter("c", above=0), RealTable("value", (V,), min=0, max=1)
    head = pointing(offset(-1), c, payload.to(read, 1))
    run = word([Layer(heads=[head])], read.to(read, 1), False, vocab.to(payload, lambda t: value(t)))
    error, bound = (
        activation(run, "logits", read)(p) - value(w(p - 1)),
        (Fraction(1, 2) if broken else 2) / (exp(c) - 1),
    )
    return holds((error <= bound) & (-error <= bound), where=[given(p >= 1)])


@claim("other/only-mark")
def only_mark(broken=0):
    """No position is named: the marks add up to 1."""
    marks = total("marks", lambda i: writes(w(i)), up_to=n)
    marked = total("marked", lambda i: when(writes(w(i)) == 1, w(i), 0), up_to=n)
    head = Head(q=h.fill(1) if broken else size.to(h, 1), k=tok.to(h, lambda t: writes(t)), v=tok.to(got, eq))
    return decodes(word([Layer(heads=[head])], got.to(vocab, eq), False), marked(n), where=[given(marks(n) == 1)])


@claim("other/ever-ahead")
def ever_ahead(broken=0):
    """The token 0 is in the majority of some prefix just when the mean of the ReLUs is positive."""
    lead = total("lead", lambda i: when(w(i) == 0, 1, -1), up_to=n)
    ahead = total("ahead", lambda i: lead(i + 1) >= (0 if broken else 1), up_to=n)
    flat = {"q": tok.to(h, 0), "k": tok.to(h, 0)}
    first = Layer([Head(**flat, v=tok.to(payload, lambda t: when(t == 0, 1, -1)))], payload.to(h, 1), h.to(mark, 1))
    run = word([first, Layer([Head(**flat, v=mark.to(read, 1))])], read.to(read, 1), True)
    return holds(eq(activation(run, "logits", read)(n - 1) > 0, ahead(n) > 0))


@claim("other/has-repeat")
def has_repeat(broken=0):
    """A sum of ReLUs of what was fetched is positive just where a token repeats the one before."""
    up = (2 * got.to(high, eq) + 2 * tok.to(high, eq)) + high.fill(-1 if broken else -3)
    first = Layer([pointing(offset(-1), 3, tok.to(got, eq))], up, high.to(mark, 1))
    run = word([first], mark.to(mark, 1), True)
    return holds(implies(p >= 1, eq(activation(run, "layer 1", mark)(p) > 0, w(p) == w(p - 1))))


@claim("other/sums-compare")
def sums_compare(broken=0):
    x, y = Inputs("x", (n,)), Inputs("y", (n,))
    xs, ys = total("xs", lambda i: x(i), up_to=n, sort="real"), total("ys", lambda i: relu(y(i)), up_to=n, sort="real")
    return holds(xs(n) <= ys(n), where=[forall([n - broken], lambda i: x(i) <= y(i))])


@claim("other/shifted-assumption")
def shifted_assumption(broken=0):
    rising = forall([n - 1], lambda i: w(i) < w(i + 1))
    return holds(implies(p >= 2, w(p) >= w(p - 2) + 2 + broken), where=[rising])


@claim("other/sorts-six")
def sorts_six(broken=0):
    rounds = [[(0, 5), (1, 3), (2, 4)], [(1, 2), (3, 4)], [(0, 3), (2, 5)], [(0, 1), (2, 3), (4, 5)], [(1, 2), (3, 4)]]
    wire = block("wire", 6)
    layers, wires = [], wire.to(wire, eq)
    for number, pairs in enumerate(rounds[: 5 - broken]):
        (plus, minus), excess = blocks(f"plus{number} minus{number}", 6), block(f"excess{number}", len(pairs))
        compare = [[int(i == a) - int(i == b) for a, b in pairs] for i in range(6)]
        swap = [[int(i == b) - int(i == a) for i in range(6)] for a, b in pairs]
        layers.append(wires @ (wire.to(plus, eq) - wire.to(minus, eq) + from_rows(compare, wire, excess)))
        wires = plus.to(wire, eq) - minus.to(wire, eq) + from_rows(swap, excess, wire)
    ys = outputs(relu_net(wire, *layers, wires), *(Input(f"x{i}") for i in range(6)))
    return holds(all_of(*(a <= b for a, b in pairwise(ys))))


@claim("other/least-of-many")
def least_of_many(broken=0, count=12):
    """A chain: each layer takes one more number into min(a, b) = a - relu(a - b). The numbers are not negative."""
    field = start = block("field", count)
    layers, reading = [], field.to(field, eq)
    for left in range(count - 1, 0, -1):
        kept, excess, then = block(f"kept{left}", left), block(f"excess{left}"), block(f"left{left}", left)
        apart = from_rows([[int(i == 0) - int(i == left)] for i in range(left + 1)], field, excess)
        layers.append(reading @ (field.to(kept, eq) + apart))
        field, reading = (
            then,
            kept.to(then, eq) - excess.to(then, lambda j: j == 0) * (0 if broken and left == 3 else 1),
        )
    xs = [Input(f"x{i}", min=0) for i in range(count)]
    return holds(outputs(relu_net(start, *layers, reading), *xs)[0] == minimum(*xs))


@claim("other/zigzag")
def zigzag(broken=0, depth=5):
    """Three pieces to a layer, and 3^depth in all: on the k-th it rises if k is even, and else falls."""
    wire = block("wire")
    layers, reading = [], wire.to(wire, 1)
    for level in range(depth):
        hidden = block(f"hidden{level}", 3)
        layers.append(reading @ wire.to(hidden, 3) + from_rows([0, -1, -2], None, hidden))
        reading = from_rows([[1], [-2], [1 if broken and level == 2 else 2]], hidden, wire)
    half, odd, t = Token("half", below=3**depth // 2), Token("odd", below=2), Input("t", min=0, max=1)
    (y,) = outputs(relu_net(wire, *layers, reading), (2 * half + odd + t) / 3**depth)
    return holds(y == when(odd == 1, 1 - t, t))


@claim("other/soft-and-small")
def soft_and_small(broken=0):
    """Nothing is selected, and there are 120 words."""
    length = Length("n", max=4)
    x, (letters, hot) = Tokens("x", length, below=3), blocks("letters hot", 3)
    head = Head(
        q=hot.to(h, lambda t: t) + pos.to(h, Fraction(1, 3)), k=hot.to(h, lambda t: t / 2), v=hot.to(read, lambda t: t)
    )
    net = Transformer(
        letters.to(hot, eq), [Layer([head])], read.to(read, 1), True, positional(lambda i, _: pos.fill(i))
    )
    y, tokens = (
        activation(run_word(net, length, x), "logits", read)(length - 1),
        total("tokens", lambda i: x(i), up_to=length),
    )
    return holds(length * y >= tokens(length) + Fraction(broken, 1000) * (length == 4))
