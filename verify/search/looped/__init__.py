"""Invariants of looped nets, and reasons why one never halts."""
