"""Credible intervals: with equal tails, on one side, and of highest posterior density."""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symstat.algebra.statistics.stand_ins import StandIns
from symstat.calculus.termwise import unevaluated
from symstat.core.claims.bayes import Credible
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.densest import Densest
from symstat.core.priors import Prior
from symstat.core.steps import Chain, Named
from symstat.inference.bayes.laws import law_of_target
from symstat.inference.bayes.posterior import posterior
from symstat.inference.bayes.quantiles import quantile_function, quantile_of_law
from symstat.inference.bayes.restating import (
    restated,
    restating_errors,
)
from symstat.inference.restriction import range_of_target
from symstat.probability.laws.modes import Profile, centre_of, kernel_of, profile


def credible(
    e: Experiment,
    target: sp.Expr,
    prior: Prior,
    level: sp.Expr,
    side: Literal["both", "lower", "upper"] = "both",
) -> Derivation[sp.Tuple]:
    """Posterior quantiles. A one-sided interval runs to the end of the target's range."""
    stand_ins, work = StandIns(e), Work()
    with restating_errors(stand_ins, work):
        quantile = quantile_function(posterior(stand_ins, prior, work), stand_ins.of(target), work)
        if side == "both":
            ends = sp.Tuple(quantile((1 - level) / 2), quantile((1 + level) / 2))
            work.note(
                "Credible interval", "Leave {} of the posterior in each tail.", (1 - level) / 2, display=ends
            )
        else:
            bottom, top = range_of_target(e, target)
            ends = (
                sp.Tuple(quantile(1 - level), top) if side == "lower" else sp.Tuple(bottom, quantile(level))
            )
            work.note("Credible interval", "Leave {} of the posterior in one tail.", 1 - level, display=ends)
    return restated(stand_ins, work, ends, Credible(prior, target, level, side))


def hpd(e: Experiment, target: sp.Expr, prior: Prior, level: sp.Expr) -> Derivation[sp.Basic]:
    """The set where the target's own posterior density is highest.

    Where no quantiles give it, the value is a `Densest`, which evaluates to its pieces.
    """
    stand_ins, work = StandIns(e), Work()
    with restating_errors(stand_ins, work):
        law = law_of_target(posterior(stand_ins, prior, work), stand_ins.of(target), work)
        if law.atoms or law.support.values is not None or law.off_integers:
            raise work.stuck("An HPD set is available for a density, or for a pmf on a run of whole numbers.")
        shape = profile(law)
        value: sp.Basic | None = _by_quantiles(law, shape, level, work) if shape else None
        if value is None:
            _describe(law, shape, level, work)
            value = Densest.over(sp.Tuple(stand_ins.spelled_out(kernel_of(law)), level), [law.support])[0]
    return restated(stand_ins, work, value, Credible(prior, target, level, "highest"))


def _by_quantiles(law: Law, shape: Profile, level: sp.Expr, work: Work) -> sp.Tuple | None:
    r = law.support
    if shape.slope == 0:
        text = "The density is constant, so any set of this probability will do. Take the central one."
        work.note("Highest density", text)
    elif shape.way:
        text = (
            f"The slope of the log-density is {{}}, so the density"
            f" {'increases' if shape.way > 0 else 'decreases'}."
        )
        work.note("Highest density", text + " The set starts from the end where it is highest.", shape.slope)
        if shape.way < 0:
            return sp.Tuple(r.lower, quantile_of_law(law, level, work))
        return sp.Tuple(quantile_of_law(law, 1 - level, work), r.upper)
    elif (centre := centre_of(law, shape)) is not None:
        text = "The density has one peak and is symmetric about {}, so the set has equal tails."
        work.note("Highest density", text, centre)
    else:
        return None
    return sp.Tuple(*(quantile_of_law(law, (1 + side * level) / 2, work) for side in (-1, 1)))


def _describe(law: Law, shape: Profile | None, level: sp.Expr, work: Work) -> None:
    if not (shape and shape.falls):
        text = (
            "Lower a cut-off until the points where the density is above it have probability {}. No formula "
            "gives it, so it is found numerically, and the set may have several pieces."
        )
        work.note("Highest density", text, level)
        return
    a, b = (sp.Dummy(name, real=True) for name in "lr")
    work.note(
        "Highest density",
        "The slope of the log-density is {}, which can only turn from positive to negative, so the set is an "
        "interval. Unless it reaches an end of the range, its ends are found numerically from {} and",
        shape.slope,
        Chain(Named("f", a), Named("f", b)),
        display=Chain(unevaluated(law.density, Range(law.variable, a, b), fresh=False), level),
    )
