"""Log-densities that rise to a kink at each observation and then fall: medians and other quantiles."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, symbols
from symstat.algebra.signs.deciding import assuming, is_continuous, is_positive, signs
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.normal_form import log_density
from symstat.calculus.pieces import with_sign
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Sample
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Median, OrderStatistic, Total, columns
from symstat.core.steps import Chain, Named, Step
from symstat.estimation.information.differentiability import switches
from symstat.estimation.mle.moves import Move, clipped
from symstat.estimation.mle.problem import Maximisation, Section


def quantile_move(problem: Maximisation, r: Range) -> Move | None:
    """For the whole problem, when the slope counts the observations on each side of the parameter."""
    e, theta = problem.stand_ins.e, r.symbol
    holders = [s for s in e.samples if theta in symbols(s.height)]
    if len(holders) != 1 or r.discrete or e.support_moves():
        return None
    sample, domain = holders[0], e.full_domain
    kink = _kink(sample, theta, domain)
    if kink is None or (section := problem.section(r)) is None:
        return None
    left, right = (_side(sample, side, theta, domain) for side in (theta < kink, theta > kink))
    if left is None or right is None or not is_zero((left - right).xreplace({theta: kink}), domain):
        return None
    rise, fall = factor(derivative(left, theta)), factor(-derivative(right, theta))
    if columns(rise) or columns(fall) or not (is_positive(rise, domain) and is_positive(fall, domain)):
        return None
    share, n = factor(rise / (rise + fall)), sample.size
    if problem.moves(share) or any(problem.moves(end.value) for end in section.lower + section.upper):
        return None
    low, high = (OrderStatistic(kink, k, n) for k in (sp.ceiling(n * share), sp.floor(n * share) + 1))
    peak = Median(kink, n) if share == sp.S.Half else (low + high) / 2
    slope = factor(rise + fall) * (n * share - Total(Indicator(kink < theta), n))
    steps = [
        Step(
            "Derivative between kinks",
            "The log-likelihood is continuous in {}, with a kink at each value of {}. Between the kinks:",
            (theta, kink),
            Chain(Named("ell'", theta), slope),
        ),
        Step(
            "Sign of the derivative",
            "This is positive while fewer than {} of the values are below {}, and negative once "
            "more are. So the "
            + (
                "peak is at {}."
                if low == high
                else "peak is flat from {} to {}, which may be one point; we take its midpoint."
            ),
            (n * share, theta, low) if low == high else (n * share, theta, low, high),
        ),
    ]
    peak = problem.stand_ins.abstract(peak)
    found = clipped(problem.refreshed(), section, peak, lambda end: peak - end)
    if low == high:
        return found and Move(theta, found[0], steps + found[2], section.rest, found[1])
    low, high = map(problem.stand_ins.abstract, (low, high))
    if found == (peak, [], []):
        return Move(theta, peak, steps, section.rest, width=ONE, flat=(low, high))
    if (allowed := _allowed_part(problem.refreshed(), section, low, high)) is None:
        return None
    first, last, needs = allowed
    text = "The range cuts the peak, and leaves the values from {} to {}; we take their midpoint."
    steps.append(Step("Restricted range", text, (first, last)))
    return Move(theta, (first + last) / 2, steps, section.rest, needs, ONE, flat=(first, last))


def _allowed_part(
    problem: Maximisation, section: Section, low: sp.Expr, high: sp.Expr
) -> tuple[sp.Expr, sp.Expr, list[sp.Basic]] | None:
    """The ends of what the range leaves of a flat top, which must reach past each open end."""
    lower, upper = (
        tuple(replace(end, closed=True) for end in ends) for ends in (section.lower, section.upper)
    )
    closure = replace(section, lower=lower, upper=upper)
    first, last = (clipped(problem, closure, top, top.__sub__) for top in (low, high))
    rooms = [high - end.value for end in section.lower if not end.closed]
    rooms += [end.value - low for end in section.upper if not end.closed]
    if first is None or last is None or (needs := problem.all_needs((room, True) for room in rooms)) is None:
        return None
    return first[0], last[0], needs


def _kink(sample: Sample, theta: sp.Symbol, domain: Domain) -> sp.Expr | None:
    """The one value of the parameter at which the first switch turns."""
    first = next(switches(sample.height, theta), None)
    found = (first and solutions(first[1], theta, domain)) or []
    return found[0] if len(found) == 1 and columns(found[0]) else None


def _side(sample: Sample, side: sp.Basic, theta: sp.Symbol, domain: Domain) -> sp.Expr | None:
    """The log-density on one side of the kink."""
    here, density = assuming(domain, side), sample.height
    for switch, turn in switches(density, theta):
        if len(way := signs(turn, here)) == 1:
            density = with_sign(density, switch, sum(way))
    density = normal(density, here)
    if density == 0 or any(switches(density, theta)):
        return None
    found = log_density(sample.with_density(density), domain)
    return found if is_continuous(found, theta, domain) else None
