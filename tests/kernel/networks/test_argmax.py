"""The strict lead, as a formula and on numbers, against plain Python."""

from itertools import product

from tests.common import check
from verify import Transformer, block, decodes, known, run
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.certificates import Witness
from verify.kernel.language.functions import Forall
from verify.kernel.language.terms import Number, Var
from verify.kernel.limits import Work
from verify.kernel.machines.decoding import leader
from verify.kernel.networks.argmax import leads, rivals


def test_each_form_of_the_lead_agrees():
    for *logits, wanted in product(range(3), repeat=4):
        table = known("logit", logits)
        evaluator = Evaluator({table.symbol: table}, Work())
        reals = [evaluator.reals.exp(logit) for logit in logits]  # e^0 is a plain integer, and the others are not
        claim = Forall((Var("j"),), (Number(3),), leads(table, Number(wanted), Number(3)))
        ahead = sorted(logits)[-2] < logits[wanted]
        assert (evaluator.exception(claim) is None) == (not [*rivals(reals, wanted)]) == ahead
        assert (leader(reals) == wanted) == ahead


def test_a_replay_names_the_strongest_rival():
    vocab, out = block("vocab", 1), block("out", 4)
    net = Transformer(vocab.to(vocab, 1), [], out.fill(known("logit", [1, 2, 5, 5])), causal=True)
    assert check(decodes(run(net, 0), 0), Witness(())).finding.details["got"] == 2
