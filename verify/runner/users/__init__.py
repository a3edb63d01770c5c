"""Finding users' code, and running it where it cannot spoil a run."""
