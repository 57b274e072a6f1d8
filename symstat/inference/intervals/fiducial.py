"""Fisher's fiducial law: the pivot's law, carried to the parameter at the observed data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.statistics.support import data_domain
from symstat.core.claims.inference import OfFiducial
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.steps import Chain, Named
from symstat.inference.intervals.ends import oriented, tidy_if_closed
from symstat.inference.intervals.exact import pivot_end
from symstat.inference.pivot_motion import at_fixed_data, direction_of_pivot
from symstat.inference.pivots import Pivot, pivot_for
from symstat.probability.laws import tails


@dataclass(frozen=True)
class Fiducial:
    """The `law` of the target. The pivot rises (1) or falls (-1) with it, as `way` says."""

    e: Experiment
    pivot: Pivot
    way: int
    law: Law


def fiducial(e: Experiment, target: sp.Expr) -> Derivation[Fiducial]:
    work = Work()
    pivot = work.use(pivot_for(e, target))
    way, law, psi = direction_of_pivot(pivot, e, work), pivot.law, pivot.psi
    masked, _, domain, _ = at_fixed_data(pivot, e, work)
    ends = []
    for point, own, side in zip(
        oriented(law.support.lower, law.support.upper, way), (psi.lower, psi.upper), (1, -1), strict=True
    ):
        reached = limit(masked, psi.symbol, own, side, domain.over(psi)) == point
        ends.append(own if reached or point.is_infinite else pivot_end(e, pivot, way, point, own, work))
        if not reached and (point.is_infinite or not decide(psi.relation(ends[-1]), e.full_domain)):
            raise work.stuck(
                "Over the range of {} the pivot misses some values, so some probability is left over.",
                target,
            )
    t = sp.Dummy(psi.symbol.name, **psi.symbol.assumptions0)
    support, of_pivot = Range(t, ends[0], ends[1]), law.cdf.xreplace({law.variable: pivot.at(t)})
    below = of_pivot if way > 0 else 1 - of_pivot
    density = tidy_if_closed(derivative(below, t), under(data_domain(e), work).over(support))
    text = "Hold the data fixed, and let the pivot keep its law. For {}, that gives {} this cdf."
    work.note("Fiducial argument", text, support, target, display=Chain(Named("H", t), below))
    work.note("Fiducial density", "Differentiate.", display=Chain(Named("h", t), density))
    found = Law.on(support, density, e.domain, known_cdf=below, statistic=target)
    return concluded(work, Fiducial(e, pivot, way, found), e.domain)


def pdf(derived: Derivation[Fiducial], at: sp.Expr) -> Derivation[sp.Expr]:
    return _answer(derived, "pdf", at, lambda work: tails.density_at(derived.value.law, at))


def cdf(derived: Derivation[Fiducial], at: sp.Expr) -> Derivation[sp.Expr]:
    law = derived.value.law
    return _answer(derived, "cdf", at, lambda work: tails.cdf_by_cases(law.support, law.cdf, at))


def quantile(derived: Derivation[Fiducial], p: sp.Expr) -> Derivation[sp.Expr]:
    """The upper confidence bound of level p: where the pivot is at a quantile of its own law."""
    found = derived.value
    if depends_on(*found.e.theta)(p):
        raise InputError("The level of a fiducial quantile cannot depend on the parameters.")
    point = tails.quantile(found.pivot.law, p if found.way > 0 else 1 - p)
    solve = partial(pivot_end, found.e, found.pivot, found.way, point, found.law.support.lower)
    return _answer(derived, "quantile", p, solve)


def _answer(
    derived: Derivation[Fiducial], what: str, at: sp.Expr, compute: Callable[[Work], sp.Expr]
) -> Derivation[sp.Expr]:
    work = Work()
    found = work.use(derived)
    value, r = compute(work), found.law.support
    work.note("Result", "", display=value)
    claim = OfFiducial(what, found.pivot.core, r.symbol, found.law.cdf, (r.lower, r.upper), at)
    return concluded(work, value, found.e.domain, claim)
