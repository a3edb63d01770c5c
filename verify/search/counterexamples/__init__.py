"""The smallest point at which a statement fails."""
