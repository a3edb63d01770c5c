"""Statements and counterexamples for people to read, as text and as LaTeX. None of it is trusted."""
