"""Numerical tests of the refusals about estimators and posteriors."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.solve.independence import finite_points
from symstat.checking.check import of_linear, of_moments, of_statistics
from symstat.checking.check.plan import Plan
from symstat.checking.oracles import density
from symstat.checking.oracles.averages import floats
from symstat.checking.oracles.cases import Case, parts_of
from symstat.checking.oracles.findings import Finding
from symstat.checking.oracles.posterior_grid import totals
from symstat.core.claims import bayes as bayes_claims
from symstat.core.claims import estimation as claims
from symstat.core.claims.general import Moment
from symstat.core.domain import in_dependency_order
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Variance
from symstat.core.priors import Prior
from symstat.numeric.errors import Divergent
from symstat.numeric.evaluate.arrays import Array, on_arrays
from symstat.numeric.libraries import np
from symstat.numeric.optimize.search import from_line

_REACHES = (6, 12, 24)  # on the scale of `from_line`, where each unit is a factor e nearer to an end
_GRID_POINTS = 40_000
_MOST_SAMPLES = 60
_RESIDUAL = 1e-7  # relatively; rounding leaves far less when the target is a mean


def _diverges(what: str, compute: Callable[[], Any]) -> Finding:
    try:
        value = compute()
    except Divergent:
        return Finding("agrees", f"the divergence of {what}", "quadrature")
    if not np.isfinite(value).all():
        return Finding("agrees", f"the divergence of {what}", "quadrature")
    return Finding("differs", f"{what} is finite")


def _posterior_total(e: Experiment, case: Case, prior: Prior, g: sp.Expr) -> Finding:
    if len(e.theta) > 1:
        return Finding("unclear", "simulation cannot show that an integral in several parameters diverges")
    (total,) = totals(e, case, prior, density.likelihood(e))
    return _diverges("the integral against the likelihood times the prior", lambda: total(abs(g)))


def improper_posterior(claim: bayes_claims.ImproperPosterior, e: Experiment, _: Any, case: Case) -> Finding:
    return _posterior_total(e, case, claim.prior, sp.S.One)


def no_posterior_mean(claim: bayes_claims.NoPosteriorMean, e: Experiment, _: Any, case: Case) -> Finding:
    return _posterior_total(e, case, claim.prior, claim.subject)


def pitman_diverges(claim: claims.PitmanDiverges, e: Experiment, _: Any, case: Case) -> Finding:
    (r,) = e.params
    weights = 1 + abs(r.symbol) if r.lower == -r.upper else r.symbol**-2 + abs(r.symbol) ** -3
    return _posterior_total(e, case, Prior(sp.S.One), weights)


def _highest(e: Experiment, case: Case, reach: float) -> float:
    """The greatest log-likelihood on a grid that comes this near to each end and to each observation."""
    data = {k: np.array(v, float) for k, v in case.data.items()}
    count = min(400, int(_GRID_POINTS ** (1 / len(e.theta))))
    step, ends = np.exp(-reach), np.concatenate([[v.min(), v.max()] for v in data.values()])
    near_data = np.concatenate([ends, ends - step, ends + step])
    line = np.r_[
        np.linspace(-_REACHES[0], _REACHES[0], count),
        [k * w for k in _REACHES if k <= reach for w in (1, -1)],
    ]
    places = np.array(list(itertools.product(range(len(line) + len(near_data)), repeat=len(e.theta))))
    point: dict[sp.Symbol, Array] = floats(case)
    for i, r in enumerate(in_dependency_order(e.params)):
        lower, upper = on_arrays(r.lower, point), on_arrays(r.upper, point)
        k = places[:, [i]]
        on_line = from_line(line[np.minimum(k, len(line) - 1)], lower, upper)
        value = np.where(k < len(line), on_line, near_data[np.maximum(k - len(line), 0)])
        point[r.symbol] = np.where((lower < value) & (value < upper), value, np.nan)
    heights = on_arrays(density.log_likelihood(e), point, data)
    return float(np.nan_to_num(heights, nan=-np.inf, posinf=np.inf, neginf=-np.inf).max())


def no_mle(claim: claims.NoMLE, e: Experiment, _: Any, case: Case) -> Finding:
    """A grid can miss a spike or a ridge, so this confirms and never refutes."""
    if not any(r.discrete for r in e.params):
        near, nearer, nearest = (_highest(e, case, reach) for reach in _REACHES)
        if (
            nearest > nearer + 1
            if isinstance(claim, claims.UnboundedLikelihood)
            else nearest >= nearer > near
        ):
            return Finding("agrees", "a likelihood that keeps rising towards an edge", "direct evaluation")
    return Finding("unclear", "the likelihood was not seen to keep rising towards an edge")


def no_unbiased(claim: claims.NoUnbiased, e: Experiment, _: Any, case: Case) -> Finding:
    """On a finite support, the means of statistics are the combinations of the samples' probabilities."""
    sample = e.samples[0]
    plain = len(e.samples) == 1 and not sample.covariates and not e.support_moves()
    points = finite_points([r.xreplace(case.values) for r in sample.support]) if plain else None
    every = itertools.combinations_with_replacement(points or (), case.size(sample.size))
    if not 0 < len(samples := list(itertools.islice(every, _MOST_SAMPLES))) < _MOST_SAMPLES:
        return Finding("unclear", "there are too many samples to try every estimator")
    others = density.other_parameters(e, case, 10 * _MOST_SAMPLES, finest=0.3)
    probabilities = [sp.Mul(*(sample.density.xreplace(row) for row in rows)) for rows in samples]
    shape = others[e.theta[0]].shape
    table = np.hstack([np.broadcast_to(on_arrays(f, others), shape) for f in (claim.target, *probabilities)])
    table = table[np.isfinite(table).all(axis=1)]
    table /= 1 + abs(table[:, :1])
    target, design = table[:, 0], table[:, 1:]
    gap = abs(design @ np.linalg.lstsq(design, target, rcond=None)[0] - target).max()
    if gap > _RESIDUAL * abs(target).max():
        return Finding("agrees", "the bias that every estimator has", "least squares")
    return Finding("unclear", "some estimator is unbiased to within rounding")


def infinite_information(claim: claims.InfiniteInformation, e: Experiment, _: Any, case: Case) -> Finding:
    return _diverges("the mean square of the score", lambda: density.information(e, case).value)


def no_score(claim: claims.NoScore, e: Experiment, _: Any, case: Case) -> Finding:
    if any(r.discrete for r in e.params if r.symbol == claim.parameter):
        return Finding("agrees", "the declared range of the parameter", "inspection")
    return Finding("differs", "the parameter ranges over an interval")


def not_sufficient(claim: claims.NotSufficient, e: Experiment, _: Any, case: Case) -> Finding:
    found = of_statistics.sufficiency(e, sp.Tuple(*parts_of(claim.statistic)), False, case)
    if found.outcome == "differs":
        return replace(found, outcome="agrees", what=f"a counterexample: {found.what}")
    return Finding("unclear", "no two samples were found that the statistic fails to tell apart")


def constant_estimator(claim: claims.ConstantEstimator, e: Experiment, _: Any, case: Case) -> Finding:
    return of_moments.moment(Moment(Variance(claim.estimator)), e, sp.S.Zero, case)


def not_estimable(claim: claims.NotEstimable, e: Experiment, _: Any, case: Case) -> Finding:
    return of_linear.of_linear_model(claim.question, e, False, case)


PLANS: dict[type, Plan] = {
    bayes_claims.ImproperPosterior: Plan(improper_posterior, on_sample=True),
    bayes_claims.NoPosteriorMean: Plan(no_posterior_mean, on_sample=True),
    claims.PitmanDiverges: Plan(pitman_diverges, on_sample=True),
    claims.NoMLE: Plan(no_mle, on_sample=True),
    claims.UnboundedLikelihood: Plan(no_mle, on_sample=True),
    claims.NoUnbiased: Plan(no_unbiased),
    claims.InfiniteInformation: Plan(infinite_information),
    claims.NoScore: Plan(no_score, points=1),
    claims.NotSufficient: Plan(not_sufficient, (5, 7), points=1),
    claims.ConstantEstimator: Plan(constant_estimator),
    claims.NotEstimable: Plan(not_estimable, (7, 9), on_sample=True),
}
