"""The vector graph, the transformers that come to one, and its back ends in the logic and in exact numbers."""
