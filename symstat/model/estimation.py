"""Questions on point estimation."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.points import range_of
from symstat.core.claims.estimation import (
    NoGroup,
    NoMLE,
    NoScore,
    NotSufficient,
    NoUnbiased,
    PitmanDiverges,
    TooFewMoments,
)
from symstat.core.claims.general import NotIntegrable
from symstat.core.derivation import Derivation
from symstat.estimation import comparison, equivariance, likelihood, method_of_moments, mle, umvue
from symstat.estimation.umvue import rao_blackwell
from symstat.model.base import ModelBase
from symstat.render.text import text
from symstat.result.compound import Comparison
from symstat.result.dispatch import engine_for
from symstat.result.formula import Result
from symstat.result.question import Question


class EstimationQuestions(ModelBase):
    def mle_equations(self) -> Result:
        """The likelihood equation, or a tuple of them.

        >>> from symstat import Exponential
        >>> Exponential(rate="lam").mle_equations()
        n/lam - sum(X) = 0
        """
        return self._about_parameters("Likelihood equations", likelihood.mle_equations, (NoScore,))

    def mle(self, target: object = None) -> Result:
        """The maximum likelihood estimator of the target.

        >>> from symstat import Uniform
        >>> Uniform(low=0, high="theta").mle().value
        max(X)
        """
        return self._ask(
            "Maximum likelihood estimator of {}", lambda q: q.call(mle.mle, q.estimand(target)), (NoMLE,)
        )

    def moment_estimator(self, target: object = None) -> Result:
        """The estimator that matches the lowest raw moments which identify the parameters.

        >>> from symstat import Uniform
        >>> Uniform(low=0, high="theta").moment_estimator()
        2*Xbar
        """

        engine = method_of_moments.moment_estimator
        return self._ask(
            "Moment estimator of {}", lambda q: q.call(engine, q.estimand(target)), (TooFewMoments,)
        )

    def rao_blackwell(self, W: object, given: object = None) -> Result:
        """The mean of W given a sufficient statistic, by default the minimal one.

        >>> from symstat import Poisson
        >>> Poisson(mean="lam").rao_blackwell("X1").value
        Xbar
        """
        engine, unless = rao_blackwell.rao_blackwell, (NotSufficient, NotIntegrable)
        if given is None:
            return self._ask(
                "Rao-Blackwell improvement of {}", lambda q: q.call(engine, q.estimator(W)), unless
            )
        title = "Rao-Blackwell improvement of {} given {}"
        return self._ask(title, lambda q: q.call(engine, q.estimator(W), q.statistic(given)), unless)

    def umvue(self, target: object = None) -> Result:
        """The unbiased estimator of the target with the least variance at every parameter value.

        >>> from symstat import Exponential
        >>> Exponential(rate="lam").umvue()
        (n - 1)/sum(X), for n > 1
        """

        def derive(q: Question) -> Derivation[Any]:
            aim, e = q.estimand(target), q.setting.experiment
            defined = under(e.domain, q.work)  # a target such as E(X1) may exist on part of the range only
            narrowed = replace(e, params=tuple(range_of(p, defined) for p in e.theta))
            return engine_for(umvue.umvue, e)(narrowed, aim)

        return self._ask("UMVUE of {}", derive, (NoUnbiased,))

    def pitman(self) -> Result:
        """The best equivariant estimator of a location or a scale.

        >>> from symstat import Normal
        >>> Normal(mean="mu", sd=1).pitman()
        Xbar
        """

        return self._about_parameters("Pitman estimator", equivariance.pitman, (NoGroup, PitmanDiverges))

    def is_equivariant(self, W: object) -> Result:
        """Whether W moves with the data as the location or scale parameter does.

        >>> from symstat import Normal
        >>> bool(Normal(mean="mu", sd=1).is_equivariant("median(X)"))
        True
        """

        return self._ask(
            "Is {} equivariant?", lambda q: q.call(equivariance.is_equivariant, q.statistic(W)), (NoGroup,)
        )

    def compare(self, *estimators: object, target: object = None, **named: object) -> Comparison:
        """A table of bias, variance, MSE and efficiency: the MLE, the UMVUE, the moment estimator and yours.

        >>> from symstat import Poisson
        >>> Poisson(mean="lam").compare("X1")["X1"]["variance"]
        lam
        """

        def derive(q: Question) -> Derivation[Any]:
            aim = q.estimand(target, vector=False)
            own = {text(W, q.setting.symbols): W for W in map(q.estimator, estimators)}
            own |= {name: q.estimator(W) for name, W in named.items()}
            return q.call(comparison.compare, own, aim)

        return self._question("Estimators of {}").answer(Comparison, derive)
