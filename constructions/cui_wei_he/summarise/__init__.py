"""The summarising manager is a finite automaton: section 3.2 and Proposition 5.1."""
