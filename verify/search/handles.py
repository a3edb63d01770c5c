"""From a value that a hint holds to the function that it stands for in a proof."""

from ..kernel.errors import Malformed
from ..kernel.language.terms import Call, Function, Symbol
from ..kernel.networks.logic import Logic
from ..kernel.statements.worlds import Activation


def symbol_of(handle: Function) -> Symbol:
    """An activation is defined last, as a call of the network's own function."""
    if not isinstance(handle, Activation):
        return handle.symbol
    handle.define(logic := Logic({}))
    (defined,) = logic.definitions[-1]
    if isinstance(defined.body, Call) and len(defined.body.args) == len(defined.params):
        return defined.body.function.symbol
    if handle.symbol.takes and not isinstance(defined.body, Call):
        raise Malformed(f"{handle.symbol} is zero, since nothing has written that block yet")
    return handle.symbol
