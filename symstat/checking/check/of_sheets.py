"""Tests of the entries of a law's sheet: each definition, summed or integrated in numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from symstat.checking.check.of_moments import of_law
from symstat.checking.check.plan import Plan
from symstat.checking.oracles.cases import Case
from symstat.checking.oracles.findings import Estimate, Finding, both, compared
from symstat.core.claims.general import OfDensity, OfLaw
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.complex_parts import real_and_imaginary
from symstat.core.nodes.functions import Indicator
from symstat.numeric.evaluate.arrays import on_arrays
from symstat.numeric.libraries import np


def _total(law: Law, g: sp.Expr) -> sp.Expr:
    """The mean of g, as a sum or an integral."""
    r, y = law.support, sp.Dummy(**law.variable.assumptions0)
    term = g * law.density
    if r.values is not None:
        spread = sp.Add(*(term.xreplace({r.symbol: value}) for value in r.values))
    else:
        spread = (sp.Sum if r.integer else sp.Integral)(term.xreplace({r.symbol: y}), (y, r.lower, r.upper))
    return spread + sp.Add(*(mass * g.xreplace({r.symbol: point}) for point, mass in law.atoms))


def _height(law: Law, at: sp.Expr) -> sp.Expr:
    return law.density.xreplace({law.variable: at}) * Indicator(law.support.relation(at))


def _by_definition(claim: OfDensity, mean: Callable[[sp.Expr], float], case: Case) -> list[float]:
    law, y, t = claim.law, claim.law.variable, sp.S.Zero if claim.at is None else claim.at
    if claim.what in ("skewness", "kurtosis"):
        k, centred = 3 + (claim.what == "kurtosis"), y - sp.Rational(mean(y))
        return [mean(centred**k) / mean(centred**2) ** (k / 2)]
    if claim.what == "hazard":
        return [case.number(_height(law, t)) / (mean(Indicator(y >= t)) or math.nan)]
    functions = {
        "moment": [y**t],
        "entropy": [-sp.log(law.density)],
        "survival": [Indicator(y > t)],
        "mgf": [sp.exp(t * y)],
        "characteristic": [sp.cos(t * y), sp.sin(t * y)],
    }
    return [mean(g) for g in functions[claim.what]]


def _is_highest(law: Law, value: sp.Expr, case: Case) -> Finding:
    """Against points at all distances from the mode. At an end, the density is taken just inside."""
    r, place = law.support, case.number(value)
    lower, upper = case.number(r.lower), case.number(r.upper)
    steps = np.geomspace(1e-5, 1e4, 400)
    steps = np.unique(np.ceil(steps)) if r.integer else steps
    near = place if r.discrete else np.clip(place, lower + 1e-9, upper - 1e-9)
    others = (
        np.r_[place - steps, place + steps] if r.values is None else np.array([*map(case.number, r.values)])
    )
    others = others[
        (others >= lower) & (others <= upper) if r.discrete else (others > lower) & (others < upper)
    ]
    values = {k: np.float64(v) for k, v in case.values.items()} | {r.symbol: np.r_[near, others]}
    data = {k: np.array(column, float)[None] for k, column in case.data.items()}
    values[r.symbol] = values[r.symbol][:, None]
    top, *heights = np.broadcast_to(on_arrays(law.density, values, data), (len(others) + 1, 1)).ravel()
    if np.isnan(top) or np.isnan(heights).all():
        return Finding("unclear", "the density could not be computed there")
    if not lower <= place <= upper or np.nanmax(heights) > top * (1 + 1e-6):
        return Finding("differs", f"the density is not greatest at {place:.8g}")
    return Finding("agrees", "the highest of the density at points near and far", "a search")


def of_density(claim: OfDensity, e: Experiment, value: Any, case: Case) -> Finding:
    law = claim.law
    if law.off_integers:
        return Finding("unclear", "the values of this law cannot be listed")
    if claim.what == "mode":
        first = _is_highest(law, value, case)
    else:
        parts = real_and_imaginary(value) if claim.what == "characteristic" else [value]
        found = np.array(_by_definition(claim, lambda g: case.number(_total(law, g)), case))
        estimate = Estimate(found, 1e-9 * (abs(found) + 1e-3), "summation" if law.discrete else "quadrature")
        scale = 1.0 if claim.what in ("skewness", "entropy", "characteristic", "moment") else 0.0
        first = compared("its definition", np.array([*map(case.number, parts)]), estimate, scale)
    if first.outcome != "agrees" or not claim.of_statistic:
        return first
    return both(first, _of_the_statistic(law, e, case))


def _of_the_statistic(law: Law, e: Experiment, case: Case) -> Finding:
    """That the density which served for the definition is the statistic's: its probability up to a point."""
    t = sp.Dummy(real=True)
    cdf = _total(law, Indicator(law.variable <= t))
    return of_law(OfLaw("cdf", law.statistic, law.given, t), e, cdf, case)


PLANS = {OfDensity: Plan(of_density, (3, 4, 6), on_sample=True)}
