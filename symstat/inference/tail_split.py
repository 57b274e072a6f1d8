"""Shortest and unbiased splits of the tails: the range on which a weighted density is highest."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor, factor_list
from symstat.algebra.expressions.size import shortest
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, product, split, terms
from symstat.algebra.signs.deciding import is_nonnegative, is_positive, signs
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.law import Law
from symstat.core.nodes.implicit import Least, is_closed_form
from symstat.probability.laws.tails import centre_of, is_symmetric, quantile


def varying_size(value: sp.Expr, law: Law) -> sp.Expr:
    """The size of a function on the law's support, without its constant factors."""
    here = law.domain.over(law.support)
    value = value.replace(
        sp.Derivative, lambda cdf, by: derivative(cdf, by[0])
    )  # a density not yet worked out
    value = split(factor(normal(value, here)), depends_on(law.variable))[1]
    way = next((way for way in (1, -1) if is_nonnegative(way * value, here)), None)
    return abs(value) if way is None else tidy(way * value, here)


def lower_tail_probability(law: Law, criterion: sp.Expr, level: sp.Expr, work: Work) -> sp.Expr:
    """The probability u below the range of probability `level` on which the criterion is greatest."""
    t, alpha, here = law.variable, 1 - level, law.domain.over(law.support)
    logarithm = normal(sp.log(criterion), here)
    slope = factor(derivative(logarithm, t))
    found = signs(slope, here)
    if found <= {0, 1} or found <= {0, -1}:
        words = ("decreases", "lower") if 1 in found else ("increases", "upper")
        work.note("Monotone", "It never {}, so leave out the {} tail only.", *words)
        return alpha if 1 in found else ZERO
    # The slope changes sign once if some positive multiple of it falls.
    divisor = product(
        (base, -k) for base, k in factor_list(slope)[1] if k.is_negative and is_positive(base, here)
    )
    if not any(direction(factor(slope * scale), t, here) < 0 for scale in (divisor, ONE)):
        raise work.stuck("We cannot show that {} has one peak.", criterion)
    centre = centre_of(law)
    if centre is not None and is_symmetric(criterion, centre, law):
        work.note("Symmetry", "It has one peak, and is symmetric like the law. So the tails are equal.")
        return alpha / 2
    u = sp.Dummy("u", positive=True)
    low, high = (logarithm.xreplace({t: quantile(law, p)}) for p in (u, u + level))
    work.note("One peak", "It has one peak, so one probability {} of the lower tail does that.", u)
    return Least.over(sp.Tuple(low - high), [Range(u, ZERO, alpha)])[0]


def with_one_logarithm(value: sp.Expr) -> sp.Expr:
    """log(0.975) for a sum of logarithms of primes, into which tidying splits the logarithm of a level."""
    logs = {call for call in calls(value, sp.log) if call.args[0].is_Rational}
    if not logs or not is_closed_form(value):
        return value
    parts = terms(value, lambda part: part.has(*logs))
    rest, unit = parts.pop(ONE, ZERO), next(iter(parts.values()), ONE).as_coeff_Mul()[1]
    powers = {key: factor(c / unit) for key, c in parts.items()}
    if not all(key in logs and k.is_Integer for key, k in powers.items()):
        return value
    joined = sp.log(sp.Mul(*(key.args[0] ** k for key, k in powers.items())))
    return shortest([rest + unit * joined, value])
