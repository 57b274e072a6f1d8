"""What can be asked of a law: its density, distribution function, quantiles and moments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import sympy as sp

from symstat.algebra.conditions import require, under
from symstat.algebra.derivative import derivative
from symstat.algebra.enclosure import sign_at
from symstat.algebra.inversion import rising_root
from symstat.algebra.points import draw
from symstat.algebra.signs import decide, is_continuous, is_nonnegative
from symstat.algebra.size import shortest
from symstat.algebra.special import calls
from symstat.core.claims import OfLaw
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.functions import Expected, Indicator, Probability, Variance
from symstat.core.implicit import Root, is_closed_form
from symstat.core.steps import Chain, Named
from symstat.probability.coordinates import Coordinate, average
from symstat.probability.finishing import finished
from symstat.probability.law import Law, law_of
from symstat.probability.naming import tabled_cdf
from symstat.probability.pieces import at_most

Answer = Derivation[sp.Expr]
What = Literal["pdf", "cdf", "quantile", "mean", "variance"]


def pdf(derived: Derivation[Law], at: sp.Expr) -> Answer:
    law = derived.value

    def compute(work: Work) -> sp.Expr:
        inside = Indicator(law.support.relation(at))
        if law.support.integer:
            inside *= Indicator(sp.Eq(sp.floor(at), at))
        return inside and inside * law.density.xreplace({law.variable: at})

    return _question(derived, "pdf", at, Named("f", at), compute)


def cdf(derived: Derivation[Law], at: sp.Expr) -> Answer:
    law = derived.value
    label = Probability(sp.Le(law.statistic, at, evaluate=False)) if law.given is None else Named("F", at)

    def compute(work: Work) -> sp.Expr:
        value, r = finished(below(law, at, law.domain, work), law.domain), law.support
        if (
            law.discrete
            or law.atoms
            or r.upper == sp.oo
            or not value.has(Indicator)
            or not decide(at > r.lower, law.domain)
        ):
            return value
        # Beyond the top of the support it stays at its value there.
        t = sp.Dummy(**law.variable.assumptions0)
        inside = law.domain.over(replace(r, symbol=t))
        return shortest(
            [value, finished(below(law, t, inside, Work()), inside).xreplace({t: sp.Min(at, r.upper)})]
        )

    return _question(derived, "cdf", at, label, compute)


def mean(derived: Derivation[Law]) -> Answer:
    law = derived.value
    label = Expected(law.statistic) if law.given is None else Expected(law.statistic, law.given)
    return _question(derived, "mean", None, label, lambda work: _mean(law, lambda t: t, law.domain, work))


def variance(derived: Derivation[Law]) -> Answer:
    law = derived.value

    def compute(work: Work) -> sp.Expr:
        return _mean(law, lambda t: t**2, law.domain, work) - _mean(law, lambda t: t, law.domain, work) ** 2

    return _question(
        derived, "variance", None, Variance(law.statistic) if law.given is None else Named("v"), compute
    )


def quantile(derived: Derivation[Law], p: sp.Expr) -> Answer:
    law = derived.value
    if decide(sp.And(p > 0, p < 1), law.domain) is False:
        raise InputError(f"A quantile needs a probability strictly between 0 and 1, not {p}.")

    def compute(work: Work) -> sp.Expr:
        domain = require(work, sp.And(p > 0, p < 1), law.domain, "for a probability")
        if law.atoms or law.discrete != law.support.discrete:
            return _rising_image(law, p, domain, work)
        return _quantile(law, p, domain, work)

    return _question(derived, "quantile", p, Named("Q", p), compute)


def _rising_image(law: Law, p: sp.Expr, domain: Domain, work: Work) -> sp.Expr:
    """A continuous function that never falls takes quantiles to quantiles, as sum(X) to Xbar."""
    w, coordinates = law.source or (None, ())
    if w is not None and len(coordinates) == 1:
        (c,) = coordinates
        hull = domain.over(Range(c.symbol, c.range.lower, c.range.upper))
        if is_continuous(w, c.symbol, hull) and is_nonnegative(derivative(w, c.symbol), hull):
            work.note("Quantile", "{} never falls as {} rises, so it keeps quantiles.", w, c.symbol)
            inner = law_of(c.symbol, coordinates, law.domain).value
            return w.xreplace({c.symbol: _quantile(inner, p, domain, work)})
    raise work.stuck("Quantiles of this law, which has atoms off the integers, are not available.")


def _quantile(law: Law, p: sp.Expr, domain: Domain, work: Work) -> sp.Expr:
    r, q = law.support, sp.Dummy("q", **law.variable.assumptions0)
    inside = replace(r, symbol=q)
    reached = tabled_cdf(law, q)
    if reached is None:
        reached = finished(below(law, q, domain.over(inside), work), domain.over(inside))
    text = "It is the least {} at which this reaches {}."
    work.note("Quantile", text, q, p, display=Chain(Named("F", q), reached))
    if r.values:
        steps = zip(r.values, r.values[1:], strict=False)
        return r.lower + sp.Add(*((b - a) * Indicator(reached.xreplace({q: a}) < p) for a, b in steps))
    root = None if r.integer else rising_root(reached - p, inside, domain)
    if root is not None:
        return root
    gaps = (sign_at(law.density, point) == 0 for point in draw(domain.over(r), 24))
    if not r.discrete and calls(law.density, Indicator) and any(gaps):
        raise work.stuck("The density is 0 on part of its range, where the quantile may not be unique.")
    return Root.over(sp.Tuple(reached - p), [inside])[0]


def below(law: Law, at: sp.Expr, domain: Domain, work: Work) -> sp.Expr:
    """P(W <= at)."""
    r, (w, coordinates) = law.support, law.source or (None, ())
    if len(coordinates) != 1 or w != coordinates[0].symbol or coordinates[0].cdf is None or r.values:
        return _mean(law, lambda t: Indicator(t <= at), domain, work)
    inside = Indicator(
        sp.And(
            at_most(r.lower, at) if r.discrete or r.lower == -sp.oo else at > r.lower,
            r.upper == sp.oo or at < r.upper,
        )
    )
    value = inside and inside * coordinates[0].cdf.xreplace({w: sp.floor(at) if r.discrete else at})
    return value + Indicator(at_most(r.upper, at))


def _mean(law: Law, g: Callable[[sp.Expr], sp.Expr], domain: Domain, work: Work) -> sp.Expr:
    """From the one variable behind the law, or else from its density if that is in closed form."""
    direct = law.discrete == law.support.discrete
    if law.source and len(law.source[1]) == 1:
        found = average(g(law.source[0]), law.source[1], domain)
        if is_closed_form(found.value):
            return work.use(found)
    if law.source and not (direct and is_closed_form(law.density)):
        return work.use(average(g(law.source[0]), law.source[1], domain))
    if not direct:
        raise work.stuck("The values of this law are not the whole numbers, and we cannot sum over them.")
    spread = work.use(average(g(law.variable), [Coordinate(law.support, law.density)], domain))
    return spread + sp.Add(*(g(point) * mass for point, mass in law.atoms))


def _question(
    derived: Derivation[Law],
    what: What,
    at: sp.Expr | None,
    label: object,
    compute: Callable[[Work], sp.Expr],
) -> Answer:
    work = Work()
    law = work.use(derived)
    value = finished(compute(work), under(law.domain, work))
    work.note("Result", "", display=Chain(label, value))
    return work.done(value, OfLaw(what, law.statistic, law.given, at))
