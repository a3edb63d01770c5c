"""The quick form of `python -m tests.soundness.verdicts`, and that it notices a kernel that is broken."""

from tests.kernel.formulas import ROUNDS
from tests.soundness.verdicts import Campaign
from verify.kernel.proof.rules import Derivation
from verify.kernel.statements.statement import Holds


def test_edited_certificates_get_only_true_verdicts():
    campaign = Campaign(seed=0).run(250 * ROUNDS)
    assert campaign.findings == []
    assert sum(count["judged"] for count in campaign.counts.values()) > 200
    assert {evidence for (_, evidence), count in campaign.counts.items() if count["judged"]} == {"Proof", "Witness"}


def test_a_rule_that_accepts_anything_is_noticed(monkeypatch):
    monkeypatch.setattr(Derivation, "farkas", lambda self, clause, weights: [])
    assert any("proof" in why or "proved" in why for why, _ in Campaign(seed=0).run(100).findings)


def test_a_replay_that_always_fails_is_noticed(monkeypatch):
    monkeypatch.setattr(Holds, "replay", lambda self, world: {})
    assert any("not so at its own point" in why for why, _ in Campaign(seed=0).run(40).findings)
