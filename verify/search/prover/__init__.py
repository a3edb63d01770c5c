"""The `Prover` that hints are given, and the ways in which it goes at a goal."""
