"""A model that Tracr has compiled, read from its public attributes. Neither Tracr nor JAX is imported."""

import numbers
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..authoring.arrays import nonzeros, shape_of
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import Model
from ..kernel.exhaustive.specs import decimal
from .model_layout import POSITIONS, SIZES, assemble

READERS = ("attn/query/w", "attn/key/w", "attn/value/w", "mlp/linear_1/w")
BUILT_IN = ("tokens", "indices", "one")


def from_tracr(compiled: Any, *, output: str | None = None, dtype: str | None = None) -> Model:
    """The result of `compile_rasp_to_model`. `output` is the program's label, needed only where it is ambiguous."""
    try:
        config, encoder, labels = compiled.model_config, compiled.input_encoder, list(compiled.residual_labels)
        arrays = {f"{module}/{name}": a for module, group in compiled.params.items() for name, a in group.items()}
        tokens, special = listed(encoder.encoding_map), (encoder.bos_token, encoder.pad_token)
        values = listed(mapping) if (mapping := getattr(compiled.output_encoder, "encoding_map", None)) else None
        settings = {size: getattr(config, size) for size in SIZES if size != "d_model"}
        settings |= {"d_model": len(labels), "layer_norm": config.layer_norm, "causal": config.causal}
        settings["activation"] = getattr(config.activation_function, "__name__", repr(config.activation_function))
        rows = shape_of(arrays[POSITIONS], f"the tensor {POSITIONS}")[0]
    except (AttributeError, KeyError) as error:
        raise Malformed(f"expected a model from Tracr's compile_rasp_to_model: {error!r}") from error
    suffixes = [""] if values is None else [suffix(value) for value in values]
    for end, count in Counter(suffixes).items():
        if count > 1:
            alike = " and ".join(repr(value) for value in values or () if suffix(value) == end)
            raise Malformed(f"Tracr gives the outputs {alike} one label, so they cannot be told apart: rename one")
    name = output_name(labels, suffixes, arrays, output)
    for end in suffixes:
        if labels.count(name + end) > 1:
            raise Malformed(f"two coordinates have the output's label {name + end!r}: give the program another name")
    meta = {
        "config": settings,
        "input": {
            "tokens": list(map(exact, tokens)),
            "vocab": [exact(token) for token in tokens if token is None or token not in special],
            "bos_id": None if special[0] is None else tokens.index(special[0]),
            "max_len_without_bos": rows - (special[0] is not None),
        },
        "output": {
            "kind": "numerical" if values is None else "categorical",
            "values": values and list(map(exact, values)),
            "residual_indices": [labels.index(name + end) for end in suffixes],
        },
        "residual_labels": labels,
    }
    stored = sorted({str(getattr(array, "dtype", "stored")) for array in arrays.values()})
    return assemble(meta, arrays, " and ".join(stored), dtype)


def listed(encoding: Mapping[Any, int]) -> list[Any]:
    if sorted(encoding.values()) != list(range(len(encoding))):
        raise Malformed("an encoder of the model does not number its values from 0, each once")
    return sorted(encoding, key=encoding.__getitem__)


def suffix(value: object) -> str:
    """Tracr labels a coordinate `name:value`, or just `name` if its value is None."""
    return "" if value is None else f":{value}"


def exact(value: Any) -> Any:
    """A float stands for the decimal that prints for it, as it does in a spec."""
    if isinstance(value, tuple):
        return tuple(map(exact, value))
    value = value.item() if hasattr(value, "item") else value
    return (
        decimal(repr(value)) if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational) else value
    )


def output_name(labels: list[str], suffixes: list[str], arrays: Mapping[str, Any], wanted: str | None) -> str:
    """Tracr does not record where the output is. It has a coordinate for each value, and no layer reads it."""
    known = dict.fromkeys(labels)
    names = [label.removesuffix(suffixes[0]) for label in known if label.endswith(suffixes[0])]
    names = [name for name in names if all(name + end in known for end in suffixes)]
    if wanted is not None:
        if wanted not in names:
            raise Malformed(f"the output cannot be {wanted!r}: it is one of {', '.join(names)}")
        return wanted
    if suffixes == [""]:  # `name:value` is taken for a coordinate of a categorical
        names = [name for name in names if ":" not in name and name not in BUILT_IN]
    elif len(names := [name for name in names if name not in BUILT_IN] or names) == 1:
        return names[0]
    readers = [key for key in arrays if key.endswith(READERS)]
    read = {index[0] for key in readers for index in nonzeros(arrays[key], f"the tensor {key}")}
    unread = [name for name in names if not any(labels.index(name + end) in read for end in suffixes)]
    if len(unread) != 1:
        among = ", ".join(unread or names)
        raise Malformed(f"cannot tell the output's coordinates (among: {among}): pass output=program.label")
    return unread[0]
