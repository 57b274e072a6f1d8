"""The Rao-Blackwell theorem.

Conditioning on a sufficient statistic keeps the mean and lowers the variance.
"""

from __future__ import annotations

import math
from functools import partial

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.signs.conditions import concluded, under
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.statistic import is_function_of
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.trials import whole
from symstat.core.budget import SECOND, limited
from symstat.core.claims.estimation import NotSufficient
from symstat.core.claims.general import ConditionalMean, NotIntegrable
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import NotApplicable, Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Expected, Variance
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import Observation, Sorted
from symstat.core.outcomes import Finite, NotFinite, answer_or_none, answer_or_refusal, outcome
from symstat.core.steps import Chain, Condition
from symstat.estimation.umvue import unbiased_function
from symstat.probability.laws.finishing import extended_to_small_samples
from symstat.probability.moments.exchangeability import on_first_observations, symmetrised
from symstat.probability.moments.means import expectation, variance
from symstat.probability.sampling.conditioning import conditional_mean, reduced
from symstat.reduction.completeness import is_complete
from symstat.reduction.sufficiency import is_sufficient, minimal_sufficient, minimality_aside

_WORK_FOR_A_ROUTE = 2 * SECOND  # a proof of completeness, or a conditional law that it could replace
_WORK_FOR_A_VARIANCE = SECOND / 2  # the answer does not need it


def rao_blackwell(e: Experiment, w: sp.Expr, given: sp.Basic | None = None) -> Derivation[sp.Expr]:
    """E(W | T) for a sufficient T, by default the minimal one."""
    work, minimal = Work(), given is None
    if given is None:
        given = work.use(minimal_sufficient(e))
    elif not work.use(is_sufficient(e, given)):
        raise work.refuse(
            NotSufficient(given), "{} is not sufficient, so the conditional mean is no estimator.", given
        )
    found = answer_or_refusal(lambda: expectation(e, w), NotIntegrable)
    if isinstance(found, NotApplicable):
        text = "{} has no mean, so it has no conditional mean."
        raise work.refuse(NotIntegrable(Expected(w)), text, w).after(found)
    mean = work.use(found, steps=False)
    work.note("Integrability", "The estimator has a mean.", display=Chain(Expected(w), mean))
    complete = _is_complete(e, None if minimal else given)
    try:
        limit = math.inf if complete is None else _WORK_FOR_A_ROUTE
        value = work.use(
            limited(limit, lambda: extended_to_small_samples(e, sp.Tuple(w, given), _conditioned))
        )
    except Undecided:
        if complete is None or not is_closed_form(mean):
            raise
        work.use(complete)
        work.note(
            "Uniqueness",
            "By completeness, the conditional mean is the only function of {} with this mean.",
            given,
        )
        value = unbiased_function(e, mean, given, work)
    text = "This has the same mean as the estimator, and no greater variance."
    work.note("Rao-Blackwell theorem", text, display=Chain(Expected(w, given), value))
    _note_variances(e, (w, value), work)
    if complete is not None:
        work.use(complete)
        work.note("Lehmann-Scheffe theorem", "The statistic is complete, so this is the UMVUE of {}.", mean)
    if minimal:
        minimality_aside(work, e)
    return concluded(work, value, e.full_domain, ConditionalMean(w, given))


def _is_complete(e: Experiment, statistic: sp.Basic | None) -> Derivation[bool] | None:
    """The proof of completeness, if one is found with little work."""
    found = answer_or_none(lambda: limited(_WORK_FOR_A_ROUTE, lambda: is_complete(e, statistic)))
    return found if found and found.value else None


def _conditioned(e: Experiment, subject: sp.Basic) -> Derivation[sp.Expr]:
    work, (w, given) = Work(), subject.args
    domain = e.full_domain
    w = expand_sums(w, domain)
    if calls(given, Sorted):
        value = symmetrised(e, w, given, work)
    elif not calls(w, Observation) and is_function_of(w, given, e):
        work.note("Conditional mean", "The estimator is already a function of the statistic.")
        value = w
    elif (average := _by_symmetry(e, w, given, work)) is not None:
        value = average
    else:
        if isinstance(given, sp.Tuple) and len(calls(w, Observation)) > 1 and _is_complete(e, given):
            raise work.stuck("The conditional law of several observations is the longer way.")
        law = reduced(e, given, work)
        value = law.in_data(conditional_mean(e, on_first_observations(e, w, given, work), law, work))
        work.conditions[:] = [Condition(law.in_data(c.relation), c.reason) for c in work.conditions]
    value = tidy(value, under(domain, work))
    if depends_on(*e.theta)(value):
        raise work.stuck("The parameters did not cancel from the conditional mean {}.", value)
    return work.done(value)


def _by_symmetry(e: Experiment, w: sp.Expr, given: sp.Basic, work: Work) -> sp.Expr | None:
    """With several sums given, the average over all orders is often a function of them already."""
    sample, trial = e.samples[0], Work()
    if not isinstance(given, sp.Tuple) or calls(given, Observation) or not calls(w, Observation):
        return None
    order_statistic = Sorted(whole(sample.variables), sample.size)
    average = answer_or_none(lambda: symmetrised(e, w, order_statistic, trial))
    if average is None or not is_function_of(average, given, e):
        return None
    trial.note(
        "Tower property",
        "That average, {}, is a function of the statistic, so it is the conditional mean.",
        average,
    )
    return work.use(trial.done(average))


def _note_variances(e: Experiment, estimators: tuple[sp.Expr, sp.Expr], work: Work) -> None:
    for when, w in zip(("Before", "After"), estimators, strict=True):
        match outcome(partial(limited, _WORK_FOR_A_VARIANCE, partial(variance, e, w))):
            case Finite(found):
                value, needs = found.value, found.conditions
            case NotFinite(proof):  # the mean exists
                value, needs = sp.oo, proof.provisos
            case _:
                work.note("Variance", "{} conditioning, the variance was not found.", when, routine=True)
                continue
        text = "{} conditioning, and for {}," if needs else "{} conditioning,"
        where = [sp.And(*(c.relation for c in needs))] if needs else []
        if value == sp.oo:
            work.note("Variance", text + " the variance is infinite.", when, *where)
        else:
            shown = Chain(Variance(w), value)
            work.note("Variance", text, when, *where, display=shown, routine=not is_closed_form(value))
