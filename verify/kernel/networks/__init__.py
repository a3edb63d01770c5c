"""Networks as data, their one forward pass, and its back ends."""
