"""An estimator of many means at once, and the model in which it is judged."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.building.declaring import name_in
from symstat.building.setting import Setting
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import Experiment, Independent
from symstat.core.nodes.samples import Covariate, Total, observed
from symstat.core.steps import Chain, Step
from symstat.inference.risk import stein
from symstat.probability.families.additive import Normal, recognise
from symstat.result.formula import Result
from symstat.result.question import Question


def many_means(q: Question, dimension: object) -> Setting:
    """Copies of an experiment on one normal mean, each with a mean of its own, and each reduced to Xbar."""
    e = q.setting.experiment
    sample, (r, *others) = e.samples[0], e.params
    refusal = "James-Stein needs a normal sample whose mean, on the whole line, is the only unknown."
    if others or e.samples[1:] or len(sample.columns) != 1 or r != Range(r.symbol):
        raise q.work.stuck(refusal)
    (x,) = sample.variables
    placed = recognise(sample.density, sample.support[0], e.domain)
    if (
        not placed
        or not isinstance(law := placed.family, Normal)
        or law.mean != r.symbol
        or law.variance.has(r.symbol)
    ):
        raise q.work.stuck(refusal)
    if isinstance(dimension, int) and not isinstance(dimension, bool) and dimension > 0:
        size = sp.Integer(dimension)
    elif q.setting.scope.declared(name := name_in(dimension, "The dimension")) is not None:
        raise InputError(f"The model already has a {name}. Name the dimension, as in dimension='k'.")
    else:
        size = sp.Symbol(name, integer=True, positive=True)
    theta = Covariate(r.symbol.name, real=True)
    mean = Normal(theta, law.variance / sample.size)
    counts = tuple(r for r in e.domain.ranges if r.symbol in e.sizes and r not in e.known)
    copies = Experiment(
        (Independent.of(mean.density(x), (Range(x),), size, (Range(theta),)),), (), counts + e.known
    )
    step = Step(
        "Many means",
        "Take {} independent samples of size {}, each with its own {}. From here on {} is the mean of one "
        "of them, which is sufficient, and a sum runs over the samples.",
        (size, sample.size, theta, x),
        Chain(x, mean.name(), relation="~"),
    )
    return replace(q.setting, experiment=copies, steps=(step,))


class Shrinkage(Result):
    """The estimate of one coordinate's mean. It evaluates to the estimates of all."""

    def _answer(self) -> object:
        return observed(self._derivation.value, sp.Symbol("i", integer=True, positive=True))

    def risk(self) -> Result:
        """The mean of the squared errors, added over the coordinates."""
        w = self._derivation.value
        question = self._question("Risk of the James-Stein estimator")
        return question.answer(Result, lambda q: q.call(stein.risk, w, None))

    def dominates(self) -> Result:
        """Whether it dominates the estimator that takes each coordinate as it stands."""
        w, x = self._derivation.value, self._setting.experiment.samples[0].variables[0]
        question = self._question("Does the James-Stein estimator dominate the sample means?")
        return question.answer(Result, lambda q: q.call(stein.dominates, w, x, None))

    def evaluate(self, *arguments: Any, **values: Any) -> Any:
        """The estimates, from data that are the coordinates."""

        def at(*parts: sp.Expr) -> Any:
            found = replace(self._derivation, value=sp.Tuple(*parts))
            return Result(self._title, found, self._setting, self._time_limit).evaluate(*arguments, **values)

        (sample,) = self._setting.experiment.samples
        count = int(at(sample.size, Total(sample.variables[0], sample.size))[0])
        return at(*(observed(self._derivation.value, i + 1) for i in range(count)))
