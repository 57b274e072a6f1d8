"""Convergence of a whole integrand or summand, for when that of its terms does not settle it."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.asymptotics import S, diverges, integrable, leading, towards
from symstat.algebra.conditions import require
from symstat.algebra.derivative import derivative
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor, factor_list
from symstat.algebra.signs import decide
from symstat.algebra.special import calls
from symstat.algebra.terms import ZERO, base_and_exponent, holding, linear, split
from symstat.algebra.tidy import tidy
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.steps import Chain

REASON = "which ensures convergence"
EPSILON = sp.Dummy("epsilon", positive=True)


def require_convergence(work: Work, f: sp.Expr, r: Range, domain: Domain) -> bool:
    """Require what the ends of the range need; say whether both were understood. Divergence is raised."""
    x, understood = r.symbol, True
    for end, side in ((r.lower, 1), (r.upper, -1)):
        if r.discrete and not end.is_infinite:
            continue
        near = _without_waves(f, x) if end.is_infinite and not r.discrete else f
        term = leading(near.xreplace(towards(x, end, side)) / (1 if end.is_infinite else S**2), domain)
        needs = None if term is None else integrable(term, domain)
        if term is not None and diverges(term, domain):
            distance = -side * x if end.is_infinite else 1 / (side * (x - end))
            like = (term.coefficient * term.scale() * (1 if end.is_infinite else S**2)).xreplace(
                {S: distance}
            )
            kind = "series" if r.discrete else "integral"
            work.note(
                "Comparison test",
                "As {} tends to {}, the whole term behaves as follows, so the {} does not "
                "converge absolutely.",
                x,
                end,
                kind,
                display=Chain(near, tidy(like, domain.over(r)), relation="~"),
            )
            raise work.impossible("The {} diverges at {}.", kind, end)
        if needs is None or decide(needs, domain) is False:
            understood = False
        else:
            domain = require(work, needs, domain, REASON)
    return understood


def _without_waves(f: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """A factor such as sin(x) is bounded, and often away from 0, so it does not affect convergence."""

    def is_wave(part: sp.Expr) -> bool:
        base, k = base_and_exponent(part)
        return isinstance(base, (sp.sin, sp.cos)) and bool(k.is_Integer and k > 0 and linear(base.args[0], x))

    return split(f, lambda part: holding(x)(part) and is_wave(part))[0]


def at_zero(expr: sp.Expr, domain: Domain) -> sp.Expr | None:
    """The limit as EPSILON tends to 0 of an expression in Gamma and polygamma whose poles there cancel."""
    rule = {}
    for call in filter(holding(EPSILON), calls(expr, (sp.gamma, sp.polygamma))):
        z = call.args[-1]
        start = factor(z.xreplace({EPSILON: ZERO}))
        if start.is_Integer and start <= 0:
            below = [factor(z - start) + j for j in range(start, 1)]
            if isinstance(call, sp.gamma):
                rule[call] = sp.gamma(below[-1] + 1) / sp.Mul(*below)
            else:
                m = call.args[0]
                steps = sp.Add(*(w ** (-m - 1) for w in below))
                rule[call] = sp.polygamma(m, below[-1] + 1) - (-1) ** m * sp.factorial(m) * steps
    expr = expr.xreplace(rule)
    order = max(-sum(k for base, k in factor_list(expr)[1] if base == EPSILON), 0)
    expr = factor(expr * EPSILON**order)
    for _ in range(order):
        expr = derivative(expr, EPSILON)
    value = expr.xreplace({EPSILON: ZERO}) / sp.factorial(order)
    return None if value.has(sp.nan, sp.zoo, sp.oo, sp.Derivative) else normal(value, domain)
