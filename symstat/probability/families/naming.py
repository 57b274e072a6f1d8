"""The usual name of a law, read off the shape of its density."""

from __future__ import annotations

from dataclasses import fields, replace

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, coefficients, depends_on, linear
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.calculus.shape import shape_of
from symstat.core.law import Law
from symstat.core.nodes.functions import BetaCDF
from symstat.core.nodes.quantiles import FCDF, TCDF
from symstat.core.steps import Named
from symstat.probability.families.additive import Gamma, recognise


def name_of(law: Law) -> Named | None:
    t, r, domain = law.variable, law.support, law.domain
    if law.atoms or law.off_integers:
        return None
    placed = recognise(law.density, r, domain)
    if placed and (placed.shift, placed.scale) == (0, 1):
        return replace(
            placed.family,
            **{f.name: tidy(getattr(placed.family, f.name), domain) for f in fields(placed.family)},
        ).name()
    f = None if r.discrete else shape_of(law.density, r, domain)
    if f is None or f.rates or f.logs or any(map(depends_on(t), f.powers.values())):
        return None

    def named(name: str, *arguments: sp.Expr) -> Named:
        return Named(name, *(tidy(a, domain) for a in arguments))

    if not f.powers:
        return named("Uniform", r.lower, r.upper)
    if (r.lower, r.upper) == (0, 1) and f.within((t, 1 - t)):
        return named("Beta", f.power(t) + 1, f.power(1 - t) + 1)
    others = [base for base in f.powers if base != t]
    if len(others) != 1 or r.upper != sp.oo:
        return None
    c, line = -f.power(others[0]), linear(others[0], t)
    if r.lower == 0 and line:
        first, second = 2 * (f.power(t) + ONE), 2 * (c - f.power(t) - 1)
        if is_zero(line[0] * second - line[1] * first, domain):
            return named("F", first, second)
        return named("BetaPrime", first / 2, second / 2) if line[0] == line[1] else None
    if found := student(law):
        df, centre, spread = found
        return named("StudentT", df) if centre == 0 and is_zero(spread - df, domain) else None
    return None


def tabled_cdf(law: Law, t: sp.Expr) -> sp.Expr | None:
    """P(W <= t) on the support, in the functions of tables, for one of their laws up to place and scale."""
    y, r, domain = law.variable, law.support, law.domain
    if law.atoms or law.off_integers:
        return None
    if placed := recognise(law.density, r, domain):
        value = placed.family.cdf((t - placed.shift) / placed.scale)
        return 1 - value if placed.scale == -1 and value is not None else value
    f = None if r.discrete else shape_of(law.density, r, domain)
    if f is None or any(map(depends_on(y), f.powers.values())) or f.logs:
        return None
    if (r.lower, r.upper) == (0, sp.oo) and f.within((y,), (1 / y,)) and f.rates:
        return 1 - Gamma(factor(-f.power(y) - 1), factor(-f.rate(1 / y))).cdf(1 / t)
    others = [base for base in f.powers if base != y]
    if f.rates or len(others) != 1:
        return None
    a, c, parts = factor(f.power(y) + 1), factor(-f.power(others[0])), coefficients(others[0], y) or []
    if (r.lower, r.upper) == (0, 1) and others[0] == 1 - y and a != 1:
        return BetaCDF(a, 1 - c, t)
    if (r.lower, r.upper) == (0, sp.oo) and len(parts) == 2 and a != 1:
        return FCDF(factor(2 * a), factor(2 * (c - a)), factor(parts[1] / parts[0] * (c - a) / a) * t)
    if found := student(law):
        df, centre, spread = found
        return TCDF(df, (t - centre) / sp.sqrt(factor(spread / df)))
    return None


def student(law: Law) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """k, m and w, if the density is proportional to (w + (t - m)^2)^(-(k + 1)/2) on the whole line."""
    t, r = law.variable, law.support
    f = (
        None
        if law.discrete or (r.lower, r.upper) != (-sp.oo, sp.oo)
        else shape_of(law.density, r, law.domain)
    )
    if f is None or f.rates or f.logs or len(f.powers) != 1:
        return None
    ((base, k),) = f.powers.items()
    if depends_on(t)(k) or len(parts := coefficients(base, t) or []) != 3:
        return None
    centre = factor(-parts[1] / (2 * parts[2]))
    return factor(-2 * k - 1), centre, factor(parts[0] / parts[2] - centre**2)
