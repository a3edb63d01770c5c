"""From networks to programs: Lemma 6 and App. C."""
