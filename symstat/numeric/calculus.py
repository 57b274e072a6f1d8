"""Sums, integrals and derivatives."""
