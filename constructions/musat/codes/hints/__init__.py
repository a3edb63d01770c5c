"""The proofs of the claims about pruning and the code. They guide the search, and nothing here is trusted."""
