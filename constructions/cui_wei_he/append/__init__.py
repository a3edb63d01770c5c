"""The appending manager is a linear-space machine: Propositions 5.2 and 5.4."""
