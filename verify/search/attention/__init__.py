"""Softmax heads that select: which position each attends to, and how little of its weight leaks to the others."""
