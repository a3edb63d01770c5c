"""The concrete nets of this paper's constructions, for checks that apply to every net."""

from verify.looped import Net, concrete

from .binary import permutation_binary, shuffled
from .permutation import permutation
from .precision import counter_net, rational_net
from .programs.loader import gate_net, routing_net
from .programs.universal import universal


def shipped_nets() -> dict[str, Net]:
    """Each construction at one or two sizes."""
    return {
        "permutation, N = 3": concrete(permutation((2, 0, 1))),
        "permutation, N = 16": concrete(permutation(shuffled(16))),
        "permutation-binary, N = 8": concrete(permutation_binary()),
        "permutation-binary, N = 64": concrete(permutation_binary(shuffled(64))),
        "gate": concrete(gate_net),
        "routing": concrete(routing_net(), length=4, program=[1, 0, 1, 1]),
        "rational weight": concrete(rational_net, n=3, s=[1, 0, 1]),
        "rescaled counter": concrete(counter_net(2)),
        "universal": concrete(universal()),
    }
