"""The sign of a constant that holds roots or quantiles with no formula, proved by bracketing each."""

from __future__ import annotations

import math

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import order_key
from symstat.algebra.signs.deciding import is_negative, is_nonnegative
from symstat.algebra.signs.enclosure import Ball, enclose
from symstat.core.domain import Domain, Range
from symstat.core.nodes.first_root import FirstRoot
from symstat.core.nodes.implicit import Least
from symstat.core.nodes.quantiles import CDFS, FCDF, TCDF, Tabled, TabledQuantile
from symstat.numeric.evaluate.evaluation import approximate

_RADIUS = sp.Rational(1, 10**12)  # of a bracket, relatively; double precision finds the root well within it


def proved_sign(constant: sp.Expr) -> int | None:
    """1 or -1, when that is proved. Rounded numbers only suggest the brackets."""
    balls: dict[sp.Symbol, Ball] = {}
    rule: dict[sp.Expr, sp.Expr] = {}
    constant = _in_gamma_and_beta(constant)
    for root in sorted(
        (r for r in calls(constant, (Least, TabledQuantile)) if not r.free_symbols and not r.has(FirstRoot)),
        key=order_key,
    ):
        (r, rising), guess = _equation(root), approximate(root, {})
        if math.isfinite(guess):
            middle, radius = sp.Rational(guess), _RADIUS * (1 + abs(sp.Rational(guess)))
            low, high = middle - radius, middle + radius
            above = _sign(low - r.lower) == -1 or _sign(rising.xreplace({r.symbol: low})) == -1
            below = _sign(high - r.upper) == 1 or _sign(rising.xreplace({r.symbol: high})) == 1
            if not (above and below and _sign(high - r.lower) == _sign(r.upper - low) == 1):
                return None
            rule[root] = symbol = sp.Dummy(real=True)
            balls[symbol] = enclose(low, {}).union(enclose(high, {}))
        elif is_nonnegative(rising, Domain((r,))):
            rule[root] = r.lower
        elif is_negative(rising, Domain((r,))):
            rule[root] = r.upper
    ball = enclose(constant.xreplace(rule), balls)
    return 1 if ball > 0 else -1 if ball < 0 else None


def _in_gamma_and_beta(expr: sp.Expr) -> sp.Expr:
    """The chi-square, t and F laws in terms of the two that ball arithmetic has."""

    def defined(call: sp.Expr) -> sp.Expr:
        if isinstance(call, TCDF):
            k, t = call.args
            return (1 + sp.sign(t) * FCDF(1, k, t**2).definition()) / 2
        return call if (same := call.definition()) is None else _in_gamma_and_beta(same)

    return expr.replace(lambda part: isinstance(part, Tabled), defined)


def _equation(root: sp.Expr) -> tuple[Range, sp.Expr]:
    """A range, and a non-decreasing function on it that reaches 0 at the root."""
    if isinstance(root, Least):
        return root.ranges[0], root.equations[0]
    *shapes, p = root.args
    x = sp.Dummy(positive=True)
    return Range(x, *root.ends), CDFS[type(root)](*shapes, x) - p


def _sign(constant: sp.Expr) -> int | None:
    return int(sp.sign(constant)) if constant.is_infinite else proved_sign(constant)
