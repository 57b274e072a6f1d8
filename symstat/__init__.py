"""Symbolic derivations for mathematical statistics."""
