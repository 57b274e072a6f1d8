"""Percentile, bootstrap-t and BCa intervals. The model supplies the estimator and its standard error."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.signs.conditions import concluded
from symstat.core.claims.inference import Resampled
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment
from symstat.core.nodes.bootstrap import Bootstrap
from symstat.core.nodes.samples import Maximum, Minimum
from symstat.inference.intervals.approximate import standard_error
from symstat.inference.intervals.ends import tail_probabilities
from symstat.inference.pivots import range_of_core
from symstat.inference.testing import fits
from symstat.inference.testing.plugging import plugged

RULES = {
    "percentile": "The ends are the quantiles of its resampled values at {} and {}.",
    "bootstrap-t": (
        "Standardise each resampled value by its own standard error. The quantiles of those, at {} and {}, "
        "stand in for normal ones."
    ),
    "bca": (
        "The ends are quantiles of its resampled values, moved from {} and {} by the median bias and the "
        "jackknife's acceleration."
    ),
}


def bootstrap(
    e: Experiment,
    target: sp.Expr,
    method: str,
    level: sp.Expr,
    side: str,
    estimator: sp.Expr | None,
    resamples: int,
    seed: int | None,
) -> Derivation[sp.Tuple]:
    work, error = Work(), None
    if method == "bootstrap-t" and estimator is None:
        _, estimator, error = standard_error(e, target, work)
        work.note("Standard error", "The standard error of the estimate is", display=error)
    elif estimator is None:
        estimator = plugged(target, fits.fitted(e, work, closure=True), e, work)
    if e.support_moves() and estimator.has(Minimum, Maximum):
        raise work.stuck("Resampling does not reproduce the law of an extreme. Try method='exact'.")
    below, above = tail_probabilities(level, side)
    text = "Draw {} samples from the data, with replacement, and compute {} on each."
    work.note("Bootstrap", text, resamples, estimator)
    if method == "bootstrap-t" and error is None:
        work.note("Jackknife", "Its standard error on each comes from leaving out one observation at a time.")
    work.note("Bootstrap", RULES[method], below, 1 - above)
    r = range_of_core(e, target)
    value = sp.Tuple(
        r.lower if below == 0 else Bootstrap(estimator, below),
        r.upper if above == 0 else Bootstrap(estimator, 1 - above),
    )
    return concluded(
        work, value, e.domain, Resampled(method, estimator, error, (below, 1 - above), resamples, seed)
    )
