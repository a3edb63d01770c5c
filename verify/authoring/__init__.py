"""What a user writes with: unknowns, blocks, statements, claims and hints."""
