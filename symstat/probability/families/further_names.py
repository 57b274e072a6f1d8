"""Names for the laws that come of moving, inverting, cutting or mixing a standard one."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, coefficients, depends_on
from symstat.algebra.signs.deciding import is_negative, is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.calculus.shape import Shape, shape_of
from symstat.calculus.summands import term_of
from symstat.core.law import Law
from symstat.core.steps import Chain, Named
from symstat.probability.families.additive import recognise
from symstat.probability.families.naming import student


def further_name(law: Law) -> Named | None:
    """The name of a law that `name_of` does not know. The arguments are not yet tidied."""
    t, r, domain = law.variable, law.support, law.domain
    if law.atoms or law.off_integers or r.values is not None:
        return None
    if (placed := recognise(law.density, r, domain)) and placed.scale == 1:
        name = placed.family.name()
        return Named(f"Shifted{name.name}", *name.arguments, _given("shift", placed.shift))
    if r.discrete:
        return _beta_binomial(law)
    f = shape_of(law.density, r, domain)
    if f.logs or any(map(depends_on(t), f.powers.values())):
        return None
    return _with_exponential(f, law) if f.rates else _of_powers(f, law)


def _given(name: str, value: sp.Expr) -> Chain:
    return Chain(Named(name), factor(value))


def _with_exponential(f: Shape, law: Law) -> Named | None:
    t, r = law.variable, law.support
    if (r.lower, r.upper) == (0, sp.oo) and f.within((t,), (1 / t,)):
        return Named("InverseGamma", factor(-f.power(t) - 1), _given("scale", -f.rate(1 / t)))
    if f.within((), (t, t**2)) and is_negative(f.rate(t**2), law.domain):
        variance = factor(-1 / (2 * f.rate(t**2)))
        return Named("TruncatedNormal", factor(f.rate(t) * variance), variance, r)
    shape, rate = factor(f.power(t) + 1), factor(-f.rate(t))
    if (
        f.within((t,), (t,))
        and shape != 1
        and is_positive(shape, law.domain)
        and is_positive(rate, law.domain)
    ):
        return Named("TruncatedGamma", shape, _given("rate", rate), r)
    return None


def _of_powers(f: Shape, law: Law) -> Named | None:
    t, r = law.variable, law.support
    if len(f.powers) != 1 or r.upper != sp.oo:
        return None
    ((base, k),) = f.powers.items()
    parts = coefficients(base, t) or []
    if base == t:
        return Named("Pareto", factor(-k - 1), _given("scale", r.lower))
    if len(parts) == 2 and r.lower == 0:
        return Named("Lomax", factor(-k - 1), _given("scale", parts[0] / parts[1]))
    if found := student(law):
        df, centre, spread = found
        scale = normal(sp.sqrt(factor(spread / df)), law.domain)
        return Named("StudentT", df, _given("location", centre), _given("scale", scale))
    return None


def _beta_binomial(law: Law) -> Named | None:
    """The pmf is proportional to Gamma(t + a) Gamma(m - t + b)/(t! (m - t)!)."""
    r, t = law.support, law.variable
    term = term_of(law.density, r, law.domain) if r.lower == ZERO and r.upper != sp.oo else None
    if term is None or term.z != 1 or depends_on(t)(term.polynomial):
        return None
    parts = [[*sides.elements()] for sides in (+term.rising, -term.rising, +term.falling, -term.falling)]
    if any(len(part) != 1 for part in parts):
        return None
    (a,), (one,), (top,), (end,) = parts
    if one != ONE or not is_zero(end - r.upper - 1, law.domain):
        return None
    return Named("BetaBinomial", r.upper, factor(a), factor(top - r.upper))
