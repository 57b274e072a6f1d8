"""Roots of equations, and the ends of sets."""
