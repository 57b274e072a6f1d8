"""Models, and the questions that can be asked of them."""

from __future__ import annotations

from symstat.building.changes import joined
from symstat.core.errors import InputError
from symstat.model.bayes import BayesQuestions
from symstat.model.estimation import EstimationQuestions
from symstat.model.fitting import FittingQuestions
from symstat.model.formulas import FormulaQuestions
from symstat.model.information import InformationQuestions
from symstat.model.intervals import IntervalQuestions
from symstat.model.large_samples import LargeSampleQuestions
from symstat.model.observing import ObservingQuestions
from symstat.model.plotting import PlottingQuestions
from symstat.model.probability import ProbabilityQuestions
from symstat.model.reduction import ReductionQuestions
from symstat.model.risk import RiskQuestions
from symstat.model.statements import StatementQuestions
from symstat.model.testing import TestingQuestions
from symstat.result.arguments import screened


class Model(
    ReductionQuestions,
    ProbabilityQuestions,
    FormulaQuestions,
    ObservingQuestions,
    InformationQuestions,
    EstimationQuestions,
    FittingQuestions,
    LargeSampleQuestions,
    TestingQuestions,
    IntervalQuestions,
    BayesQuestions,
    RiskQuestions,
    StatementQuestions,
    PlottingQuestions,
):
    """A sample of independent observations from a density that holds unknown parameters.

    `density` is the pdf or pmf of one observation, as text, LaTeX, SymPy or a `sympy.stats` variable.
    `support` names the variables, `params` the unknowns, `known` the constants, and `covariates` the known
    values that differ by observation. `latent` variables are summed or integrated out. `n` is the sample
    size, a whole number or a name. `normalize` derives the constant. `time_limit` is in seconds.

    >>> Model("theta*x^(theta - 1)", support="0 < x < 1", params="theta > 0").information()
    n/theta^2
    """


class Joint(Model):
    """Independent samples that may share parameters, which are ordered by first appearance.

    >>> from symstat import Poisson
    >>> Joint(Poisson(mean="lam"), Poisson(mean="2*lam", params="lam > 0")).information()
    (2*m + n)/lam
    """

    @screened
    def __init__(self, *models: Model, time_limit: float | None = None) -> None:
        if not models or not all(isinstance(model, Model) for model in models):
            raise InputError("Joint takes models, as in Joint(mx, my).")
        own = [model.time_limit for model in models if model.time_limit is not None]
        self.time_limit = max(own, default=None) if time_limit is None else time_limit
        self._setting = joined([model._setting for model in models])
