"""What answers and refusals about posteriors and risks assert."""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symstat.core.claims.general import Claim, Refusal
from symstat.core.priors import Loss, Prior
from symstat.core.records import record

Feature = Literal["pdf", "cdf", "quantile", "mean", "variance", "mode"]


@record
class OfPosterior(Claim):
    """The value is this feature of the posterior law of the target."""

    what: Feature
    prior: Prior
    target: sp.Basic
    at: sp.Basic | None = None


@record
class OfPredictive(Claim):
    """The value is this feature of the law of a new observation of `variable`, at these covariates."""

    what: Feature
    prior: Prior
    variable: sp.Symbol
    covariates: tuple[sp.Expr, ...]
    at: sp.Basic | None = None


@record
class Credible(Claim):
    """The set has posterior probability `level`: in equal tails, on one side, or of highest density."""

    prior: Prior
    target: sp.Expr
    level: sp.Expr
    kind: Literal["both", "lower", "upper", "highest"]


@record
class BayesRule(Claim):
    """No estimate has a smaller posterior mean loss than the value."""

    prior: Prior
    loss: Loss


@record
class Odds(Claim):
    """The value is `scale` times the ratio of the likelihood's totals under two priors, maybe `normalised`.

    With a `threshold`, it is the statement that this exceeds the threshold.
    """

    null: Prior
    alternative: Prior
    normalised: bool
    scale: sp.Expr = sp.S.One
    threshold: sp.Expr | None = None


@record
class Jeffreys(Claim):
    """The square of the value is proportional to the determinant of the information."""


@record
class Conjugate(Claim):
    """The value times the likelihood is proportional to the value with `updated` hyperparameters."""

    hyperparameters: tuple[sp.Symbol, ...]
    updated: tuple[sp.Expr, ...]


@record
class Proportional(Claim):
    """The value holds just when the first `count` samples have a likelihood proportional to the others'."""

    count: int


@record
class BayesRisk(Claim):
    """The value is the mean of `loss`, over the data and over the normalised prior."""

    prior: Prior
    loss: sp.Expr


@record
class Ranked(Claim):
    """The answer rests on these risks, each a pair of a loss and the formula for its mean.

    Where the first `dominates` the second, it is never the larger.
    """

    risks: tuple[tuple[sp.Expr, sp.Expr], ...]
    dominates: bool = False


@record
class NoPosterior(Refusal):
    """The likelihood times the prior has total 0 or, in the subclass, an infinite one."""

    prior: Prior


@record
class ImproperPosterior(NoPosterior):
    """The likelihood times the prior has an infinite total."""


@record
class ImproperPrior(Refusal):
    """The prior has an infinite total."""


@record
class NoPosteriorMean(Refusal):
    """The absolute value of `subject`, a function of the parameters, has an infinite posterior mean."""

    prior: Prior
    subject: sp.Expr


@record
class NoPredictiveMean(Refusal):
    """Given the data, the absolute value of `subject`, a function of a new observation, has no mean."""

    subject: sp.Expr


@record
class NoValueAtAtom(Refusal):
    """The target is not defined at a point where the prior has a mass."""

    target: sp.Basic


@record
class NoMode(Refusal):
    """No one point has the greatest density."""


@record
class NoBayesRule(Refusal):
    """No one estimate makes the posterior mean loss least."""


@record
class NoOdds(Refusal):
    """A marginal likelihood is infinite, or the null's is 0, so their ratio is no finite number."""


@record
class SingularInformation(Refusal):
    """The determinant of the information is 0 everywhere."""


@record
class NoConjugateForm(Refusal):
    """The model is not an exponential family, from whose form a conjugate prior would be read."""


@record
class NoPriorDensity(Refusal):
    """The prior has point masses."""
