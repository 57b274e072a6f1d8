"""Expressions taken apart and put together, with no knowledge of where their symbols live."""
