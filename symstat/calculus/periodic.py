"""Rational functions of a sine or a cosine, over whole and half periods."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.partial_fractions import principal_parts
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, coefficients, depends_on, linear, product
from symstat.algebra.signs.deciding import is_positive
from symstat.algebra.signs.powers import normal
from symstat.calculus.shape import Shape, is_whole
from symstat.core.domain import Domain, Range

_C, _A = sp.Dummy("c", real=True), sp.Dummy("a", positive=True)


def over_periods(f: Shape, r: Range, domain: Domain) -> sp.Expr | None:
    """The integral of the powers in f, by partial fractions in the wave that its divisors hold."""
    u = r.symbol
    if f.rates or f.logs or r.lower.is_infinite or r.upper.is_infinite:
        return None
    divisors = sp.Tuple(*(base for base, k in f.powers.items() if not is_whole(k)))
    waves = [call for call in calls(divisors, (sp.sin, sp.cos)) if depends_on(u)(call)]
    if len(waves) != 1 or not all(k.is_Integer for k in f.powers.values()):
        return None
    (wave,) = waves
    angle, is_sine = wave.args[0], isinstance(wave, sp.sin)
    if not linear(angle, u):
        return None
    # Counted in half periods from a crest of the wave.
    start, end = (
        factor(angle.xreplace({u: z}) / sp.pi - sp.S.Half * int(is_sine)) for z in (r.lower, r.upper)
    )
    whole = factor((end - start) / 2).is_Integer
    other = sp.cos(angle) if is_sine else sp.sin(angle)
    k = f.power(other)
    if not (whole or (start.is_Integer and end.is_Integer and k.is_even)):
        return None
    g = product((base, j) for base, j in f.powers.items() if base != other).xreplace({wave: _C})
    mean = None if depends_on(u)(g) else _mean(factor(g * (1 - _C**2) ** (k // 2)), domain)
    return None if mean is None else (r.upper - r.lower) * mean * int(bool(k.is_even))


def _mean(g: sp.Expr, domain: Domain) -> sp.Expr | None:
    """The mean of g(cos u), from that of 1/(a + b cos u), which is 1/sqrt(a^2 - b^2), and Wallis's."""
    fractions, rest = principal_parts(g, _C)
    weights = coefficients(rest, _C) if rest != 0 else []
    if weights is None:
        return None
    value = sp.Add(*(w * sp.binomial(j, j // 2) / 2**j for j, w in enumerate(weights) if j % 2 == 0))
    for c, line, k in fractions:
        b, a = linear(line, _C) or (ZERO, ZERO)
        if not is_positive(a, domain):
            a, b, c = -a, -b, c * (-1) ** -k
        if not all(is_positive(factor(a + way * b), domain) for way in (1, -1)):
            return None
        mean = 1 / sp.sqrt(_A**2 - b**2)
        for j in range(1, -k):
            mean = -derivative(mean, _A) / j
        value += c * normal(mean.xreplace({_A: a}), domain)
    return value
