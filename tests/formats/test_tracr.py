"""`from_tracr`, on a stand-in with the attributes of Tracr's AssembledTransformerModel."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from tests.small_models import fraction, sorter
from verify import Malformed, from_tracr
from verify.formats.model_writer import Dense
from verify.models import computes, read_model, write_model


def relu(x):
    return max(x, 0)


def gelu(x):
    return x


def compiled(model, tokens, labels, values):
    dense, params = Dense(model), {}
    for key, array in dense.tensors.items():
        module, _, name = key.rpartition("/")
        params.setdefault(module, {})[name] = array.astype(np.float32)
    sizes = {key: value for key, value in dense.meta["config"].items() if key.endswith(("size", "s"))}
    output = SimpleNamespace(encoding_map={value: n for n, value in enumerate(values)}) if values else SimpleNamespace()
    return SimpleNamespace(
        params=params,
        model_config=SimpleNamespace(**sizes, activation_function=relu, layer_norm=False, causal=model.net.causal),
        residual_labels=list(map(labels, dense.meta["residual_labels"])),
        input_encoder=SimpleNamespace(
            encoding_map={token: n for n, token in reversed(list(enumerate(tokens)))},
            bos_token=None if model.bos is None else tokens[0],
            pad_token="compiler_pad",
        ),
        output_encoder=output,
    )


def sorting():
    """Several groups of coordinates have a label for each output value, and the output is not the first."""
    return compiled(sorter(3, 3), ["compiler_bos", 1, 2, "compiler_pad"], str, range(4))


def test_the_output_is_the_group_that_no_layer_reads():
    model = from_tracr(sorting())
    assert (model.names, model.vocab, model.max_len) == (("out:0", "out:1", "out:2", "out:3"), (1, 2), 3)
    assert computes(model, "sorted(x)[i]").settle().verdict == "proved"
    assert computes(from_tracr(sorting(), output="tok"), "sorted(x)[i]").settle().witness["input"] == [2, 1]


def test_a_label_with_a_colon_in_it():
    source = sorting()
    source.residual_labels = [label.replace("out", "step:sort") for label in source.residual_labels]
    assert from_tracr(source).names[0] == "step:sort:0"
    source = compiled(fraction(), "ab", lambda label: label.replace("share", "step:share"), None)
    with pytest.raises(Malformed, match="cannot tell"):
        from_tracr(source)
    assert from_tracr(source, output="step:share").names == ("step:share",)


def test_an_ambiguous_output_is_asked_for():
    source = sorting()
    for group in source.params.values():
        group |= {name: 0 * array for name, array in group.items()}
    with pytest.raises(Malformed, match=r"among: tok, place, .*rank, out.*output=program.label"):
        from_tracr(source)
    with pytest.raises(Malformed, match="the output cannot be 'sort_1'"):
        from_tracr(source, output="sort_1")


@pytest.mark.parametrize("output", [None, "out"])
@pytest.mark.parametrize("other", ["1", np.str_("1")])
def test_two_outputs_with_one_label_are_refused(output, other):
    """Reading both from the first coordinate would tie them, and refute a model that is right."""
    source = compiled(
        sorter(3, 3), ["bos", 1, other, "compiler_pad"], lambda x: x.replace(":2", ":1"), [0, 1, other, 3]
    )
    with pytest.raises(Malformed, match=r"the outputs 1 and .*'1'.* one label"):
        from_tracr(source, output=output)


def test_an_output_whose_label_another_coordinate_has_is_refused():
    source = sorting()
    source.residual_labels[0] = "out:1"
    with pytest.raises(Malformed, match="two coordinates have the output's label 'out:1'"):
        from_tracr(source, output="out")


def test_labels_that_only_print_alike_stay_apart(tmp_path):
    alike = replace(sorter(3, 3), tokens=(0, 1, "1", 3), vocab=(1, "1"), outputs=(0, 1, "1", 3), spec=None)
    write_model(alike, tmp_path / "m")
    for model in (alike, read_model(tmp_path / "m")):
        assert computes(model, "1 if i < x.count(1) else '1'").settle().verdict == "proved"
        assert computes(model, "1").settle().witness["input"] == ["1"]


@pytest.mark.parametrize("equal", [True, Fraction(1)])
def test_labels_that_a_spec_cannot_tell_apart_are_refused(equal):
    with pytest.raises(Malformed, match=r"the outputs have .* twice"):
        replace(sorter(3, 3), outputs=(0, 1, equal, 3))


def test_a_numerical_output_and_float_tokens():
    source = compiled(
        replace(fraction(), spec=None), [np.int64(3), 0.1], lambda text: text.replace("tok", "tokens"), None
    )
    model = from_tracr(source)
    assert (model.vocab, model.outputs, model.names) == ((3, Fraction(1, 10)), None, ("share",))
    assert computes(model, "x[:i+1].count(0.1) / (i+1)").settle().verdict == "proved"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: setattr(m.model_config, "layer_norm", True), "layer norm is not supported"),
        (lambda m: setattr(m.model_config, "activation_function", gelu), "the activation 'gelu'"),
        (lambda m: m.params.update(compressed={"w_emb": np.eye(2)}), "compressed/w_emb is not part of this layout"),
        (lambda m: setattr(m, "input_encoder", None), "expected a model from Tracr"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(change, message):
    change(source := sorting())
    with pytest.raises(Malformed, match=message):
        from_tracr(source)
