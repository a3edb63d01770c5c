"""Inputs that pass a limit, or that stay inside every limit and are costly. Each names its limit first.

A case is a command line, and a function that writes the file or folder IN that it names.
"""

import gzip
import json
import random
from fractions import Fraction
from pathlib import Path

from verify.kernel import limits

CASES = {}
IN = Path("IN")


def case(name, line, content=None):
    """`content` gives the bytes of IN, or writes it."""
    CASES[name] = line.split() if isinstance(line, str) else line, content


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

    def lemma(self, claim, name="lemma"):
        return self("Lemma", name, claim, self.number(0), [])

    def computation(self, claim, size=None):
        over = ([], []) if size is None else ([self("Var", "i")], [self.number(size)])
        return self("Computation", "lemma", self("Forall", *over, claim))

    def file(self, *lemmas, statement=None):
        statement = self("Holds", self("And", [])) if statement is None else statement
        self("Certificate", "trial", statement, self("Proof", [], [], lemmas))
        return json.dumps({"format": "certificate/1", "nodes": self}, separators=(",", ":")).encode()


def certificate(name):
    return lambda build: case(name, "check IN", lambda: build(Rows()))


def long_fractions(r, count):
    chance = random.Random(0)
    return [r.number(Fraction(chance.getrandbits(13_000), chance.getrandbits(13_000))) for _ in range(count)]


def unpacks_to_a_gigabyte():
    Path("IN.gz").write_bytes(gzip.compress(b" " * 2**24) * 64)


case("FILE_BYTES: a compression bomb", "check IN.gz", unpacks_to_a_gigabyte)
case("FILE_BYTES: a net", "net run IN", lambda: b" " * (limits.FILE_BYTES + 1))
case(
    "FILE_BYTES: just inside, all empty lists", "check IN", lambda: b"[" + b"[]," * (limits.FILE_BYTES // 3 - 1) + b"0]"
)
certificate("NESTING")(lambda r: r.file(r.lemma(r.positive(r.tower("Add", r.number(1), limits.NESTING)))))
certificate("DIGITS")(lambda r: r.file(r.lemma(r.positive(r.number("9" * 10**6)))))
certificate("DEGREE")(lambda r: r.file(r.lemma(r.positive(r.tower("Multiply", r("Var", "x"), 99)))))
certificate("NUMBER_BITS: squaring")(lambda r: r.file(r.lemma(r.positive(r.tower("Multiply", r.number(3), 99)))))
certificate("NUMBER_BITS: a sum of fractions")(lambda r: r.file(r.lemma(r.positive(r("Add", long_fractions(r, 400))))))
certificate("PRINTED_NODES")(lambda r: r.file(statement=r("Holds", r.positive(r.tower("Add", r.number(1), 99)))))
certificate("WORK: a long range")(lambda r: r.file(r.computation(r.positive(r("Var", "i")), 10**30)))
certificate("WORK: a range just inside")(lambda r: r.file(r.computation(r.positive(r("Var", "i")), limits.WORK // 24)))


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


@certificate("WORK: a wide recursion")
def _(r):
    n, k, head = r("Var", "n"), r("Var", "k"), r("Symbol", ["statement", "f"], ["int", "int"], "int")
    less = r("Add", [n, r.number(-1)])
    calls = [r("Call", head, [less, r("Add", [k, k, r.number(bit)])]) for bit in (0, 1)]
    f = r("Defined", head, [n, k], r("If", r("AtMost", n, r.number(0)), k, r("Add", calls)))
    claim = r.positive(r("Call", f, [r.number(60), r.number(0)]))
    return r.file(r.computation(claim), statement=r("Holds", claim))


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


@certificate("WORK: a long conjunction of divisions")
def _(r):
    inverse = r("Symbol", ["builtin", "inv"], ["real"], "real")
    parts = [r.positive(r("Call", inverse, [r.number(n + 1)])) for n in range(20_000)]
    return r.file(statement=r("Holds", r("And", parts)))


@certificate("PRECISION, EXACT_TERMS")
def _(r):
    exp = r("Symbol", ["builtin", "exp"], ["real"], "real")
    long = r("Add", [r("Call", exp, [r.number(Fraction(1, n))]) for n in range(1, limits.EXACT_TERMS)])
    tiny = r("Call", exp, [r.number(Fraction(1, 10**3000))])
    return r.file(r.computation(r("AtMost", long, r("Multiply", [long, tiny]))))


@certificate("PRECISION")
def _(r):
    tiny = r("Call", r("Symbol", ["builtin", "exp"], ["real"], "real"), [r.number(Fraction(1, 10**3000))])
    return r.file(r.computation(r("AtMost", r.number(1), tiny)))


def transformer(r, heads, doublings=0, blocks=1):
    """A statement about one layer of equal heads."""
    ends = [r("Block", f"b{n}", [r.number(1)]) for n in range(blocks)]
    one = r.number(1)
    first = matrix = r("Matrix", [r("Part", ends[0], ends[0], one)])
    for _ in range(doublings):
        matrix = r("Matrix", [r("Product", matrix, matrix)])
    spread = r("Matrix", [r("Part", ends[0], end, one) for end in ends])
    layer = r("Layer", [r("Head", spread, spread, matrix)] * heads)
    run = r("Run", r("Transformer", first, [layer], first, True), one, r.number(0))
    return r.file(statement=r("Decodes", run, r.number(0), r.number(0)))


certificate("HEADS")(lambda r: transformer(r, limits.HEADS))
certificate("MATRIX_PARTS")(lambda r: transformer(r, 1, doublings=60))
certificate("DEFINITIONS")(lambda r: transformer(r, 200, blocks=200))


def net(*layers):
    keys = "inputs", "outputs", "weights", "bias"
    return json.dumps({"format": "looped-net/1", "layers": [dict(zip(keys, x, strict=True)) for x in layers]}).encode()


def chain(length):
    return net((length + 1, length + 1, [[n + 1, n, 1] for n in range(length)], [[0, -1]]))


FOR_EVER = f"net run IN --max-steps {10**15}"
case("NET_UNITS", "net run IN", lambda: net((10**30, 10**30, [], [])))
case("NET_UNITS: just inside", "net run IN", lambda: net((limits.NET_UNITS, limits.NET_UNITS, [], [[0, 1]])))
case("NET_LAYERS", "net run IN", lambda: net(*[(3, 3, [], [])] * (limits.NET_LAYERS + 1)))
case("RUN_WORK", FOR_EVER, lambda: net((4, 4, [[3, 3, 3], [0, 3, "1/" + "9" * 3999]], [[3, 1], [0, -(10**3999)]])))
case("CODE_NONZEROS: encoding", "net encode IN", lambda: chain(limits.CODE_NONZEROS))
case("CODE_NONZEROS: decoding", "net decode " + "0" * 99 + "1" * 100)
case("VALUE_BITS", "net decode 1 --bound " + "9" * 1500)
case("CLASS_NONZEROS", f"net count --nonzeros {limits.CLASS_NONZEROS + 1} --layers 2")
case("COUNTED_SIZE", f"net count --nonzeros {limits.COUNTED_SIZE + 1} --layers 2")
case("CENSUS_NONZEROS", f"net census --nonzeros {limits.CENSUS_NONZEROS + 1}")
case("STRING_BITS", "net complexity " + "0" * (limits.STRING_BITS + 1))


def morphett(states, symbols):
    lines = [f"{n} _ _ r {n + 1}" for n in range(states)] + [f"0 {chr(0x4E00 + n)} _ r 0" for n in range(symbols)]
    return "\n".join(lines).encode()


def aliases():
    levels = [f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}" for n in range(30)]
    return "\n".join(["a0: &a0 {x: R}", *levels, "blank: ' '", "start state: s", "table: {s: *a30}"]).encode()


def entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(30))
    return f'<!DOCTYPE structure [<!ENTITY e0 "x">{levels}]><structure>&e30;</structure>'.encode()


case("MACHINE_BYTES", "machine run IN", lambda: b";" * (limits.MACHINE_BYTES + 1))
case(
    "YAML_BYTES: just inside",
    "machine run IN",
    lambda: b"table: [" + b"a," * (limits.YAML_BYTES // 2 - 9) + b"]",
)
case("MACHINE_BYTES: YAML aliases", "machine run IN", aliases)
case("MACHINE_BYTES: XML entities", "machine run IN", entities)
case("MACHINE_PAIRS", "machine run IN", lambda: morphett(2000, 2000))
case("TAPE_CELLS", f"machine run 1RA1RA --max-steps {10**15}")
case("LAG_RULES", "machine run IN --through lag", lambda: morphett(100, 100))
case("LAG_TOKENS", "machine run IN --through transformer", lambda: morphett(100, 20))

TABLE = "export lookup --table IN --to out.onnx"
case("TABLE_BYTES", TABLE, lambda: b"," * (limits.TABLE_BYTES + 1))
case("TABLE_BYTES: just inside", TABLE, lambda: b"a,b,f\n" + b"0,0,0\n" * (limits.TABLE_BYTES // 6 - 1))
case("SHOWN_WORK", "show lookup --set K=100000")


def model(length=3, width=4, tokens=2):
    def write():
        from tests.small_models import dense, save

        save(IN, *dense(0, tokens=tokens, length=length, width=width, layers=1, heads=1))

    return write


def long_weights():
    model()()
    with (IN / "model.safetensors").open("ab") as file:
        file.truncate(limits.MODEL_BYTES + 1)


case("MODEL_BYTES", "model IN --spec 0", long_weights)
case("MODEL_WEIGHTS", "model IN --spec 0", model(tokens=2000, width=1001))
case("MODEL_LENGTH", "model IN --spec 0", model(length=limits.MODEL_LENGTH + 1))
case("SPEC_CHARACTERS", f"model IN --spec len(x*{10**12})", model())
case("SPEC_NESTING", "model IN --spec 0" + "+0" * 50_000, model())
case("SPEC_STEPS", ["model", "IN", "--spec", "sum(0 for a in range(9999) for b in range(9999))"], model())
case("--budget: a dense model", "model IN --spec 0 --count --budget 5", model(tokens=400, length=12))


def program(text):
    """For a limit that only the Python API can reach."""
    return lambda: IN.with_suffix(".py").write_text(text) and None


case("LEHMER_SIZE", "list IN.py", program("from verify.codes import LehmerCode\nLehmerCode(10**9)"))
