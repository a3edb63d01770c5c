"""What can be claimed, and the goals that each claim comes to."""
