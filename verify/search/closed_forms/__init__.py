"""A closed form for each activation, guessed with sympy and proved as a lemma."""
