"""The axioms, and the rules by which lemmas follow from them."""
