"""Fisher's fiducial law: the pivot's law, carried to the parameter at the observed data."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.statistics.support import data_domain
from symstat.core.claims.inference import OfFiducial
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.steps import Chain, Named
from symstat.inference.intervals.ends import oriented, tidy_if_closed
from symstat.inference.intervals.exact import pivot_end
from symstat.inference.pivot_motion import at_fixed_data, way_of
from symstat.inference.pivots import Pivot, pivot_for
from symstat.probability.laws.tails import quantile


@dataclass(frozen=True)
class Fiducial:
    """`below` is the fiducial probability of at most the symbol of `support`."""

    e: Experiment
    pivot: Pivot
    way: int
    support: Range
    below: sp.Expr
    density: sp.Expr


def fiducial(e: Experiment, target: sp.Expr) -> Derivation[Fiducial]:
    work = Work()
    pivot = work.use(pivot_for(e, target))
    way, law, psi = way_of(pivot, e, work), pivot.law, pivot.psi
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
    support, chance = Range(t, *ends), law.cdf.xreplace({law.variable: pivot.at(t)})
    below = chance if way > 0 else 1 - chance
    density = tidy_if_closed(derivative(below, t), under(data_domain(e), work).over(support))
    text = "Hold the data fixed, and let the pivot keep its law. For {}, that gives {} this cdf."
    work.note("Fiducial argument", text, support, target, display=Chain(Named("H", t), below))
    work.note("Fiducial density", "Differentiate.", display=Chain(Named("h", t), density))
    return concluded(work, Fiducial(e, pivot, way, support, below, density), e.domain)


def at(derived: Derivation[Fiducial], what: str, point: sp.Expr) -> Derivation[sp.Expr]:
    """The pdf, cdf or quantile."""
    work = Work()
    found = work.use(derived)
    r, pivot, law = found.support, found.pivot, found.pivot.law
    inside = Indicator(r.relation(point))
    if what == "quantile":
        value = pivot_end(
            found.e, pivot, found.way, quantile(law, point if found.way > 0 else 1 - point), r.lower, work
        )
    elif what == "pdf":
        value = inside * found.density.xreplace({r.symbol: point})
    else:
        value = inside * found.below.xreplace({r.symbol: point}) + Indicator(
            r.upper != sp.oo and point >= r.upper
        )
    work.note("Result", "", display=value)
    claim = OfFiducial(what, pivot.core, r.symbol, found.below, (r.lower, r.upper), point)
    return concluded(work, value, found.e.domain, claim)
