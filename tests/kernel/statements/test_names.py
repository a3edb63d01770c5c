"""No name in a statement can capture another."""

import pytest

from tests.common import check, settle
from tests.kernel.copier import N, a, b, by_using, copier, tok, vocab
from verify import (
    Length,
    Size,
    Table,
    activation,
    block,
    decodes,
    eq,
    holds,
    known,
    run,
)
from verify.kernel.errors import Malformed
from verify.kernel.language.functions import Defined, define
from verify.kernel.language.terms import ZERO, Symbol, Var
from verify.kernel.proof.rules import Use


class TestNames:
    def test_a_table_named_like_a_generated_function_is_another_function(self):
        token = Table("token", (2,), below=N)
        assert settle(decodes(run(copier(), a, b), token(1))).verdict == "refuted"

    def test_a_statement_cannot_define_or_call_a_generated_function(self):
        generated = Symbol(("model", "net", "token"), ("int",), "int")
        with pytest.raises(Malformed, match="outside its own name space"):
            settle(decodes(run(copier(), a, b), Defined(generated, (Var("p"),), ZERO)(1)))
        with pytest.raises(Malformed, match="without its definition"):
            settle(decodes(run(copier(), a, b), generated(1)))

    def test_a_statement_cannot_leave_a_function_for_the_proof_to_choose(self):
        chosen = define(("proof", "c"), [], ZERO, sort="int")
        with pytest.raises(Malformed, match="without its definition"):
            check(holds(chosen.symbol() == 0), by_using(Use(chosen.symbol, ()), definitions=((chosen,),)))

    @pytest.mark.parametrize("twin", [Size("N", min=5), Length("N"), known("N", [1])(0)])
    def test_two_things_cannot_share_a_name(self, twin):
        with pytest.raises(Malformed, match="two different things are named N"):
            settle(holds(N + twin >= 0))

    def test_two_blocks_cannot_share_a_name(self):
        with pytest.raises(Malformed, match="two different things are named tok"):
            settle(decodes(run(copier(unembed=block("tok", N + 1).to(vocab, eq)), a), a))

    def test_two_runs_cannot_share_a_name(self):
        first, second = activation(run(copier(), a), "logits", vocab), activation(run(copier(), b), "embedding", tok)
        with pytest.raises(Malformed, match="two different things are named net"):
            settle(holds(first(0, a) == second(0, a)))

    @pytest.mark.parametrize("name", ["K >= 1, every f", "", "a\nPROVED", "2"])
    def test_a_name_cannot_pass_for_part_of_the_statement(self, name):
        with pytest.raises(Malformed, match="is not a name"):
            Size(name)

    def test_a_table_cannot_pass_for_a_builtin(self):
        with pytest.raises(Malformed, match="taken by a built-in"):
            settle(holds(known("exp", [0])(0) == 0))
