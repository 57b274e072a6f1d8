"""Formulas in vectors and matrices, in numbers."""
