"""What the refusals about likelihoods and estimators prove."""

from __future__ import annotations

import sympy as sp

from symstat.core.claims.general import Refusal
from symstat.core.claims.limits import OfLinearModel
from symstat.core.records import record


@record
class NoScore(Refusal):
    """The parameter is discrete, so the likelihood has no derivative in it."""

    parameter: sp.Symbol


@record
class MovingEdge(Refusal):
    """An end of the support, or a jump of the density, moves with the parameter: the model is not regular."""


@record
class InfiniteInformation(Refusal):
    """The square of the score has an infinite mean."""


# What shows that a model is not regular, so that it has no finite Fisher information.
IRREGULAR = (NoScore, MovingEdge, InfiniteInformation)


@record
class NotRegular(Refusal):
    """The model fails one of the regularity conditions of likelihood theory."""


@record
class InfiniteDivergence(Refusal):
    """The Kullback-Leibler divergence to the member with these parameter values is infinite."""

    other: tuple[sp.Expr, ...]


@record
class NoMLE(Refusal):
    """No parameter value makes the likelihood greatest, or the data do not determine the target there."""


@record
class UnboundedLikelihood(NoMLE):
    """The likelihood takes values as large as one likes."""


@record
class TooFewMoments(Refusal):
    """There is no moment of this order, and those below it do not determine the parameters."""

    order: int


@record
class NoUnbiased(Refusal):
    """No estimator has the target as its mean."""

    target: sp.Basic


@record
class NoFiniteVariance(Refusal):
    """No unbiased estimator of the target has a finite variance."""

    target: sp.Basic


@record
class ConstantEstimator(Refusal):
    """The estimator has variance 0."""

    estimator: sp.Expr


@record
class NotSufficient(Refusal):
    """The law of the sample, given the statistic, depends on the parameter."""

    statistic: sp.Basic


@record
class NoGroup(Refusal):
    """The parameter is neither a location nor a scale parameter."""


@record
class PitmanDiverges(Refusal):
    """An integral in Pitman's formula diverges."""


@record
class NotEstimable(Refusal):
    """No linear estimator is unbiased for the subject of `question`."""

    question: OfLinearModel


@record
class NoResidualVariance(Refusal):
    """A linear model's variance is known, or its residuals are all 0."""
