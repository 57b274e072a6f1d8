"""Targets that are too rough to be the mean of any statistic."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.terms import substituted
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.deciding import decide, is_continuous
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.normal_form import normal_form
from symstat.core.claims.estimation import NoUnbiased
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.estimation.information.differentiability import is_smooth, jumps, switches
from symstat.estimation.nonzero import is_somewhere_nonzero
from symstat.reduction.exponential import is_full_rank


def require_smooth(e: Experiment, target: sp.Expr, work: Work) -> None:
    """The inversions work inside the parameter range, so a jump at a closed end must be caught first."""
    for r in e.params:
        if r.discrete or not any(switches(target, r.symbol)):
            continue
        for end, closed, side in ((r.lower, r.lower_closed, 1), (r.upper, r.upper_closed, -1)):
            near = limit(target, r.symbol, end, side, e.domain) if closed else None
            if closed and (
                near is None or not is_zero(substituted(target, {r.symbol: end}) - near, e.domain)
            ):
                raise work.stuck("The target may jump at {}, the end of its range.", sp.Eq(r.symbol, end))
        if _is_smooth_family(e):
            _refute_at_a_kink(e, target, r, work)


def _is_smooth_family(e: Experiment) -> bool:
    if not is_smooth(e) or not (form := normal_form(e)).separates:
        return False
    slopes = (derivative(part, p) for part in (*form.eta, *(s.constant for s in form.parts)) for p in e.theta)
    inside = e.full_domain.with_ranges(*(Range(r.symbol, r.lower, r.upper) for r in e.params))
    if not all(is_continuous(slope, p, inside) for slope in slopes for p in e.theta):
        return False
    return is_full_rank(
        e
    ).value  # each parameter point is then inside the natural space, where means are smooth


def _is_inside(e: Experiment, p: sp.Symbol, point: sp.Expr) -> bool:
    """Whether p = point is away from every edge of the parameter space, as a = b is not where b > a."""
    near = (r for r in e.params if r.symbol == p or p in r.bound_symbols)
    edges = [Range(r.symbol, r.lower, r.upper).xreplace({p: point}).relation() for r in near]
    facts = [fact.xreplace({p: point}) for fact in e.domain.facts]
    return all(decide(relation, e.domain) for relation in edges + facts)


def _refute_at_a_kink(e: Experiment, target: sp.Expr, r: Range, work: Work) -> None:
    for rough in (target, derivative(target, r.symbol)):
        for point, jump in jumps(rough, r.symbol, list(switches(rough, r.symbol)), e.domain) or ():
            if _is_inside(e, r.symbol, point) and is_somewhere_nonzero(
                work, jump, e, e.domain, "otherwise the target may be smooth"
            ):
                text = "In an exponential family every mean is smooth, but the target is not at {}."
                work.note("Smoothness", text, sp.Eq(r.symbol, point))
                raise work.refuse(NoUnbiased(target), "No unbiased estimator of {} exists.", target)
