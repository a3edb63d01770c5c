"""From programs to networks: Lemma 5, with App. A and B."""
