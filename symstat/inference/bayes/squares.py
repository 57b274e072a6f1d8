"""Recognising squared error, with any weight."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import coefficients


def as_square(cost: sp.Expr, d: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """The weight and the target, if the loss is weight * (d - target)^2."""
    parts = coefficients(cost, d)
    if not parts or len(parts) != 3 or factor(parts[1] ** 2 - 4 * parts[0] * parts[2]) != 0:
        return None
    return factor(parts[2]), factor(-parts[1] / (2 * parts[2]))
