"""An estimator that is moved back to the range of its target loses nothing."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.terms import ZERO
from symstat.algebra.signs.deciding import is_continuous, is_nonnegative, is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range, in_dependency_order
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import is_random
from symstat.core.outcomes import answer_or_none
from symstat.core.priors import Loss
from symstat.inference.risk.extremes import positive_somewhere
from symstat.probability.moments.means import probability


def is_same(e: Experiment, w: sp.Expr, v: sp.Expr) -> bool:
    return is_zero(expand_sums(w - v, e.full_domain), e.full_domain)


def truncations(e: Experiment, w: sp.Expr, v: sp.Expr, loss: Loss, work: Work) -> list[sp.Basic] | None:
    """The events on which W differs from V, if it is V cut off where the target cannot be."""
    events = []
    while isinstance(w, (sp.Max, sp.Min)) and len(inner := list(filter(is_random, w.args))) == 1:
        way, end = 1 if isinstance(w, sp.Max) else -1, w.func(*(a for a in w.args if a != inner[0]))
        if not is_nonnegative(way * (loss.targets[0] - end), e.domain) or not _rises(e, loss, -way):
            return None
        events.append(v < end if way > 0 else v > end)
        w = inner[0]
    if not events or not is_same(e, w, v):
        return None
    text = (
        "Where {}, the estimate {} is beyond every value of the target. The loss grows with the distance, so "
        "moving the estimate back to that end lowers it, whatever the parameter."
    )
    work.note("Truncation", text, sp.Or(*events), v)
    return events


def _rises(e: Experiment, loss: Loss, side: int) -> bool:
    """Whether the loss grows strictly as the estimate goes away from the target on this side."""
    gap = sp.Dummy(positive=True)
    domain = e.domain.over(Range(gap, ZERO))
    cost = normal(loss.of(loss.targets[0] + side * gap), domain)
    steady = not cost.has(Indicator, sp.floor, sp.ceiling, sp.sign) and is_continuous(cost, gap, domain)
    return (
        steady
        and is_positive(derivative(cost, gap), domain)
        and is_nonnegative(cost - normal(loss.of(loss.targets[0]), e.domain), domain)
    )


def may_happen(e: Experiment, event: sp.Basic, domain: Domain, work: Work) -> sp.Expr | None:
    """The probability of the event, if that is proved positive for some parameter value."""
    found = answer_or_none(lambda: probability(e, event))
    if (
        not found
        or found.conditions
        or not positive_somewhere(found.value, in_dependency_order(e.params), domain)
    ):
        return None
    return work.use(found, routine=True)
