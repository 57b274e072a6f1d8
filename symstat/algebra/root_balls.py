"""The sign of a constant that holds roots with no formula, proved by bracketing each root."""

from __future__ import annotations

import math

import sympy as sp

from symstat.algebra.enclosure import Ball, enclose
from symstat.algebra.signs import is_negative, is_nonnegative
from symstat.algebra.special import calls
from symstat.algebra.terms import order_key
from symstat.core.domain import Domain
from symstat.core.implicit import Least
from symstat.numeric.evaluation import approximate

_RADIUS = sp.Rational(1, 10**12)  # of a bracket, relatively; double precision finds the root well within it


def proved_sign(constant: sp.Expr) -> int | None:
    """1 or -1, when that is proved. Rounded numbers only suggest the brackets."""
    balls: dict[sp.Symbol, Ball] = {}
    rule: dict[sp.Expr, sp.Expr] = {}
    for root in sorted((r for r in calls(constant, Least) if not r.free_symbols), key=order_key):
        (r,), (rising,), guess = root.ranges, root.equations, approximate(root, {})
        if math.isfinite(guess):
            middle, radius = sp.Rational(guess), _RADIUS * (1 + abs(sp.Rational(guess)))
            low, high = middle - radius, middle + radius
            above = _sign(low - r.lower) == -1 or _sign(rising.xreplace({r.symbol: low})) == -1
            below = _sign(high - r.upper) == 1 or _sign(rising.xreplace({r.symbol: high})) == 1
            if not (above and below and _sign(high - r.lower) == _sign(r.upper - low) == 1):
                return None
            rule[root] = sp.Dummy(real=True)
            balls[rule[root]] = enclose(low, {}).union(enclose(high, {}))
        elif is_nonnegative(rising, Domain((r,))):
            rule[root] = r.lower
        elif is_negative(rising, Domain((r,))):
            rule[root] = r.upper
    ball = enclose(constant.xreplace(rule), balls)
    return 1 if ball > 0 else -1 if ball < 0 else None


def _sign(constant: sp.Expr) -> int | None:
    return int(sp.sign(constant)) if constant.is_infinite else proved_sign(constant)
