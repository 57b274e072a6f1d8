"""The exact coverage and expected length of an interval."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.signs.conditions import concluded, require, under
from symstat.algebra.signs.points import natural_range
from symstat.algebra.statistics.support import interior
from symstat.core.claims.inference import Accepts, Covers, MeanOf, NotDefined
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator, NormalQuantile
from symstat.core.nodes.implicit import Implicit, Least
from symstat.core.nodes.quantiles import TabledQuantile
from symstat.core.nodes.samples import is_random
from symstat.inference.intervals.ends import tidy_if_closed
from symstat.inference.testing.fits import is_almost_sure
from symstat.probability.moments import means as moments
from symstat.probability.sampling.chances import chance, summed


def _on_data(e: Experiment, found: Derivation[sp.Basic], work: Work) -> sp.Basic:
    """Take over the working, and return the event that the interval exists, less what is almost sure."""
    work.use(replace(found, conditions=tuple(c for c in found.conditions if not is_random(c.relation))))
    needs = [c.relation for c in found.conditions if is_random(c.relation)]
    return sp.And(*(r for r in needs if not is_almost_sure(r, e)))


def coverage(e: Experiment, found: Derivation[sp.Basic], target: sp.Expr) -> Derivation[sp.Expr]:
    """The probability that the interval exists and covers the target, as a function of the parameters."""
    work, claim = Work(), found.claim
    exists = _on_data(e, found, work)
    if isinstance(claim, (Covers, Accepts)):
        event = claim.event
    elif isinstance(found.value, sp.Tuple):
        event = sp.And(
            sp.Le(found.value[0], target, evaluate=False), sp.Le(target, found.value[1], evaluate=False)
        )
    else:
        raise work.stuck("We cannot state the event that this set covers {}.", target)
    if found.value.has(sp.Max, sp.Min, Least):
        for r in e.params:
            reason = "since an interval that is cut off at an end of the range covers that end more often"
            require(work, interior(r).relation(), e.domain, reason)
    event = sp.And(exists, event)
    work.note("Coverage", "The interval covers {} if and only if", target, display=event)
    if isinstance(claim, Covers) and claim.exactly and exists is sp.true:
        value = claim.level
    else:
        value = tidy_if_closed(chance(e, event, work), under(e.domain, work))
    work.note("Coverage", "The probability of that is", display=value)
    return concluded(work, value, e.domain, MeanOf(Indicator(event)))


def expected_length(e: Experiment, found: Derivation[sp.Basic]) -> Derivation[sp.Expr]:
    work = Work()
    exists = _on_data(e, found, work)
    if not isinstance(found.value, sp.Tuple):
        raise work.stuck("This set may have several pieces, and we cannot average their lengths.")
    if any(end.is_infinite for end in found.value):
        raise work.refuse(NotDefined(), "The interval is endless, so its length has no mean.")
    length = found.value[1] - found.value[0]
    work.note("Length", "The length is", display=length)
    if exists is not sp.true:
        work.note("Length", "Unless {} there is no interval, and we count its length as 0.", exists)
    length *= Indicator(exists)
    fixed = {
        part: sp.Dummy(positive=part.is_positive, real=True)
        for part in calls(length, (Implicit, TabledQuantile, NormalQuantile))
        if not is_random(part)
    }
    masked = length.xreplace(fixed)
    if all(s.discrete for s in e.samples) or calls(masked, (Implicit, TabledQuantile, sp.Piecewise)):
        value = summed(e, length, work)
    else:
        wider = replace(e, known=e.known + tuple(map(natural_range, fixed.values())))
        mean = moments.expectation(wider, masked)
        back = {mask: part for part, mask in fixed.items()}
        needs = tuple(replace(c, relation=c.relation.xreplace(back)) for c in mean.conditions)
        value = work.use(replace(mean, conditions=needs), steps=not fixed).xreplace(back)
    work.note("Expected length", "Its mean is", display=value)
    return concluded(work, value, e.domain, MeanOf(length))
