"""Exact numbers, and the value of a term."""
