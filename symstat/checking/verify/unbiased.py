"""Why a claimed UMVUE is not one: it is biased, or it is correlated with an unbiased estimator of zero."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.signs.zero import is_zero, witness
from symstat.checking.verify.comparison import domain_of
from symstat.checking.verify.verdict import Verdict
from symstat.core.budget import SECOND, limited
from symstat.core.derivation import Derivation
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Step
from symstat.probability.moments import means as moments

_WORK = 1.5 * SECOND


def _moment(
    moment: Callable[[Experiment, sp.Expr], Derivation[Any]], e: Experiment, w: sp.Expr
) -> sp.Expr | None:
    found = answer_or_none(lambda: limited(_WORK, lambda: moment(e, w)))  # the verdict stands without it
    return found.value if found and is_closed_form(found.value) else None


def explained(
    e: Experiment, derivation: Derivation[Any], target: sp.Basic, claimed: Any, verdict: Verdict
) -> Verdict:
    """The verdict against a claimed UMVUE, with the property that the claim lacks."""
    if (
        not isinstance(claimed, sp.Expr)
        or not isinstance(target, sp.Expr)
        or claimed.is_Matrix
        or target.is_Matrix
    ):
        return verdict
    if claimed.has(*e.theta):
        return replace(verdict, cause=Step("Cause", "It depends on a parameter, so it is no estimator."))
    mean, domain = _moment(moments.expectation, e, claimed), domain_of(e, derivation)
    if mean is not None and witness(mean - target, domain):
        return replace(verdict, cause=Step("Cause", "It is biased: its mean is {}, not {}.", (mean, target)))
    if mean is None or not is_zero(mean - target, domain):
        return verdict
    zero = claimed - derivation.value
    # The UMVUE is uncorrelated with every estimator of zero, so Cov(claim, zero) = Var(zero).
    spread = _moment(moments.variance, e, zero)
    if spread is not None and not witness(spread, domain):
        return verdict
    text = "It is unbiased, but not best: {} has mean 0, and its covariance with the claim is "
    text += "its own variance, which is positive." if spread is None else "{}."
    text += " A UMVUE is uncorrelated with every unbiased estimator of zero."
    return replace(verdict, cause=Step("Cause", text, (zero, spread)[: 1 + (spread is not None)]), zero=zero)
