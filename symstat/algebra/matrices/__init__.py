"""Matrices of symbolic size: a normal form, derivatives, sums over a sample, and short forms."""
