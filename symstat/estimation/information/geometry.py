"""Entropy, and distance in the metric of the Fisher information."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on
from symstat.algebra.limits.asymptotics import limits
from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.signs.deciding import is_positive, range_of
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.normal_form import log_density
from symstat.core.claims.estimation import InfiniteInformation, MovingEdge
from symstat.core.claims.limits import (
    Distance,
    Entropy,
    NoEntropySlope,
)
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Expected
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Total
from symstat.core.outcomes import answer_or_refusal
from symstat.core.steps import Chain, Named
from symstat.estimation.information.differentiability import interior
from symstat.estimation.information.fisher import information_matrix, stated_information, variance_stabilizer
from symstat.probability.laws.coordinates import Pool
from symstat.probability.laws.finishing import simplified
from symstat.probability.moments.cumulants import mean_of


def entropy(e: Experiment) -> Derivation[sp.Expr]:
    """Minus the mean log-density of the sample, in nats."""
    work, value = Work(), ZERO
    for sample in e.samples:
        log_f = log_density(sample, e.full_domain)
        one = simplified(work.use(mean_of(-log_f, sample, e.domain)), under(e.full_domain, work))
        work.note("Entropy", "For one observation,", display=Chain(Expected(-log_f), one))
        value += Pool(sample).add(one) if is_closed_form(one) else Total(one, sample.size)
    value = simplified(value, under(e.full_domain, work))
    work.note("Additivity", "Entropy adds over independent observations.", display=Chain(Named("H"), value))
    return concluded(work, value, e.domain, Entropy())


def entropy_slope(e: Experiment) -> Derivation[sp.Expr]:
    """De Bruijn's identity: as N(0, t) noise is added, the entropy starts to rise at half the information."""
    work, value, shift = Work(), ZERO, sp.Dummy("c", real=True)
    for sample in e.samples:
        for r in sample.support:
            if r.discrete:
                raise work.refuse(
                    NoEntropySlope(r.symbol),
                    "De Bruijn's identity needs a density, and {} is discrete.",
                    r.symbol,
                )
            back = {r.symbol: r.symbol - shift}
            support = tuple(
                replace(q, lower=q.lower + shift, upper=q.upper + shift)
                if q == r
                else replace(q.xreplace(back), symbol=q.symbol)
                for q in sample.support
            )
            moved = sample.with_density(sample.density.xreplace(back), support)
            shifted = Experiment((moved,), (Range(shift),), e.known + e.params)
            found = answer_or_refusal(partial(information_matrix, shifted), InfiniteInformation, MovingEdge)
            if isinstance(found, NotApplicable):
                text = "The information for a shift of {} is infinite, and so is the slope."
                raise work.refuse(NoEntropySlope(r.symbol), text, r.symbol).after(found)
            one = work.use(found, routine=True)[0].xreplace({shift: ZERO})
            work.note("Information", "For a shift of {}, it is", r.symbol, display=Chain(Named("J"), one))
            value += one / 2
    value = simplified(value, under(e.full_domain, work))
    text = (
        "Add independent normal noise of variance t to each value. At t = 0 the entropy"
        " increases at half of J."
    )
    work.note("De Bruijn's identity", text, display=value)
    return concluded(work, value, e.domain, Entropy(slope=True))


def fisher_rao_distance(e: Experiment, other: tuple[sp.Expr, ...]) -> Derivation[sp.Expr]:
    """The length of the shortest path to another member, where the information is the metric."""
    work, there = Work(), dict(zip(e.theta, other, strict=True))
    metric = work.use(information_matrix(e), routine=True)
    domain = under(interior(e).full_domain, work)
    shown = stated_information(e, metric)
    work.note("Fisher-Rao metric", "Lengths are measured by the information.", display=shown)
    if not depends_on(*e.theta)(sp.Tuple(*metric)) and not any(
        r.bound_symbols & set(e.theta) for r in e.params
    ):
        step = sp.Matrix([there[p] - p for p in e.theta])
        work.note("Flat metric", "The information is constant, so the shortest path is straight.")
        value = normal(sp.sqrt(factor((step.T * metric * step)[0])), domain)
    elif len(other) == 1 and len(e.samples) == 1 and not e.samples[0].covariates:
        g = work.use(variance_stabilizer(e))
        work.note("Arc length", "In one dimension the distance is the change in that function.")
        value = sp.sqrt(e.samples[0].size) * abs(tidy(g.xreplace(there) - g, domain))
    else:
        value = _on_the_simplex(e, there, work) or _hyperbolic(e, metric, there, domain, work)
    work.note("Result", "", display=Chain(Named("d"), value))
    return concluded(work, value, e.domain, Distance(other))


def _on_the_simplex(e: Experiment, there: dict[sp.Symbol, sp.Expr], work: Work) -> sp.Expr | None:
    """Where the parameters are all the cell probabilities but one, their roots lie on a sphere."""
    sample, *more = e.samples
    points = sample.support[0].points() if len(sample.columns) == 1 and not more else None
    cells = [
        factor(normal(sample.density.xreplace({sample.variables[0]: v}), e.domain)) for v in points or ()
    ]
    whole = all(
        r.lower == 0 and is_zero(r.upper - 1 + sp.Add(*e.theta[:i]), e.domain) for i, r in enumerate(e.params)
    )
    if not (whole and len(cells) == len(e.theta) + 1 and set(e.theta) <= set(cells)):
        return None
    work.note(
        "Sphere",
        "Twice the roots of the probabilities lie on a sphere, whose shortest paths are great circles.",
    )
    return 2 * sp.sqrt(sample.size) * sp.acos(sp.Add(*(sp.sqrt(p * p.xreplace(there)) for p in cells)))


def _hyperbolic(
    e: Experiment, metric: sp.MatrixBase, there: dict[sp.Symbol, sp.Expr], domain: Domain, work: Work
) -> sp.Expr:
    """The metric (du^2 + c dy^2)/y^2, which every location and scale family has, is Poincare's half-plane."""
    for i in (0, 1) if len(e.theta) == 2 else ():
        line, (location, s) = e.params[i], (e.theta[i], e.theta[1 - i])
        if (
            line != Range(location)
            or depends_on(location)(sp.Tuple(*metric))
            or not is_positive(metric[i, i], domain)
        ):
            continue
        unit = metric[i, i].xreplace({s: ONE}) if range_of(s, domain).relation(ONE) == sp.true else ONE
        y = normal(sp.sqrt(factor(unit / metric[i, i])), domain)
        slope = derivative(y, s)
        if slope == 0:
            continue
        shear = factor(metric[0, 1] / metric[i, i] / slope)
        c = factor((metric[1 - i, 1 - i] - metric[0, 1] ** 2 / metric[i, i]) * y**2 / slope**2)
        ends = limits(y, range_of(s, domain), domain)
        if depends_on(s)(sp.Tuple(shear, c)) or not is_positive(c, domain) or not ends or sp.oo not in ends:
            continue
        u = location + shear * y
        text = (
            "With u = {} and y = {}, the metric is that of the hyperbolic half-plane, whose geodesics are"
            " half-circles."
        )
        work.note("Hyperbolic plane", text, u, y)
        gap = tidy(unit / c, domain) * (u.xreplace(there) - u) ** 2 + (y.xreplace(there) - y) ** 2
        return tidy(sp.sqrt(c), domain) * sp.acosh(1 + gap / (2 * y * y.xreplace(there)))
    raise work.stuck("We cannot solve for the shortest paths of this metric.")
