"""The looped-net/1 file."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..kernel import limits
from ..kernel.certificates import parse_json
from ..kernel.errors import Malformed
from ..kernel.language.terms import Rational, simplest
from ..kernel.looped.nets import NET_LAYERS, Affine, Net, check_entries

FORMAT = "looped-net/1"
DIGITS = f"[0-9]{{1,{limits.DIGITS}}}"
FRACTION = re.compile(rf"[-+]?{DIGITS}(/(?=0*[1-9]){DIGITS}|\.{DIGITS})?")


def read_net(path: Path | str) -> Net:
    """The net in a file. The path `-` is standard input."""
    with place("standard input" if str(path) == "-" else str(path)):
        try:
            if str(path) == "-":
                return parse_net(sys.stdin.buffer.read(limits.FILE_BYTES + 1))
            with open(path, "rb") as file:
                return parse_net(file.read(limits.FILE_BYTES + 1))
        except OSError as error:
            raise Malformed(f"cannot be read: {error.strerror}") from error


def parse_net(data: bytes | str) -> Net:
    return net_from_json(parse_json(data.encode(errors="replace") if isinstance(data, str) else data))


def net_from_json(document: Any) -> Net:
    if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
        raise Malformed(f"its format is {shown(document['format'])}, and this version reads {shown(FORMAT)}")
    check_keys(document, ["format", "layers"], optional="clip")
    if len(listed(document["layers"], "layers")) > NET_LAYERS:
        raise Malformed(f"it has more than the limit of {NET_LAYERS:,} layers")
    layers = []
    for number, layer in enumerate(document["layers"]):
        with place(f"layers[{number}]"):
            layers.append(layer_from_json(layer))
    clip = document.get("clip")
    return Net(tuple(layers), None if clip is None else exact(clip, "clip"))


def layer_from_json(layer: Any) -> Affine:
    check_keys(layer, ["inputs", "outputs", "weights", "bias"])
    shape = Affine(integer(layer["inputs"], "inputs"), integer(layer["outputs"], "outputs"))
    weights = entries(layer["weights"], "weights", {"target": shape.outputs, "source": shape.inputs})
    return Affine(shape.inputs, shape.outputs, weights, entries(layer["bias"], "bias", {"target": shape.outputs}))


def entries(rows: Any, what: str, sizes: dict[str, int]) -> tuple[Any, ...]:
    """The non-zero entries. A zero is left out, once its slot has been checked like any other."""
    found = []
    for number, row in enumerate(listed(rows, what)):
        at = f"{what}[{number}]"
        if type(row) is not list or len(row) != len(sizes) + 1:
            raise Malformed(f"{at}: expected [{', '.join(sizes)}, value], found {shown(row)}")
        found.append((*(integer(index, at) for index in row[:-1]), exact(row[-1], at)))
    if not all(entry[-1] for entry in found):
        check_entries(what, [(*entry[:-1], 1) for entry in found], sizes)
    return tuple(entry for entry in found if entry[-1])


def check_keys(value: Any, keys: list[str], optional: str | None = None) -> None:
    if not isinstance(value, dict):
        raise Malformed(f"expected an object with the keys {', '.join(keys)}, found {shown(value)}")
    for key in value:
        if key not in keys and key != optional:
            raise Malformed(f"the key {shown(key)} is not one of: {', '.join(filter(None, [*keys, optional]))}")
    for key in keys:
        if key not in value:
            raise Malformed(f"the key {shown(key)} is missing")


def listed(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise Malformed(f"{what}: expected a list, found {shown(value)}")
    return value


def integer(value: Any, what: str) -> int:
    if type(value) is not int:
        raise Malformed(f"{what}: expected an integer, found {shown(value)}")
    return value


def exact(value: Any, what: str) -> Rational:
    if type(value) is int:
        return value
    if type(value) is not str or not FRACTION.fullmatch(value):
        raise Malformed(f'{what}: expected an integer, or a fraction in a string such as "1/2", found {shown(value)}')
    return simplest(Fraction(value))


def shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


@contextmanager
def place(name: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise Malformed(f"{name}: {error}") from error


def net_to_json(net: Net) -> dict[str, Any]:
    def plain(value: Rational) -> int | str:
        return value.numerator if value.denominator == 1 else str(value)

    layers = [
        {
            "inputs": layer.inputs,
            "outputs": layer.outputs,
            "weights": [[target, source, plain(value)] for target, source, value in layer.weights],
            "bias": [[target, plain(value)] for target, value in layer.bias],
        }
        for layer in net.layers
    ]
    return {"format": FORMAT, "clip": None if net.clip is None else plain(net.clip), "layers": layers}


def format_net(net: Net) -> str:
    """The text of the net's file, as one line."""
    return json.dumps(net_to_json(net))
