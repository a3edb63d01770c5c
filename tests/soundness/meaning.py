"""What a certificate's statement says at one point, worked out from its JSON alone. It shares no code with the product.

Numbers are Fractions. exp and irrational roots have 100 digits, and once one is used, numbers within 10^-80 are equal.
"""

from collections import defaultdict
from decimal import Context
from fractions import Fraction
from itertools import product
from math import ceil, floor, isqrt, prod

DIGITS, CLOSE, STEPS, CELLS = Context(100), Fraction(1, 10**80), 30_000, 300
SMALL = [Fraction(n, d) for n in range(-4, 5) for d in (1, 2, 3)]


class Unjudged(Exception):
    """It is too large for this evaluation, or of a kind that this does not know."""


class Meaningless(Exception):
    """It divides by zero, or reads outside a range."""


def linked(rows):
    """Each row with the rows that it refers to in place of their numbers."""

    def link(value):
        return nodes[value] if type(value) is int else list(map(link, value)) if type(value) is list else value

    nodes = []
    for row in rows:
        nodes.append(link(row))
    return nodes


def below(root):
    """The nodes inside one, each after those that it holds."""
    found = {}

    def visit(value):
        if type(value) is list and id(value) not in found:
            for inner in value:
                visit(inner)
            found[id(value)] = value

    visit(root)
    return [node for node in found.values() if node and type(node[0]) is str]


def table_of(given):
    _, _, _, shape, _, cells, default = given
    listed = {tuple(map(int, index)): Fraction(value) for index, value in cells}
    return tuple(map(int, shape)), lambda index: listed.get(index, Fraction(default))


def numbered(letter, index):
    return {(letter + str(n) * (n > 1), "int"): i for n, i in enumerate(index, 1)}


class Point:
    """`tables` has the shape and the cells of each unknown, by name. A vector maps (block, index) to a number."""

    def __init__(self, statement, tables):
        self.statement, self.tables, self.steps, self.close, self.known = statement, dict(tables), 0, 0, {}
        nodes = below(statement)
        self.unknowns = [node for node in nodes if node[0] == "Unknown" and len(node) == 9]
        self.definitions = {str(node[1]): node for node in nodes if node[0] == "Defined" and len(node) == 5}
        if statement[0] == "Specialised":
            self.statement = statement[1]
            self.tables |= {given[2]: table_of(given) for given in statement[2]}

    def once(self, key, work):
        if key not in self.known:
            self.known[key] = work()
        return self.known[key]

    def above(self, a, b):
        return a - b > self.close

    def value(self, node, bound={}):  # noqa: B006  (it is never changed)
        self.steps += 1
        if self.steps > STEPS:
            raise Unjudged
        match node:
            case ["Number", text]:
                return Fraction(text) if "/" in text else int(text)
            case ["Var", name, sort]:
                return bound[name, sort]
            case ["Add" | "Multiply" as kind, parts]:
                return (sum if kind == "Add" else prod)([self.value(part, bound) for part in parts])
            case ["If", test, yes, no]:
                return self.value(yes if self.value(test, bound) else no, bound)
            case ["AtMost" | "Equal" as kind, left, right]:
                a, b = self.value(left, bound), self.value(right, bound)
                return not self.above(a, b) and (kind == "AtMost" or not self.above(b, a))
            case ["And", parts]:
                return all(self.value(part, bound) for part in parts)
            case ["Not", inner]:
                return not self.value(inner, bound)
            case ["Forall", names, sizes, formula]:
                keys = [tuple(name[1:]) for name in names]
                return all(self.value(formula, dict(zip(keys, case, strict=True))) for case in self.cases(sizes))
            case ["Call", function, args]:
                args = tuple(self.value(arg, bound) for arg in args)
                if any(abs(arg.numerator) + arg.denominator > 10**3000 for arg in args):
                    raise Unjudged
                return self.once((id(function), args), lambda: self.call(function, args))
        raise Unjudged

    def whole(self, node, bound={}):  # noqa: B006
        if (value := self.value(node, bound)).denominator != 1:
            raise Meaningless
        return int(value)

    def cases(self, sizes):
        if max(sizes := [max(0, self.whole(size)) for size in sizes], default=0) > CELLS or prod(sizes) > CELLS:
            raise Unjudged
        return list(product(*map(range, sizes)))

    def call(self, function, args):
        match function:
            case ["Symbol", ["builtin", name], *_]:
                return self.builtin(name, *map(Fraction, args))
            case ["Symbol", *_]:
                return self.call(self.definitions[str(function)], args)
            case ["Defined", _, names, body, domain]:
                bound = {tuple(name[1:]): arg for name, arg in zip(names, args, strict=True)}
                require(self.value(domain, bound))
                return self.value(body, bound)
            case ["Unknown" | "Given" as kind, _, name, *_]:
                shape, cell = self.tables[name] if kind == "Unknown" else table_of(function)
                require(all(i.denominator == 1 and 0 <= i < size for i, size in zip(args, shape, strict=True)))
                return cell(args)
            case ["Unit", ["Application", ["ReluNet", _, layers], start, _], site, block]:
                sites = {"input": (x := self.times({}, start))}
                for number, layer in enumerate(layers[:-1], 1):
                    x = sites[f"layer {number}"] = rectified(self.times(x, layer))
                return self.entry((sites | {"output": self.times(x, layers[-1])})[site], block, args)
            case ["Coordinate", run, site, block]:
                return self.entry(self.site(run, site, args[0]), block, args[1:])
            case ["Held", loop, block]:
                return self.entry(self.state(loop, args[0]), block, args[1:])
            case ["Tally", ["Parameters", _, matrices], ignored]:
                weights = [weight for matrix in matrices for weight in self.matrix(matrix).values()]
                return sum(weight not in (0, *map(Fraction, ignored)) for weight in weights)
        raise Unjudged

    def builtin(self, name, x):
        require(name != "inv" or x != 0)
        require(name != "sqrt" or x >= 0)
        if name in ("inv", "relu"):
            return 1 / x if name == "inv" else max(x, 0)
        if name == "sqrt" and (root := Fraction(isqrt(x.numerator), isqrt(x.denominator))) ** 2 == x:
            return root
        if name not in ("sqrt", "exp") or abs(x) > 40 ** (1 + (name == "sqrt")) or 0 < abs(x) < 1e-20:
            raise Unjudged
        self.close = CLOSE
        return Fraction(getattr(DIGITS, name)(DIGITS.divide(x.numerator, x.denominator)))

    def coordinates(self, block):
        return [None] if block is None else [(block[1], index) for index in self.cases(block[2])]

    def entry(self, vector, block, index):
        require((block[1], index) in self.coordinates(block))
        return vector.get((block[1], index), 0)

    def matrix(self, node, bound={}):  # noqa: B006
        """Its entries by (row, column), where the row None is the bias."""

        def entries():
            found = defaultdict(int)
            for kind, *fields in node[1]:
                if kind == "Product":
                    left, right = (self.matrix(factor, bound).items() for factor in fields)
                    for ((row, middle), a), ((start, column), b) in product(left, right):
                        found[row, column] += a * b * (middle == start)
                    continue
                for row, column in product(self.coordinates(fields[0]), self.coordinates(fields[1])):
                    indices = numbered("i", row[1] if row else ()) | numbered("j", column[1])
                    found[row, column] += self.value(fields[2], bound | indices)
            return found

        return self.once((id(node), *bound.values()), entries)

    def times(self, x, node, bound={}):  # noqa: B006
        image = defaultdict(int)
        for (row, column), weight in self.matrix(node, bound).items():
            image[column] += weight * (1 if row is None else x.get(row, 0))
        return image

    def site(self, run, name, position):
        require(0 <= position < self.whole(run[2]) and position.denominator == 1)
        if name not in (sites := self.once(id(run), lambda: self.forward(run))):
            raise Unjudged
        return sites[name][int(position)]

    def forward(self, run):
        match run:
            case ["Run", ["Transformer", embed, layers, unembed, causal, offset], length, token, None, _]:
                pass
            case _:
                raise Unjudged
        vocabulary, xs = next(node for node in below(embed) if node[0] == "Part")[1], []
        for (p,) in self.cases([length]):
            at = {("p", "int"): p, ("n", "int"): self.whole(length)}
            require((row := (vocabulary[1], (self.whole(token, at),))) in self.coordinates(vocabulary))
            xs.append(summed(self.times({row: 1}, embed), self.times({}, offset, at)))
        sites = {"embedding": xs}
        for number, (_, heads, up, down, *later) in enumerate(layers, 1):
            if later:
                raise Unjudged
            xs = [summed(x, *(self.attend(head, xs, p, causal) for head in heads)) for p, x in enumerate(xs)]
            xs = sites[f"layer {number}"] = [summed(x, self.times(rectified(self.times(x, up)), down)) for x in xs]
        return sites | {"logits": [self.times(x, unembed) for x in xs]}

    def attend(self, head, xs, p, causal):
        _, q, k, v, o, *later = head
        if later or len(xs) > 8:
            raise Unjudged
        query, seen = self.times(xs[p], q), xs[: p + 1] if causal else xs
        scale = self.builtin("inv", self.builtin("sqrt", Fraction(len(query))))
        scores = [scale * sum(query[c] * value for c, value in self.times(x, k).items()) for x in seen]
        weights = [self.builtin("exp", Fraction(score)) if score else Fraction(1) for score in scores]
        values = zip(weights, [self.times(x, v) for x in seen], strict=True)
        mean = summed(*({c: w * x / sum(weights) for c, x in value.items()} for w, value in values))
        return mean if o is None else self.times(mean, o)

    def state(self, loop, time):
        _, (_, _, layers, clip), start, _ = loop
        require(time >= 0 and time.denominator == 1)
        if time > 60:
            raise Unjudged

        def iterate():
            x = self.state(loop, time - 1)
            for number, layer in enumerate(layers, 1):
                x = self.times(x, layer) if number == len(layers) else rectified(self.times(x, layer))
                if clip is not None:
                    require((most := self.value(clip)) > 0)
                    x = {c: min(most, max(-most, value)) for c, value in x.items()}
            return x

        return self.once((id(loop), time), iterate) if time else self.times({}, start)

    def is_in_domain(self):
        for _, _, name, sizes, sort, low, low_open, high, high_open in self.unknowns:
            shape, cell = self.tables[name]
            if shape != tuple(map(self.whole, sizes)):
                return False
            for x in map(cell, self.cases(sizes)):
                gaps = [(x - self.value(low), low_open)] if low else []
                gaps += [(self.value(high) - x, high_open)] if high else []
                if any(gap <= 0 if strict else gap < 0 for gap, strict in gaps) or (sort == "int" and x != int(x)):
                    return False
        return all(map(self.value, self.statement[-1]))

    def holds(self):
        """Of an `Exists`, whether its formula does."""
        match self.statement:
            case ["Holds" | "Exists", formula, _]:
                return self.value(formula)
            case ["Decodes", run, position, wanted, _]:
                logits = {index: x for (_, index), x in self.site(run, "logits", self.value(position)).items()}
                right = logits.pop((self.whole(wanted),), None)
                return right is not None and all(self.above(right, rival) for rival in logits.values())
            case ["Equals", run, position, equations, _]:
                for _, site, wanted, through in equations:
                    x, y = self.site(run, site, self.value(position)), self.times({}, wanted)
                    x = x if through is None else self.times(x, through)
                    if any(self.above(abs(x.get(c, 0) - y.get(c, 0)), 0) for c in {*x, *y}):
                        return False
                return True
            case ["Prints", loop, rows, columns, bit, steps, _]:
                wanted = [self.value(bit, {("i", "int"): i, ("j", "int"): j}) for i, j in self.cases([rows, columns])]
                printed = []
                for time in range(1, self.whole(steps) + 1):
                    halt, emit, value = (self.entry(self.state(loop, time), block, ()) for block in loop[1][1][:3])
                    if halt > 0:
                        return (time, printed) == (self.whole(steps), wanted)
                    printed += [value > 0] * (emit > 0)
                return False
        raise Unjudged

    def fill_at_random(self, chance):
        """Gives each unknown that has no value a small one, often at an end of its range."""
        for _, _, name, sizes, sort, low, _, high, _ in self.unknowns:
            if name not in self.tables:
                low, high = (end and self.value(end) for end in (low, high))
                near = [(low if low is not None else high or 0) + x for x in SMALL] + [high or 0] * 3
                near = [x for x in near if (low is None or x >= low) and (high is None or x <= high)] or [0]
                near = [rounded(x) for x in near for rounded in (floor, ceil)] if sort == "int" else near
                cells = {index: Fraction(chance.choice(near)) for index in self.cases(sizes)}
                self.tables[name] = tuple(map(self.whole, sizes)), cells.get


def require(condition):
    if not condition:
        raise Meaningless


def rectified(x):
    return {c: max(value, 0) for c, value in x.items()}


def summed(*vectors):
    return {c: sum(x.get(c, 0) for x in vectors) for vector in vectors for c in vector}
