"""Integrals and series that find their mass, and say when they diverge."""
