"""Sums and integrals: cut the range, change the variable, and match each term to a kernel."""
