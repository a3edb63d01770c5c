"""What a user writes with: unknowns, blocks, statements, claims and hints."""

from ..kernel.language.matrices import Block
from .lambdas import entry_term

Block.entry_term = staticmethod(entry_term)
