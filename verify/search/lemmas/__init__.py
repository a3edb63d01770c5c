"""One lemma at a time: the facts that it brings in, and the moves that answer z3's countermodels."""
