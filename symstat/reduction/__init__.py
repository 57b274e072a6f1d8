"""Sufficiency, minimality, exponential form, completeness and ancillarity."""
