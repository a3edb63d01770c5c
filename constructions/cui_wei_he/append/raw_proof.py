"""The proof of append/raw-input. Like all hints, it is not trusted.

Row 0 is the raw word, and row g is the machine's configuration after g - 1 steps. From the time `clock(g)` on, the
tokens that pass through the string are `stream(g, 0)`, `stream(g, 1)` and so on: the row, its pairs, and the next row.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from verify import Formula, Term, Value, all_of, implies, when
from verify.hints import Var
from verify.systems import prove_decoding

from ...hinting import Prover, process
from ..lookup import K, f
from . import raw_rules as rules
from .raw_rules import ANY, FIRST, PAD, PERIOD, RAW, cell, halting, is_cell, m, marked, n, pair, place, sent, step, word

TABLES = ANY.write, ANY.move, ANY.follow
EMPTY = when(n == 0, 1, 0)  # the empty word is no row, and its one step adds a token without dropping one


class Rows:
    def __init__(self, prover: Prover) -> None:
        self.prover, (self.g, self.j, self.p, self.x) = prover, map(Var, "gjpx")
        self.of = partial(process, prover)
        g, p, x, define = self.g, self.p, self.x, prover.define
        left, right, state, head, tape, alive, halts = self.of("machine", "low high state head cell running stops")
        inside, held = (x >= 0) & (x < m), when(x == head(g - 1), state(g - 1), 0)
        self.row = [
            define("symbol in", [g, x], when(inside, when(g <= 0, word(x), tape(g - 1, x)), 0)),
            define("state in", [g, x], when(inside, when(g <= 0, RAW, held), 0)),
        ]
        kept = all_of(alive(g - 1) == 1, left(g - 1) == 0, right(g - 1) == m)
        self.live = define("live", [g], (g >= EMPTY) & implies(g > 0, kept))
        new_symbol, new_state = rules.successor(*self.at(x - 1), *self.at(x), *self.at(x + 1), x == 0, x == m - 1)
        self.after = [define("symbol after", [g, x], new_symbol), define("state after", [g, x], new_state)]
        self.fresh = define("fresh", [g, x], when(rules.stops(*self.at(x)), PAD + self.at(x)[1], cell(*self.next(x))))
        later = when(p < PERIOD, pair(*self.at(p - m), *self.at(p - m + 1)), self.fresh(g, p - PERIOD))
        self.stream = define("stream", [g, p], when(p < m, cell(*self.at(p)), later))
        # The step of this row at which the manager stops, or else the first of the next row.
        self.last = define("last", [g], when((g > 0) & (halts(g - 1) == 1), m - 1 + head(g - 1), PERIOD))
        self.clock = prover.symbol("clock", g)
        define("clock", [g], when(g <= 0, 0, self.clock(g - 1) + PERIOD))
        self.LIVE = self.live(g) == 1
        self.window = self.stream(g, self.j), when(m == 1, PAD, self.stream(g, self.j + 1))

    def at(self, x: Value, later: int = 0) -> tuple[Term, Term]:
        return self.row[0](self.g + later, x), self.row[1](self.g + later, x)

    def next(self, x: Value) -> tuple[Term, Term]:
        return self.after[0](self.g, x), self.after[1](self.g, x)

    def lemma(
        self, name: str, claim: Formula | None, show: Sequence[Any], use: Sequence[Any] = (), **hints: Any
    ) -> None:
        """Only the functions in `show` bring in their facts, which keeps each proof short."""
        shown = {function.symbol for function in (*show, self.prover.function("m"))}
        use = ["domain of n", "domain of States", "domain of Symbols", *use]
        self.prover.prove(name, claim, hide=self.prover.theory.functions.keys() - shown, use=use, **hints)

    def prove_rows(self) -> None:
        """Each row is made of cells, and the rules make the next row of it."""
        g, x, lemma, live, last = self.g, self.x, self.lemma, self.live, self.last
        left, right, state, head, tape, alive = self.of("machine", "low high state head cell running")
        acting, now = (
            self.of("machine", "symbol follow there stops"),
            [tape(g, x), left(g), right(g), state(g), head(g), alive(g)],
        )
        ends = all_of(left(g) <= 0, right(g) >= m, left(g) <= head(g), head(g) < right(g))
        ranges = all_of(is_cell(tape(g, x), state(g)), state(g) < RAW, ends, implies(alive(g) == 1, state(g) > 0))
        induct = [{g: g - 1}, {g: g - 1, x: head(g - 1)}]
        lemma(
            "the machine",
            implies(g >= 0, ranges),
            [*acting, word, marked, *TABLES],
            unfold=now,
            measure=g,
            induct=induct,
        )
        on_time = implies(g >= 0, (self.clock(g) == g * PERIOD) & (self.clock(g) >= g))
        lemma("the clock", on_time, [], unfold=[self.clock(g)], measure=g, induct=[{g: g - 1}])

        outside = implies((x < 0) | (x >= m), all_of(*(part == 0 for part in self.at(x))))
        use: list[Any] = [("the machine", {"g": g - 1})]
        lemma("cells", implies(self.LIVE, is_cell(*self.at(x))) & outside, [live, *self.row, word], use)
        cooked, use = is_cell(*self.next(x)) & (self.next(x)[1] < RAW), [("cells", {"x": x + k}) for k in (-1, 0, 1)]
        lemma("later cells", implies(self.LIVE, cooked), [*self.after, sent, marked, *TABLES], use)
        use = [("the machine", {"g": g - 1, "x": head(g - 1)})]
        until = all_of(last(g) >= m - 1, last(g) <= PERIOD, implies(m - 1 + x < last(g), ~rules.stops(*self.at(x))))
        lemma("the last step", implies(self.LIVE, x >= 0, x < m, until), [live, last, *self.row, *acting], use)
        same = all_of(*(ours == theirs for ours, theirs in zip(self.next(x), self.at(x, later=1), strict=True)))
        whole = all_of(self.LIVE, last(g) == PERIOD, implies(x >= 0, x < m, same))
        show = [live, last, *self.row, *self.after, sent, *acting, *TABLES]
        lemma("the next row", implies(live(g + 1) == 1, g >= EMPTY, whole), show, use, unfold=now)

    def prove_stream(self) -> None:
        """The table continues the stream: one case for each of the first five rules."""
        g, j, p, lemma, at, stream = self.g, self.j, self.p, self.lemma, self.at, self.stream
        lemma("room", FIRST < K, [], [("domain of cells", {"i": 0, "i2": 0})])
        is_token = all_of(stream(g, p) >= 0, stream(g, p) < K, implies(p >= m, ~halting(stream(g, p))))
        use: list[Any] = [("cells", {"x": x}) for x in (p, p - m, p - m + 1)]
        use += ["room", ("later cells", {"x": p - PERIOD}), *(("the last step", {"x": x}) for x in (0, p - PERIOD))]
        show = [stream, self.fresh, cell, pair, rules.cells, rules.pairs]
        lemma("tokens", implies(self.LIVE, p >= 0, p < self.last(g) + m, is_token), show, use)

        due, y = implies(j <= self.last(g), f(*self.window) == stream(g, j + m)), j - m + 1
        cases = {
            "two cells": ((j >= 0) & (j < m - 1), (*at(j), *at(j + 1))),
            "the left end": ((j == m - 1) & (m > 1), (*at(j), *at(y), *at(y + 1))),
            "two pairs": ((j >= m) & (j < PERIOD - 1), (*at(y - 1), *at(y), *at(y + 1))),
            "the right end": ((j == PERIOD - 1) & (m > 1), (*at(y - 1), *at(y), *self.next(0))),
            "one cell": ((j == 0) & (m == 1), at(y) * 2),
        }
        use = [("cells", {"x": x}) for x in (j, j + 1, y - 1, y, y + 1)]
        use += [("later cells", {"x": 0}), ("the last step", {"x": 0})]
        for number, (name, (where, cells)) in enumerate(cases.items(), 1):
            rule = f"assumption {number}", dict(zip("aqbrcs", cells, strict=False))
            show = [stream, self.fresh, rules.middle]
            lemma(name, implies(self.LIVE, where, due), show, [rule, *use], unfold=self.next(y))
        lemma("outputs", implies(self.LIVE, j >= 0, j < PERIOD, due), [], [*cases])

    def prove_steps(self) -> None:
        """`good` says that at the j-th step of a row the string is the stream from j on, as seen at p."""
        g, j, p, lemma, clock, stream = self.g, self.j, self.p, self.lemma, self.clock, self.stream
        low, high, string, running, stops, result, answer = self.of(
            "system", "low high cell running stops result answer"
        )
        (t, a, b), model = (
            map(Var, "tab"),
            map(self.prover.function, ("ask_net_decodes", "net decodes", "wanted token")),
        )
        reading = [answer, stops, result, f, *self.of("system", "token0 token1"), *model]

        def gives(t: Term, token: Term) -> Formula:
            return all_of(answer(t) == token, result(t) == token, stops(t) == halting(token))

        second = when(low(t) + 1 < high(t), string(t, low(t) + 1), PAD)
        shown = all_of(t >= 0, low(t) < high(t), a == string(t, low(t)), b == second, a >= 0, a < K, b >= 0, b < K)
        lemma("the answer", implies(shown, gives(t, f(a, b))), reading, unfold=[string(t, low(t) + 1), low(t), high(t)])

        now, origin = clock(g) + j, clock(g) - EMPTY
        held = implies(j <= p, p < j + m, string(now, origin + p) == stream(g, p))
        ends = all_of(running(now) == 1, low(now) == origin + j, high(now) == origin + j + m)
        self.good = good = self.prover.define("good", [g, j, p], ends & held)
        ready = all_of(self.LIVE, j >= 0, j <= self.last(g), j < PERIOD, good(g, j, j) == 1, good(g, j, j + 1) == 1)
        use: list[Any] = [("the answer", {"t": now, "a": self.window[0], "b": self.window[1]}), "outputs", "the clock"]
        use += ["room", *(("tokens", {"p": at}) for at in (j, j + 1))]
        lemma("a reply", implies(ready, gives(now, stream(g, j + m)) & (now >= 0)), [good, self.live], use)

        def moment(t: Value, address: Term) -> list[Term]:
            return [low(t), high(t), running(t), string(t, address)]

        onward = implies(ready, j < self.last(g), good(g, j, p) == 1, good(g, j + 1, p) == 1)
        lemma("a step", onward, [good], ["a reply", ("tokens", {"p": j + m})], unfold=moment(now + 1, origin + p))
        anew = implies(self.live(g + 1) == 1, g >= EMPTY, good(g, PERIOD, p + PERIOD) == 1, good(g + 1, 0, p) == 1)
        use = [("the next row", {"x": p}), ("the last step", {"x": p})]
        lemma("a new row", anew, [good, stream, self.fresh], use, unfold=[clock(g + 1)])
        show = [good, stream, cell, *self.row, clock, low, high, running, string, word]
        lemma("a word", implies(n > 0, good(0, 0, p) == 1), show, unfold=moment(0, p))
        show += [*reading, *self.of("machine", "cell head state"), rules.cells]
        lemma("no word", implies(n == 0, good(1, 0, p) == 1), show, ["assumption 6", "room"], unfold=moment(1, p))
        use = ["a word", "no word", "the clock", ("a step", {"j": j - 1}), ("the last step", {"x": 0})]
        lemma(
            "every step",
            implies(self.LIVE, j >= 0, j <= self.last(g), good(g, j, p) == 1),
            [],
            [*use, *((name, {"g": g - 1}) for name in ("a new row", "the next row", "the clock"))],
            unfold=[self.live(g), clock(g)],
            measure=2 * now + (j == 0),  # a row begins at the very step at which the one before it ends
            induct=[*({j: j - 1, p: at} for at in (p, j - 1, j)), {g: g - 1, j: PERIOD, p: p + PERIOD}],
        )

    def prove_goals(self) -> None:
        prover, (head, *acting) = self.prover, self.of("machine", "head symbol follow there stops")
        row, end, t = {"g": step + 1}, m - 1 + head(step), Var("t")
        facts: list[Any] = [("the clock", row), ("the machine", {"g": step, "x": head(step)})]
        facts += ["domain of step", "domain of place"]
        use = [("every step", {**row, "j": j, "p": p}) for j, p in ((0, place), (end, end), (end, end + 1))]
        use += [("a reply", {**row, "j": end}), ("the last step", {**row, "x": 0})]
        watched = [*(x for x in prover.statement.activations if x.symbol.path[1] != "net"), rules.time_of]
        show = [*watched, self.good, self.live, self.last, self.stream, self.fresh, *self.row, *acting]
        self.lemma("the claim", None, show, [*use, *facts])
        use = [("the machine", {"g": step, "x": place}), ("the machine", {"g": t, "x": head(t)})]
        stepwise = [symbol for symbol in prover.theory.functions if symbol.path[:2] == ("model", "process")]
        prover.prove("well defined", use=[*use, *facts], unfold=[x(t) for x in acting[:1]], hide=stepwise)


def prove_raw_input(prover: Prover) -> None:
    # Left to itself, the search would bring in a rule for every cell that a rule mentions, without end.
    prover.always.clear()
    for triggers in prover.filed.values():
        triggers[:] = [trigger for trigger in triggers if not str(trigger.fact).startswith("assumption")]
    prove_decoding(prover, f)
    rows = Rows(prover)
    for part in (rows.prove_rows, rows.prove_stream, rows.prove_steps, rows.prove_goals):
        part()
