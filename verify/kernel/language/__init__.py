"""Terms, functions and matrices: the immutable values that statements are made of."""
