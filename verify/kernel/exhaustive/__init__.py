"""Concrete weights against a spec, on every input up to a length. No certificate loads it."""
