"""`verify all` settles the claims. These show that they can fail."""

from dataclasses import replace

from constructions.musat import complexity
from verify.census import bounds, parts
from verify.looped import Trace


def test_one_undecided_net_fails_the_table(monkeypatch):
    decide = parts.decide
    monkeypatch.setattr(
        parts, "decide", lambda net, steps: Trace("", None) if net.nonzeros == 5 else decide(net, steps)
    )
    outcome = complexity.table.build().settle(quick=True)
    assert outcome.verdict == "error" and "[1, 1, 3, 5]," in outcome.detail


def test_bounds_that_stop_short_fail_the_descent(monkeypatch):
    monkeypatch.setattr(complexity, "LARGEST", 2)
    assert complexity.from_above.build().settle(quick=True).detail == "the bounds for '11' end at 3 and 4, not at 4"


def test_a_wrong_time_bounded_value_is_caught_by_each_method(monkeypatch):
    monkeypatch.setattr(complexity, "TIME_BOUNDED", {("1", 2): (2, (3, 2), 16)})
    statement = complexity.time_bounded.build()
    for method in statement.methods.values():
        assert replace(statement, methods={"a": method, "b": method}).settle(quick=True).verdict == "error"
        assert method() == {("1", 2): (3, (3, 2), 16)}


def fault(claim):
    outcome = claim.build().settle(quick=True)
    assert outcome.verdict == "error"
    return outcome.detail


def test_a_census_that_never_negates_a_channel_fails_the_table(monkeypatch):
    channels = parts.Outputs.channels
    monkeypatch.setattr(
        parts.Outputs, "channels", lambda *args, **more: (found for found in channels(*args, **more) if found[-1] > 0)
    )
    detail = fault(complexity.table)
    assert detail.startswith("census gives") and "[1, 1, 3, 5, 80]" not in detail.split("the claim is")[0]


def test_a_search_that_ignores_the_time_bound_fails_the_time_bounded_values(monkeypatch):
    monkeypatch.setattr(bounds.Search, "smallest", lambda self: min(self.found, key=lambda found: (found.size, found)))
    assert "census gives" in (detail := fault(complexity.time_bounded)) and "('110', 5): (5, (5, 6), 192)" in detail


def test_a_measure_that_ignores_the_non_zeros_fails_them_too(monkeypatch):
    monkeypatch.setattr(bounds.Found, "cost", property(lambda self: self.printer.steps))
    assert fault(complexity.time_bounded).startswith("census gives")


def test_a_measure_that_ignores_the_time_fails_them_too(monkeypatch):
    monkeypatch.setattr(bounds.Found, "cost", property(lambda self: 1 << len(self.printer.edges)))
    assert "('1', 2): (3, (3, 2), 8)" in fault(complexity.time_bounded)


def test_dovetailing_that_forgets_what_it_finds_fails_the_descent(monkeypatch):
    monkeypatch.setattr(bounds.Search, "note", lambda self, part, tally: None)
    assert fault(complexity.from_above).startswith("the bounds for")
