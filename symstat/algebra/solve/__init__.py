"""Equations, inverses and linear dependence."""
