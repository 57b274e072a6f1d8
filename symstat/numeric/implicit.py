"""Roots and maxima."""
