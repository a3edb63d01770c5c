"""Random programs over the public API, from their source to the verdict: `python -m tests.soundness.programs`.

Their functions nest, and use the very names that the product gives its own indices. Some ask a symbol a question.
Each is also run as plain Python on Fractions, at every value of its unknowns, and no verdict may disagree with that.
"""

import argparse
import json
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from itertools import count, product
from pathlib import Path

import verify
from tests.common import command, point
from tests.soundness.plain_api import api
from verify.authoring.lookups import no_lookups
from verify.kernel import certificates, codec
from verify.kernel.errors import Rejected
from verify.kernel.limits import Work

NAMES = ["i", "j", "p", "n", "k", "i2", "outer"]
ALIASES = ["r", "s", "t"]
PREAMBLE = """\
K, a, w = Size("K", max=2), Token("a", below=3), Tokens("w", 3, below=2)
W = known("W", [[0, 5, 1], [7, 0, -2], [3, 4, 6]])
source, hidden, vocab = block("source", 2), block("hidden", 3), block("vocab", 2)
"""
POINTS = [{"K": K, "a": a, "w": list(w)} for K in (1, 2) for a in range(3) for w in product(range(2), repeat=3)]
QUESTIONS = [
    "(1 if {0} in {{0, 2}} else 0)",
    "{{0: 5, 1: 7}}.get({0}, 0)",
    "(3 if {0} is 1 else 0)",
    "(2 if isinstance({0}, int) else 0)",
    "(4 if str({0}) == '0' else 1)",
    "len({{{0}, 1}})",
]


class Writer:
    """Writes expressions. `scope` lists the variables in reach, each an integer from 0 to 2."""

    def __init__(self, seed):
        self.random, self.serial = random.Random(seed), count()

    def index(self, scope):
        return self.random.choice([*scope, *scope, *scope, "0", "1", "2"])

    def function(self, scope, arity, body):
        """A lambda whose body may reach an outer variable, through an alias, though its own names hide that."""
        names, alias = self.random.sample(NAMES, arity), self.random.choice(ALIASES)
        if not scope or self.random.random() < 0.3:
            return f"lambda {', '.join(names)}: {body([*scope, *names], *names)}"
        inner = body([*scope, *names, alias, alias], *names)
        return f"(lambda {alias}: lambda {', '.join(names)}: {inner})({self.random.choice(scope)})"

    def test(self, scope, depth, weight):
        left, right = (self.value(scope, depth - 1, weight) for _ in range(2))
        simple = self.random.choice(["eq({}, {})", "ne({}, {})", "({} + K <= {} + K)"]).format(left, right)
        if scope and self.random.random() < 0.5:
            simple = f"({self.random.choice(scope)} {self.random.choice(['==', '<', '>=', '!='])} {self.index(scope)})"
        return simple

    def value(self, scope, depth, weight=False):
        """A weight may not read the inputs."""
        choose, serial = self.random.choice, next(self.serial)

        def part(inner=scope, *_):
            return self.value(inner, depth - 1, weight)

        def entry(inner, *_):
            return self.value(inner, depth - 1, True)

        if depth <= 0:
            if scope and self.random.random() < 0.03:
                return choose(QUESTIONS).format(choose(scope))
            cell = f"W({self.index(scope)}, {self.index(scope)})"
            inputs = [] if weight else ["a", f"w({self.index(scope)})"]
            return choose([self.index(scope), self.index(scope), cell, cell, "K", "Fraction(1, 2)", *inputs])
        networks = [] if weight or (scope and self.random.random() < 0.8) else ["net", "transformer"]
        match choose(["+", "-", "*", "when", "maximum", "total", "total", "total", "recursive", *networks]):
            case "when":
                return f"when({self.test(scope, depth, weight)}, {part()}, {part()})"
            case "maximum":
                return f"maximum({part()}, relu({part()}))"
            case "total":
                bound = choose(["2", "3", "K", self.index(scope)])
                return f"total('f{serial}', {self.function(scope, 1, part)}, up_to=3, sort='real')({bound})"
            case "recursive":
                name = choose(NAMES)
                step = f"when({name} <= 0, {part([*scope, name])}, 2 * f({name} - 1) + {part([*scope, name])})"
                options = "sort='real', domain=lambda m: (m >= 0) & (m <= 2)"
                return f"recursive('f{serial}', lambda f, {name}: {step}, {options})({self.index(scope)})"
            case "net":
                up, down = (self.function(scope, 2, entry) for _ in range(2))
                net = f"relu_net(source, source.to(hidden, {up}), hidden.to(source, {down}))"
                return f"outputs({net}, {part()}, {self.index(scope)}, name='net{serial}')[{choose('01')}]"
            case "transformer":

                def vector(inner, position, length):
                    return f"hidden.fill({self.function([x for x in inner if x != length], 1, entry)})"

                embed, position = self.function(scope, 2, entry), self.function(scope, 2, vector)
                net = f"Transformer(vocab.to(hidden, {embed}), [], hidden.to(vocab, lambda i, j: i + j), True, "
                word = self.function(scope, 1, lambda inner, _: f"w({self.index(inner)})")
                run = f"run_word({net}position=positional({position})), 3, {word}, name='net{serial}')"
                return f"activation({run}, 'embedding', hidden)({self.index(scope)}, {self.index(scope)})"
            case sign:
                return f"({part()} {sign} {part()})"

    def statement(self):
        """About as many are true as false: the bound is a value that the expression takes."""
        value = self.value([], self.random.randint(1, 3))
        taken = sorted(run(value, api(values)) for values in POINTS)
        bound = self.random.choice([taken[0], taken[-1], self.random.choice(taken)])
        test = f"{value} + K {self.random.choice(['==', '<=', '>=', '<', '!='])} Fraction('{bound}') + K"
        where = ""
        if self.random.random() < 0.25:
            assumed = self.function([], 1, lambda inner, name: f"w({name}) * {self.assumed(inner)} <= 1")
            where = f", where=[forall([{self.random.choice('23K')}], {assumed})]"
        return f"{self.random.choice(['holds', 'holds', 'exists'])}({test}{where})"

    def assumed(self, scope):
        return self.value(scope, 1, True)


def run(expression, names):
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        exec(PREAMBLE, names)
        return eval(expression, names)


def truth(source):
    """The right verdict, and whether the test holds at each point that meets the assumptions."""
    results = [run(source, api(values)) for values in POINTS]
    inside = [test for _, test, assumed in results if assumed]
    return "proved" if (all if results[0][0] == "holds" else any)(inside) else "refuted", results


def replayed(seed):
    """Builds one program and has the kernel replay it at every point. Gives "agrees" or "bad input"."""
    source = Writer(seed).statement()
    try:
        with no_lookups():
            built = run(source, {**api({}), **{name: getattr(verify, name) for name in verify.__all__}})
        statement = codec.reread(built)
        _ = statement.assumptions
    except verify.Malformed:
        return "bad input"
    for values, (_, test, assumed) in zip(POINTS, truth(source)[1], strict=True):
        try:
            world = certificates.world_at(statement, point(statement, **values), Work())
        except Rejected:
            assert not assumed, (seed, source, values)
        else:
            assert (assumed, world.holds(statement.formula)) == (True, test), (seed, source, values)
    return "agrees"


def judged(seeds, folder, budget=10):
    """Runs `verify prove` and then `verify all` on a file of programs, and counts the verdicts."""
    sources = {f"random/{seed}": Writer(seed).statement() for seed in seeds}
    claims = [f"@claim({name!r})\ndef program():\n    return {source}\n" for name, source in sources.items()]
    path = Path(folder, "programs.py")
    path.write_text("\n".join(["from fractions import Fraction\nfrom verify import *", PREAMBLE, *claims]))
    for arguments in (("prove", "--budget", budget), ("all",)):
        done = command(*arguments, path, "--jobs", 1, "--json")
        verdicts = {claim["id"]: claim["verdict"] for claim in json.loads(done.stdout)["claims"]}
        assert verdicts.keys() == sources.keys()
        for name, source in sources.items():
            assert verdicts[name] in ("unknown", truth(source)[0]), (name, verdicts[name], source)
        assert (done.returncode == 0) == (set(verdicts.values()) == {"proved"})
    return Counter(verdicts.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=900)
    parser.add_argument("--seed", type=int, default=10_000)
    options = parser.parse_args()
    end, seeds, replays, verdicts = time.monotonic() + options.seconds, count(options.seed), Counter(), Counter()
    while time.monotonic() < end:
        replays.update(replayed(next(seeds)) for _ in range(200))
        with tempfile.TemporaryDirectory() as folder:
            verdicts += judged([next(seeds) for _ in range(20)], folder)
        print(f"replayed at every point: {dict(replays)}; through the commands: {dict(verdicts)}", file=sys.stderr)


if __name__ == "__main__":
    main()
