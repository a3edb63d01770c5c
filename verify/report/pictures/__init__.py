"""Drawings: of matrices, of graphs, and the figures that claims give."""
