"""Partial fractions over linear factors."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor, factor_list
from symstat.algebra.expressions.terms import depends_on, linear

_HIGHEST_POLE = 8


def principal_parts(f: sp.Expr, x: sp.Symbol) -> tuple[list[tuple[sp.Expr, sp.Expr, int]], sp.Expr]:
    """A rational function as terms c * line^k, given as (c, line, k) with k < 0, and what is left."""
    orders: dict[sp.Expr, sp.Expr] = {}
    for base, k in factor_list(f)[1]:
        orders[base] = orders.get(base, 0) + k
    parts, rest = [], f
    for base, order in orders.items():
        line = order.is_Integer and -_HIGHEST_POLE <= order < 0 and depends_on(x)(base) and linear(base, x)
        if line:
            (slope, start), regular = line, factor(f / base**order)
            for j in range(-order):
                c = factor(regular.xreplace({x: -start / slope}) / (sp.factorial(j) * slope**j))
                parts.append((c, base, int(j + order)))
                rest, regular = rest - c * base ** (j + order), derivative(regular, x)
    return parts, factor(rest)


def apart(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Partial fractions if f is rational in x, and otherwise f."""
    if not f.is_rational_function(x):
        return f
    parts, rest = principal_parts(f, x)
    return rest + sp.Add(*(c * base**k for c, base, k in parts))
