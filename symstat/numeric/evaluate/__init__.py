"""Expressions as numbers: in mpmath, on arrays of doubles, and in balls."""
