"""weightproof: build a network as exact matrices, state what it computes, and prove it or find where it fails."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._names import *  # noqa: F403
else:
    # The names are loaded on first use, so that `python -m verify.kernel` runs nothing from outside the kernel.
    def __getattr__(name: str) -> object:
        names = import_module("._names", __name__)
        if name != "__all__" and name not in vars(names).get("__all__", ()):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(names, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
