"""Integrals that no change of variable settles, but a primitive does."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, depends_on, product, symbols
from symstat.algebra.limits.asymptotics import limits
from symstat.algebra.signs.deciding import is_continuous, is_nonnegative, is_positive, signs
from symstat.algebra.signs.powers import factors, normal
from symstat.calculus.pieces import Answer
from symstat.calculus.termwise import unevaluated
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.steps import Chain

Integrate = Callable[[sp.Expr, Range, Domain], Answer]


def of_a_power(f: sp.Expr, r: Range, domain: Domain) -> Answer | None:
    """The integral of G^k G' is G^(k + 1)/(k + 1), even where G cannot be inverted."""
    x, inside = r.symbol, domain.over(r)
    found = factors(f, inside)
    for base, k in found.items():
        if not (base.is_Add and base.has(x)) or k.has(x) or len(shape := symbols(k)) != 1:
            continue
        (a,) = shape  # the factors of G are those whose exponents hold it
        shares = {b: factor(derivative(j, a) / derivative(k, a)) for b, j in found.items() if (b**j).has(x)}
        g = product((b, share) for b, share in shares.items() if share != 0)
        rest = product((b, sp.expand(j - k * shares.get(b, ZERO))) for b, j in found.items())
        if g.has(a) or (slope := derivative(g, x)) == 0 or depends_on(x)(c := factor(rest / slope)):
            continue
        if not (is_positive(k + 1, domain) and is_continuous(g, x, inside)):
            continue
        if (ends := limits(g, r, domain)) is None or any(end.is_infinite for end in ends):
            continue
        low, high = (ZERO if factor(end) == 0 else sp.expand(end) ** (k + 1) for end in ends)
        work, value = Work(), c * (high - low) / (k + 1)
        work.note(
            "Power rule",
            "This is a power of {} times its derivative.",
            g,
            display=Chain(unevaluated(f, r), value),
        )
        return work.done(value)
    return None


def by_parts(f: sp.Expr, r: Range, domain: Domain, integrate: Integrate) -> Answer | None:
    """With T(x) the integral of g from x, that of x g(x) from a is a T(a) plus that of T.

    It is tried where g is a ratio in exponentials. As g keeps its sign, Tonelli's theorem applies.
    """
    x = r.symbol
    g = factor(f / x)
    bare = g.xreplace({call: sp.Dummy() for call in calls(g, sp.exp)})
    if r.lower.is_infinite or bare.has(x) or not bare.is_rational_function(*bare.atoms(sp.Dummy)):
        return None
    if signs(g, domain.over(r)) >= {-1, 1}:
        return None
    y = sp.Dummy("y", real=True, positive=is_nonnegative(r.lower, domain) or None)
    span, work = Range(y, r.lower, r.upper), Work()
    inner = integrate(g, Range(x, y, r.upper), domain.over(span))
    if not is_closed_form(inner.value) or any(c.relation.has(y) for c in inner.conditions):
        return None
    tail = normal(work.use(inner, routine=True), domain.over(span))
    whole = ZERO if r.lower == 0 else work.use(integrate(g, r, domain), routine=True)
    work.note("Integration by parts", "The integral of {} from {} is {}.", g, y, tail)
    return work.done(r.lower * whole + work.use(integrate(tail, span, domain)))


def along_edges(f: sp.Expr, ranges: Sequence[Range], domain: Domain) -> sp.Expr | None:
    """By Euler's identity, a function of degree k on a rectangle at 0 integrates as its two far edges do.

    This returns the one integrand, in the first variable from 0 to its end. It is tried on a root of a sum.
    """
    if len(ranges) != 2 or any(r.discrete or r.lower != 0 or r.upper.is_infinite for r in ranges):
        return None
    (x, a), (y, b) = ((r.symbol, r.upper) for r in ranges)
    roots = [
        p
        for p in calls(f, sp.Pow)
        if p.base.is_Add and p.base.has(x) and p.base.has(y) and p.exp.is_Rational and p.exp.q == 2
    ]
    inside = domain.over(ranges[0]).over(ranges[1])
    if b.has(x) or not any(p.base.has(x**2) for p in roots) or not f.is_algebraic_expr(x, y):
        return None
    degree = factor((x * derivative(f, x) + y * derivative(f, y)) / f)
    if not degree.is_Rational or degree <= -2 or not is_nonnegative(f, inside):
        return None
    return b * (f.xreplace({y: b}) + f.xreplace({x: a, y: b * x / a})) / (degree + 2)
