"""When a peak of a likelihood in several parameters must be its highest point."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.signs.deciding import is_nonnegative
from symstat.core.budget import SECOND, cached, limited
from symstat.core.experiment import Experiment, Sample
from symstat.core.outcomes import answer_or_none
from symstat.estimation.likelihood import log_term
from symstat.estimation.mle.implicit import is_natural


@cached
def has_one_peak(e: Experiment) -> bool:
    """Whether the log-likelihood is proved concave: in the parameters, or in natural ones."""

    def proof() -> bool:
        boxed = not any(r.bound_symbols & set(e.theta) for r in e.params)
        return (boxed and all(_is_concave(sample, e) for sample in e.samples)) or is_natural(e)

    return bool(answer_or_none(lambda: limited(SECOND // 20, proof)))


def _is_concave(sample: Sample, e: Experiment) -> bool:
    """Whether the log-density is a concave function of one linear predictor."""
    predictor, theta = sp.Dummy(real=True), set(e.theta)
    body = sample.density
    sums = [part for part in body.atoms(sp.Add) if part.free_symbols >= theta]
    linear = [part for part in sums if not any(part.diff(p).free_symbols & theta for p in theta)]
    if not linear:
        return False
    # Moving one parameter by itself moves the predictor, so the curvature in it has the same sign.
    first = min(linear, key=sp.default_sort_key)
    free = (r.symbol for r in e.params if (r.lower, r.upper) == (-sp.oo, sp.oo))
    if (lone := next((p for p in free if first.diff(p).is_number), None)) is None:
        return False
    if (
        body.xreplace({lone: sp.expand(lone + (predictor - first) / first.diff(lone))})
        .expand(power_exp=False, multinomial=False, power_base=False, log=False)
        .free_symbols
        & theta
    ):
        return False
    return is_nonnegative(sp.factor(-log_term(sample, e).diff(lone, 2)), e.full_domain)
