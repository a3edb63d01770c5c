from dataclasses import asdict
from fractions import Fraction

import click

from ...codes import PrefixCode
from ...codes.audit import Audit, audit, dense_value_bits, slots
from ...formats.nets import read_net
from ...graphs.parameters import Unit
from ...kernel.looped.nets import Net
from ...support.files import PICTURE, Output
from .._common import OutputFile, emit, json_option
from ._code import bound_option, clip_option, delta_option


@click.command()
@click.argument("file")
@click.option("--svg", type=OutputFile(PICTURE), help="Also draw the parameter graph, with the dead part in grey.")
@delta_option
@bound_option
@clip_option
@json_option
def command(
    file: str, svg: Output | None, delta: Fraction, bound: Fraction, clip: Fraction | None, as_json: bool
) -> None:
    """Count the address space of one net: what it declares, what pruning leaves, and the bits of its code.

    The constants of the code are those of `net encode`. FILE may be - for standard input.
    """
    code, net = PrefixCode(delta, bound, clip), read_net(file)
    counts, live = audit(net, code)
    if svg:
        svg.write(picture(net, counts, live))
    emit(as_json, asdict(counts), table(net, code, counts))


def table(net: Net, code: PrefixCode, counts: Audit) -> str:
    W = counts.live_nonzeros
    widths, column = code.widths(W), max(len("declared"), len(f"{max(counts.nonzeros, counts.units):,}"))
    rows = [
        ("non-zeros", counts.nonzeros, W, "on a walk from the bias to a channel"),
        ("units", counts.units, counts.live_units, "with the three channels, and without the bias"),
        ("layers", counts.layers, counts.live_layers, "without the leading ones that pruning leaves empty"),
    ]
    fields = f"layer {widths.layer}, source {widths.unit}, target {widths.unit}, value {widths.value}"
    bits = len(f"{max(counts.code_bits, counts.dense_bits):,}")
    return "\n".join(
        [
            f"{'':11}{'declared':>{column}}  {'live':>{column}}",
            *(f"{name:11}{whole:{column},}  {live:{column},}  {note}" for name, whole, live, note in rows),
            "",
            f"code_bits   {counts.code_bits:{bits},}  = {widths.gamma + widths.layer} for the header"
            + f" + {W:,} x {sum(widths.fields)} for the tuples ({fields})" * bool(W),
            f"dense_bits  {counts.dense_bits:{bits},}  = {slots(net):,} x {dense_value_bits(code)}"
            " for every weight and bias of the declared shape, zero or not",
        ]
    )


def picture(net: Net, counts: Audit, live: set[Unit]) -> bytes:
    from ...report.pictures.graphs import layer_bars, parameter_graph, too_large
    from ...report.pictures.svg import svg_file

    caption = [
        f"Live: {counts.live_nonzeros:,} of {counts.nonzeros:,} non-zeros, {counts.live_units:,} of {counts.units:,}"
        f" units, {counts.live_layers:,} of {counts.layers:,} layers"
    ]
    if why := too_large(net):
        return svg_file(layer_bars(net, live), [*caption, f"By layer, since {why}"])
    return svg_file(parameter_graph(net, live), caption)
