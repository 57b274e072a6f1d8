"""Claimed statistics, judged by the partition that they make and not by their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from symstat.checking.cases import Case, cases, parts_of
from symstat.checking.pairs import Samples, separation
from symstat.checking.verdict import Verdict
from symstat.core.derivation import Derivation
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.steps import Step
from symstat.reduction.sufficiency import is_minimal_sufficient, is_sufficient


def _step(text: str, *parts: object, rule: str = "Verification") -> Step:
    return Step(rule, text, parts)


def as_sufficient(e: Experiment, derivation: Derivation[Any], claimed: sp.Basic, minimal: bool) -> Verdict:
    """Any sufficient statistic answers `sufficient()`, and any minimal one `minimal_sufficient()`."""
    right, kind = derivation.value, "minimal sufficient" if minimal else "sufficient"
    if claimed.has(*e.theta):
        return Verdict(False, right, _step("It holds a parameter, so it is no statistic."), proved=True)
    undecided = None
    try:
        if claimed == right or (is_minimal_sufficient if minimal else is_sufficient)(e, claimed).value:
            return Verdict(True, right, _step("It is proved to be {}.", kind), proved=True)
    except Undecided as error:  # a pair of samples may still refute it
        undecided = error
    for case in cases(e, derivation.conditions, [claimed, *parts_of(right)], (5, 7), each=2):
        samples = Samples(e, case)
        theirs = samples.statistic(claimed)
        if pair := separation(samples, theirs, samples.ratios(600))[1]:
            text = "It is the same on [{}] and [{}], whose likelihoods are not proportional."
            return _refuted(right, pair, text, "It loses information: it is not sufficient.")
        if minimal and (pair := separation(samples, samples.evidence(24), theirs, samples.evidence(1500))[1]):
            text = "It tells apart [{}] and [{}], whose likelihoods are proportional."
            return _refuted(right, pair, text, "It keeps more than is needed: it is not minimal.")
    if undecided:
        raise undecided
    return Verdict(False, right, _step("It is proved not to be {}.", kind), proved=True)


def _refuted(right: Any, pair: tuple[Case, Case], text: str, slip: str) -> Verdict:
    """Here the counterexample holds two samples for each column."""
    where = {**pair[0].values, **{k: tuple(tuple(case.data[k]) for case in pair) for k in pair[0].data}}
    reason = _step(text, *(str(Case({}, case.data)) for case in pair))
    return Verdict(False, right, reason, counterexample=where, slip=_step(slip, rule="Likely slip"))


def affinely_related(
    e: Experiment, ours: list[sp.Expr], theirs: list[sp.Expr], points: Sequence[Case]
) -> bool:
    """Whether each list is a linear function of the other, constants allowed."""
    for case in points[:3]:
        samples = Samples(e, case)
        a, b = (samples.statistic(sp.Tuple(*parts))(samples.rows[:200]) for parts in (ours, theirs))
        if not np.isfinite(b).all():
            return False
        a, b = ((x - x.mean(0)) / np.where(x.std(0) > 0, x.std(0), 1) for x in (a, b))
        if len({np.linalg.matrix_rank(x, rtol=1e-9) for x in (a, b, np.hstack([a, b]))}) > 1:
            return False
    return bool(points)
