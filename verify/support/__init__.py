"""Plumbing that every command shares: files, progress, workers and settings."""
