"""Unbiased estimators as linear combinations of statistics whose means are known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

import sympy as sp

from symstat.algebra.signs.conditions import require_nonzero
from symstat.algebra.solve.independence import span
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Expected
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain
from symstat.estimation.umvue.mean_equation import MeanEquation
from symstat.probability.laws.coordinates import average
from symstat.probability.moments.means import expectation


def _combined(
    target: sp.Expr,
    means: dict[sp.Expr, Derivation[sp.Expr]],
    params: Sequence[Range],
    domain: Domain,
    work: Work,
) -> sp.Expr | None:
    statistics = [s for s, mean in means.items() if is_closed_form(mean.value)]
    found = span([*(means[s].value for s in statistics), target], params, domain)
    if len(statistics) in found.basis:
        return None
    value = found.constants[-1]
    for i, weight in zip(found.basis, found.weights[-1], strict=True):
        if weight != 0:
            mean = work.use(means[statistics[i]], steps=False)
            work.note("Expectation", "", display=Chain(Expected(statistics[i]), mean))
            require_nonzero(work, sp.denom(weight), domain, "since the estimator divides by it")
            value += weight * statistics[i]
    work.note("Linearity", "The target is a linear combination of these means.")
    return value


def match_powers(p: MeanEquation) -> sp.Expr | None:
    """Try the small powers of one coordinate."""
    t, means = p.coordinate.variable, {}
    for k in (1, 2, 3, *((-1, -2) if t.is_positive else ())):
        if mean := answer_or_none(partial(average, t**k, [p.coordinate], p.domain)):
            means[t**k] = mean
    return _combined(p.target, means, [p.parameter], p.domain, p.work)


def match_polynomial(
    e: Experiment, target: sp.Expr, parts: Sequence[sp.Expr], degrees: Sequence[int], work: Work
) -> sp.Expr | None:
    """Try polynomials in the parts of the statistic."""
    means = {}
    for degree in degrees:
        for chosen in combinations_with_replacement(parts, degree):
            if mean := answer_or_none(partial(expectation, e, sp.Mul(*chosen))):
                means[sp.Mul(*chosen)] = mean
        if (found := _combined(target, means, e.params, e.domain, work)) is not None:
            return found
    return None
