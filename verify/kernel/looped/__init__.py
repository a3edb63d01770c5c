"""Looped nets and statements about them. Only those statements load it."""
