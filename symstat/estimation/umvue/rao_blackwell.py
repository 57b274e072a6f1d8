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
from symstat.core.steps import Chain
from symstat.estimation.umvue import unbiased_function
from symstat.probability.laws.finishing import extended_to_small_samples
from symstat.probability.moments.conditional import by_conditional_law, by_symmetry
from symstat.probability.moments.means import expectation, variance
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
    lone = isinstance(given, sp.Expr) and not calls(given, Sorted) and calls(w, Observation)
    value = None if lone else by_symmetry(e, w, given, work)  # for one statistic, show the conditional law
    if value is None:
        if isinstance(given, sp.Tuple) and len(calls(w, Observation)) > 1 and _is_complete(e, given):
            raise work.stuck("The conditional law of several observations is the longer way.")
        value = by_conditional_law(e, w, given, work)
    value = tidy(value, under(e.full_domain, work))
    if depends_on(*e.theta)(value):
        raise work.stuck("The parameters did not cancel from the conditional mean {}.", value)
    return work.done(value)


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
