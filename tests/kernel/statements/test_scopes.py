"""The words of a statement say what was checked."""

from dataclasses import replace

import pytest

from tests.common import settle
from tests.kernel.copier import N, a, copier, tok, vocab
from verify import (
    Head,
    Matrix,
    Size,
    Token,
    Transformer,
    activation,
    blocks,
    decodes,
    eq,
    exists,
    forall,
    recursive,
    run,
)
from verify.kernel import codec
from verify.kernel.errors import Malformed
from verify.kernel.language.terms import Symbol


class TestWordsSayWhatWasChecked:
    @pytest.mark.parametrize(
        "make",
        [
            lambda: recursive("g", lambda g, x: Token("x", below=9)),
            lambda: forall([1], lambda x: Token("x", below=9) == 0),
            lambda: tok.to(vocab, Size("j")),
            lambda: replace(copier(), position=tok.fill(Size("n"))),
            lambda: run(copier(), Token("p", below=N)),
        ],
    )
    def test_an_unknown_cannot_pass_for_an_index(self, make):
        with pytest.raises(Malformed, match="names both an index and another value"):
            make()

    def test_an_unknown_may_have_the_name_of_an_index_that_is_never_printed(self):
        size = Size("k")
        wide, narrow = blocks("wide narrow", size)
        net = Transformer(wide.to(narrow, eq), [], narrow.to(narrow, eq) @ narrow.to(wide, eq), causal=True)
        assert settle(decodes(run(net, Token("a", below=size)), Token("a", below=size))).verdict == "proved"

    def test_existence_is_not_printed_as_universality(self):
        assert exists(N == 3).scope.startswith("whether some point exists")

    def test_an_empty_output_projection_cannot_pass_for_none(self):
        with pytest.raises(Malformed, match="has no weights"):
            Head(tok.to(tok, 0), tok.to(tok, 0), tok.to(tok, eq), o=Matrix())

    def test_every_network_is_printed(self):
        other = activation(run(copier(77), a, name="other"), "logits", vocab)
        words = "\n".join(codec.reread(decodes(run(copier(), a), other(0, a) > 0)).in_words())
        assert "other is this softmax transformer" in words and "77 * [i == j]" in words
        assert words.count("net is this softmax transformer") == 1

    @pytest.mark.parametrize("name", ["\rPROVED", "\x1b[2K", "\ud800"])
    def test_a_symbol_cannot_write_to_the_terminal(self, name):
        with pytest.raises(Malformed, match="printable"):
            Symbol(("proof", name), (), "int")
