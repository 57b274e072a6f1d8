"""Means, variances and probabilities of statistics."""
