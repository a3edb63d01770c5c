"""Certificates that pass a limit."""

import gzip
import json
import random
from fractions import Fraction
from pathlib import Path

from verify.kernel import limits

from .trials import TRIALS, program, trial

ONE_STEP = f"limit of {limits.WORK + limits.WORK_PER_ITEM:,}"  # a step that is repeated earns nothing more


class Rows(list):
    """A certificate's nodes, written directly, since building them is itself limited."""

    def __call__(self, *row):
        self.append(row)
        return len(self) - 1

    def number(self, value):
        return self("Number", str(value))

    def tower(self, kind, start, height):
        for _ in range(height):
            start = self(kind, [start, start])
        return start

    def wide(self, count):
        """A sum of so many different numbers."""
        return self("Add", [self.number(n) for n in range(count)])

    def positive(self, term):
        return self("AtMost", self.number(0), term)

    def lemma(self, claim, name="lemma", steps=()):
        return self("Lemma", name, claim, self.number(0), steps)

    def computation(self, claim, size=None):
        over = ([], []) if size is None else ([self("Var", "i")], [self.number(size)])
        return self("Computation", "lemma", self("Forall", *over, claim))

    def file(self, *lemmas, statement=None, witness=False):
        statement = self("Holds", self("And", [])) if statement is None else statement
        self("Certificate", "trial", statement, self("Witness", []) if witness else self("Proof", [], [], lemmas))
        return json.dumps({"format": "certificate/1", "nodes": self}, separators=(",", ":")).encode()


def certificate(name, says=None):
    return lambda build: trial(name, "check IN", lambda: build(Rows()), says)


def long_fractions(r, count):
    chance = random.Random(0)
    return [r.number(Fraction(chance.getrandbits(13_000), chance.getrandbits(13_000))) for _ in range(count)]


def unpacks_to_a_gigabyte():
    Path("IN.gz").write_bytes(gzip.compress(b" " * 2**24) * 64)


trial("FILE_BYTES: a compression bomb", "check IN.gz", unpacks_to_a_gigabyte)
trial("FILE_LISTS", "check IN", lambda: b"[" + b"[]," * (limits.FILE_BYTES // 3 - 1) + b"0]")
certificate("NESTING")(lambda r: r.file(r.lemma(r.positive(r.tower("Add", r.number(1), limits.NESTING)))))
certificate("DIGITS")(lambda r: r.file(r.lemma(r.positive(r.number("9" * 10**6)))))
certificate("DEGREE")(lambda r: r.file(r.lemma(r.positive(r.tower("Multiply", r("Var", "x"), 99)))))
certificate("NUMBER_BITS: squaring")(lambda r: r.file(r.lemma(r.positive(r.tower("Multiply", r.number(3), 99)))))
certificate("NUMBER_BITS: a sum of fractions")(lambda r: r.file(r.lemma(r.positive(r("Add", long_fractions(r, 400))))))
certificate("PRINTED_NODES", "too long to print")(
    lambda r: r.file(statement=r("Holds", r("Not", r.positive(r.wide(2 * limits.PRINTED_NODES)))), witness=True)
)
certificate("inside: a statement whose term doubles 99 times")(
    lambda r: r.file(statement=r("Holds", r.positive(r.tower("Add", r.number(1), 99))))
)
certificate("WORK: a long range")(lambda r: r.file(r.computation(r.positive(r("Var", "i")), 10**30)))
certificate("inside: a long range")(lambda r: r.file(r.computation(r.positive(r("Var", "i")), limits.WORK // 30)))


@certificate("NUMBER_BITS: a common denominator")
def _(r):
    terms = [r("Multiply", [c, r("Var", f"x{n}")]) for n, c in enumerate(long_fractions(r, 400))]
    return r.file(r.lemma(r.positive(r("Add", terms))))


@certificate("WORK: expanding a product")
def _(r):
    return r.file(r.lemma(r.positive(r("Multiply", [r("Add", [r("Var", f"x{n}") for n in range(40)])] * 40))))


@certificate("WORK: a range of long products")
def _(r):
    long = r("Add", [r("Var", "i"), r.number("9" * 3999)])
    return r.file(r.computation(r.positive(r("Multiply", [long] * 4)), limits.WORK // 40))


@certificate("WORK: a range of long fractions")
def _(r):
    return r.file(r.computation(r.positive(r("Add", [r("Var", "i"), *long_fractions(r, 2)])), limits.WORK // 40))


def recursion(r, width):
    n, k, head = r("Var", "n"), r("Var", "k"), r("Symbol", ["statement", "f"], ["int", "int"], "int")
    less = r("Add", [n, r.number(-1)])
    calls = [r("Call", head, [less, r("Add", [k, k, r.number(bit)])]) for bit in (0, 1)]
    f = r("Defined", head, [n, k], r("If", r("AtMost", n, r.number(0)), k, r("Add", [*calls, r.wide(width)])))
    claim = r.positive(r("Call", f, [r.number(60), r.number(0)]))
    return r.file(r.computation(claim), statement=r("Holds", claim))


certificate("WORK: a recursion that branches")(lambda r: recursion(r, 0))
certificate("WORK: a recursion with a wide body")(lambda r: recursion(r, 2000))


@certificate("WORK: many nodes that share a wide term")
def _(r):
    claim = r.positive(r.wide(20_000))
    for _ in range(20_000):
        r("Forall", [], [], claim)
    return r.file()


@certificate("WORK: many lemmas that skip a wide term")
def _(r):
    claim = r.positive(r("If", r("And", []), r.number(0), r.wide(20_000)))
    return r.file(*(r.lemma(claim, f"lemma {n}") for n in range(20_000)))


@certificate("WORK_PER_ITEM: many uses of a wide lemma", ONE_STEP)
def _(r):
    wide = r.lemma(r.positive(r.wide(20_000)), "wide")
    return r.file(wide, r.lemma(r.positive(r.number(-1)), steps=[r("Use", "wide", [])] * 5000))


@certificate("WORK_PER_ITEM: many uses of a lemma with many bounds", ONE_STEP)
def _(r):
    x = r("Var", "x")
    bounds = r("And", [r("AtMost", x, r.number(n)) for n in range(5000)])
    wide = r.lemma(r("Not", r("And", [bounds, r("Not", bounds)])), "wide")
    return r.file(wide, r.lemma(r.positive(x), steps=[r("Use", "wide", [x])] * 5000))


@certificate("WORK: many calls of a function with a wide domain")
def _(r):
    n, head = r("Var", "n"), r("Symbol", ["statement", "f"], ["int"], "int")
    f = r("Defined", head, [n], n, r.positive(r("Add", [n, r.wide(20_000)])))
    return r.file(statement=r("Holds", r.positive(r("Add", [r("Call", f, [r.number(k)]) for k in range(5000)]))))


@certificate("WORK: many exponentials")
def _(r):
    exp, i = r("Symbol", ["builtin", "exp"], ["real"], "real"), r("Var", "i")
    inner = r("Call", exp, [r("Multiply", [i, r.number(Fraction(1, 10**6))])])
    return r.file(r.computation(r.positive(r("Call", exp, [inner])), 10**6))


@certificate("inside: many definitions with one wide body")
def _(r):
    body = r.wide(5000)
    calls = [r("Call", r("Defined", r("Symbol", ["statement", f"f{n}"], [], "int"), [], body), []) for n in range(900)]
    return r.file(statement=r("Holds", r.positive(r("Add", calls))), witness=True)


@certificate("LARGEST_EXPONENT")
def _(r):
    huge = r("Call", r("Symbol", ["builtin", "exp"], ["real"], "real"), [r.number(10**30)])
    return r.file(r.computation(r("AtMost", r.number(2), huge)))


@certificate("CONJUNCTS")
def _(r):
    inverse = r("Symbol", ["builtin", "inv"], ["real"], "real")
    parts = [r.positive(r("Call", inverse, [r.number(n + 1)])) for n in range(20_000)]
    return r.file(statement=r("Holds", r("And", parts)))


@certificate("EXACT_TERMS", "known only to")
def _(r):
    exp = r("Symbol", ["builtin", "exp"], ["real"], "real")
    long = r("Add", [r("Call", exp, [r.number(Fraction(1, n))]) for n in range(1, limits.EXACT_TERMS)])
    tiny = r("Call", exp, [r.number(Fraction(1, 10**3000))])
    return r.file(r.computation(r("AtMost", long, r("Multiply", [long, tiny]))))


@certificate("PRECISION", f"after {limits.PRECISION:,} digits")
def _(r):
    tiny = r("Call", r("Symbol", ["builtin", "exp"], ["real"], "real"), [r.number(Fraction(1, 10**3000))])
    return r.file(r.computation(r("AtMost", r.number(1), tiny)))


def transformer(r, heads, doublings=0, blocks=1, length=None):
    """A statement about one layer of equal heads. With a length, its evidence is a witness."""
    ends = [r("Block", f"b{n}", [r.number(1)]) for n in range(blocks)]
    one = r.number(1)
    first = matrix = r("Matrix", [r("Part", ends[0], ends[0], one)])
    for _ in range(doublings):
        matrix = r("Matrix", [r("Product", matrix, matrix)])
    spread = r("Matrix", [r("Part", ends[0], end, one) for end in ends])
    layer = r("Layer", [r("Head", spread, spread, matrix)] * heads)
    run = r(
        "Run", r("Transformer", first, [layer] * (3 if length else 1), first, True), r.number(length or 1), r.number(0)
    )
    statement = r("Decodes", run, r.number((length or 1) - 1), r.number(0))
    return r.file(statement=statement, witness=bool(length))


certificate("HEADS")(lambda r: transformer(r, limits.HEADS))
certificate("MATRIX_PARTS")(lambda r: transformer(r, 1, doublings=60))
certificate("DEFINITIONS")(lambda r: transformer(r, 200, blocks=200))


certificate("WORK: a witness with a long word")(lambda r: transformer(r, 1, length=100_000))
program(
    "CHECK_SECONDS: lowered to 1, since no trial gets as far as 120",
    """
    from pathlib import Path
    from verify.kernel import certificates, limits
    limits.CHECK_SECONDS = 1
    certificates.check(certificates.load(Path("IN")))
    """,
    TRIALS["inside: a long range"].content,
    says="limit of 1 seconds",
)


@certificate("WORK: a witness with many iterations")
def _(r):
    state, one = [r("Block", name, []) for name in ("halt", "emit", "bit")], r.number(1)
    layer = r("Matrix", [r("Part", None, state[2], one), r("Part", state[2], state[2], one)])
    loop = r("Loop", r("LoopedNet", state, [layer]), r("Matrix", []))
    return r.file(statement=r("Prints", loop, one, one, r("And", []), r.number(10**12)), witness=True)


@certificate("WORK: a witness with a large matrix")
def _(r):
    block = r("Block", "b", [r.number(30_000)])
    weights = r("Matrix", [r("Part", block, block, r("Multiply", [r("Var", "i"), r("Var", "j")]))])
    applied = r("Application", r("ReluNet", [block], [weights]), r("Matrix", [r("Part", None, block, r.number(1))]))
    unit = r("Call", r("Unit", applied, "output", block), [r.number(0)])
    return r.file(statement=r("Holds", r.positive(unit)), witness=True)


@certificate("WORK: a witness with many steps of a manager")
def _(r):
    zero, low, high = r.number(0), r("Var", "low"), r("Var", "high")
    registers = [r("Let", low, low), r("Let", high, high)]
    process = r("Process", "idle", [], r("Not", r("And", [])), zero, [], registers, zero)
    watched = r("Watched", r("Execution", process, r.number(1), zero), "high")
    return r.file(statement=r("Holds", r.positive(r("Call", watched, [r.number(10**12)]))), witness=True)


@certificate("WORK: many ranges, each inside the limit")
def _(r):
    claim = r.positive(r("Add", [r("Var", "i"), r.wide(200)]))
    ranges = r("Forall", [r("Var", "i")], [r.number(100_000)], claim)
    return r.file(*(r("Computation", f"lemma {n}", ranges) for n in range(50)))


@certificate("NESTING: after half a million nodes")
def _(r):
    r.wide(500_000)
    return r.file(r.lemma(r.positive(r.tower("Add", r.number(1), limits.NESTING))))
