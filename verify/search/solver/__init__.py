"""One lemma in z3, and its answer turned into steps that the kernel can check."""
