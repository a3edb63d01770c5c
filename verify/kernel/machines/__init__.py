"""Context managers, Turing machines and simulation. Only statements about them load it."""
