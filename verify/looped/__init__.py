"""Looped ReLU nets: write one for all sizes, state what it does, and make, save and run its concrete weights."""

from ..formats.nets import format_net, read_net
from ..kernel.looped.loops import Loop, LoopedNet
from ..kernel.looped.nets import Affine, Net, Trace, run
from ..search.looped.invariants import count, first_iteration, invariant, proportional
from ..search.looped.nonhalting import decide
from .instances import concrete, fixed
from .stating import loop, looped_net, misfits, nonzeros, prints, state, state_is
from .transformer import LoopedTransformer

__all__ = [
    "Affine",
    "Loop",
    "LoopedNet",
    "LoopedTransformer",
    "Net",
    "Trace",
    "concrete",
    "count",
    "decide",
    "first_iteration",
    "fixed",
    "format_net",
    "invariant",
    "loop",
    "looped_net",
    "misfits",
    "nonzeros",
    "prints",
    "proportional",
    "read_net",
    "run",
    "state",
    "state_is",
]
