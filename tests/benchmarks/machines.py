"""How proving grows with the Lag table, how a run's memory grows with its steps, and the longest published runs.

Usage: python -m tests.benchmarks.machines [HALTING.tsv]
The table is optional: it lists machines with their steps and non-blank counts.
"""

import csv
import gc
import random
import sys
import time
import tracemalloc
from functools import partial

from verify.cli._claims import catalogue
from verify.runner.machines import prove_for
from verify.systems import Lag, Machine, Rule, parse_machine, run_lag, run_machine

from .measure import seconds

BB5 = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA"
CYCLER = "0 _ _ l 1\n0 * * r 0\n1 _ _ r 0\n1 * * l 1"  # sweeps its input for ever


def random_machine(states: int, symbols: str) -> Machine:
    chance, names = random.Random(0), list(map(str, range(states)))
    rules: dict[tuple[str, str | None], Rule | None] = {
        (q, a): Rule(chance.choice(symbols), chance.choice((-1, 1)), chance.choice(names))
        for q in names
        for a in symbols
    }
    return Machine("0", "0", rules)


def proving() -> bool:
    general, passed = catalogue(()).claims["two-token/any-machine"], True

    def prove(machine: Machine) -> None:
        if (outcome := prove_for(machine, general).outcome).verdict != "proved":
            raise SystemExit(outcome.detail)

    before = None
    for machine in (parse_machine(BB5), *(random_machine(states, "01") for states in (62, 620, 6200))):
        rules, spent = len(Lag(machine).rules), seconds(partial(prove, machine), 3 if len(machine.states) < 1000 else 1)
        growth = f"; table x{rules / before[0]:.1f}, time x{spent / before[1]:.1f}" if before else ""
        print(f"compile and prove: {len(machine.states):5,} states, {rules:7,} rules, {spent:5.2f} s{growth}")
        passed &= before is None or spent / before[1] <= rules / before[0]
        before = rules, spent
    return passed


def memory() -> bool:
    lag, peaks = Lag(parse_machine(CYCLER).over("a")), []
    system = lag.system()
    for steps in (100, 100, 1000):  # the first run fills the table of answers
        gc.collect()
        tracemalloc.start()
        lag.run(system, "a" * 50, max_steps=steps)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    print(f"peak memory of a Lag run on 50 cells: {peaks[1]:,} bytes at 100 steps, {peaks[2]:,} at 1,000")
    return peaks[2] <= 1.5 * peaks[1]


def speed() -> None:
    lag = Lag(parse_machine(CYCLER).over("a"))
    calls = seconds(lambda: lag.system().run(lag.encode("a" * 50), 100_000))
    print(f"manager steps per second, with two outputs: {100_000 / calls:,.0f}")
    from constructions.cui_wei_he.control import two_outputs

    bb4 = parse_machine("1RB1LB_1LA0LC_1RZ1LD_1RD0RA")
    print(f"BB(4) through the transformer: {seconds(lambda: run_lag(bb4, net=two_outputs())):.2f} s")


def published(rows: list[tuple[str, int, int]]) -> bool:
    start, wrong = time.process_time(), 0
    for text, steps, nonblank in rows:
        ending = run_machine(parse_machine(text), max_steps=10**8)
        wrong += (ending.halts, ending.steps, ending.nonblank) != (True, steps, nonblank)
    rate = sum(steps for _, steps, _ in rows) / (time.process_time() - start)
    print(f"published halting machines: {len(rows) - wrong} of {len(rows)} right, at {rate:,.0f} steps per second")
    return not wrong


def main() -> int:
    rows = [(BB5, 47_176_870, 4098)]
    if sys.argv[1:]:
        with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
            rows = [(r["machine"], int(r["steps"]), int(r["nonblank"])) for r in csv.DictReader(file, delimiter="\t")]
    results = [proving(), memory(), published(rows)]
    speed()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
