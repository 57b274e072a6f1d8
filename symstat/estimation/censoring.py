"""Right-censored observations: each one contributes its chance of being exceeded."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.terms import depends_on
from symstat.calculus.integration import total
from symstat.core.budget import cached
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Sample
from symstat.core.fits import Recorded, Statuses
from symstat.core.law import Law
from symstat.core.steps import Chain, Named
from symstat.probability.laws.observing import survival_function


def mean_beyond(g: sp.Expr, z: Range, sample: Sample, domain: Domain) -> Derivation[sp.Expr]:
    """The integral of g times the density, over the values beyond the observation."""
    return total(g * sample.density.xreplace({sample.variables[0]: z.symbol}), [z], domain)


@cached
def survival(sample: Sample, e: Experiment) -> Derivation[sp.Expr]:
    work = Work()
    if len(sample.support) > 1 or sample.support[0].values is not None:
        raise InputError(
            "Censoring needs one variable, whose support is an interval of reals or whole numbers."
        )
    (r,) = sample.support
    if depends_on(*e.theta)(r.lower):
        raise work.stuck("Censoring is not available where the lower end of the support is unknown.")
    value = survival_function(Law.on(r, sample.density), e.domain, work)
    text = "An observation that is censored at {} is known only to exceed it. The probability of that is"
    work.note("Survival function", text, r.symbol, display=Chain(Named("S", r.symbol), value))
    return work.done(value)


def censored(e: Experiment, statuses: Statuses) -> Derivation[Experiment]:
    """The experiment with the observations' factors of the likelihood. Their limits are not known."""
    work, samples = Work(), []
    for sample, d in zip(e.samples, statuses, strict=True):
        if d is not None:
            tail = work.use(survival(sample, e))
            f, S = (Named(name, sample.variables[0]) for name in "fS")
            text = (
                "Where {} the value was observed, and its factor of the likelihood is {}. Where {} it is {}."
            )
            work.note("Censoring", text, Chain(d, sp.S.One), f, Chain(d, sp.S.Zero), S)
            factor = sample.density**d * tail ** (1 - d)
            sample = Recorded(
                ranges=sample.support, factor=factor, size=sample.size, covariates=sample.covariates
            )
        samples.append(sample)
    return work.done(replace(e, samples=tuple(samples)))
