"""A proof built lemma by lemma, from instances of the facts so far."""
