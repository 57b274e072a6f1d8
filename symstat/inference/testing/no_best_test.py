"""Proofs that no test is uniformly most powerful, outside one-parameter exponential families."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import combinations

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS
from symstat.algebra.expressions.special import calls
from symstat.algebra.signs.conditions import require, require_generic
from symstat.algebra.signs.deciding import assuming, decide
from symstat.algebra.signs.enclosure import is_true_at
from symstat.algebra.signs.points import draw
from symstat.algebra.signs.root_balls import proved_sign
from symstat.algebra.statistics.normal_form import normal_form
from symstat.core.claims.inference import NoBestTest
from symstat.core.derivation import Work
from symstat.core.experiment import Experiment
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain
from symstat.inference.hypotheses import Hypotheses
from symstat.inference.testing.procedures import TailTest
from symstat.inference.testing.simple import Rule, neyman_pearson
from symstat.numeric.evaluate.evaluation import approximate
from symstat.probability.laws.tails import at_most
from symstat.probability.sampling.cdfs import law_with_cdf

_MARGIN = sp.Rational(1, 10**7)  # by which a critical value in figures is moved, to be on a known side


def refute(e: Experiment, h: Hypotheses, alpha: sp.Expr, null: Rule, work: Work) -> None:
    """Raise `NotApplicable` if the unique best tests against two alternatives are shown to differ."""
    if h.thick or any(s.discrete for s in e.samples):
        return
    if _by_curvature(e, h, work) or _by_two_alternatives(e, h, alpha, null, work):
        raise work.refuse(
            NoBestTest(tuple(null.items()), h.alternative, alpha),
            "The best test depends on the alternative, so none is uniformly most powerful.",
        )


def _by_curvature(e: Experiment, h: Hypotheses, work: Work) -> bool:
    """The density must be analytic, so that independence on the whole range holds on any stretch of it."""
    form, (sample, *others) = normal_form(e), e.samples
    if (
        others
        or sample.covariates
        or e.params[0].discrete
        or not h.full
        or calls(sample.density, JUMPS + KINKS)
    ):
        return False
    k = len(form.eta)
    if not (form.separates and k > 1 and form.t_independent() and form.eta_independent()):
        return False
    if decide(sample.size >= k, e.domain) is False:
        return False
    require(work, sample.size >= k, e.domain, "so that the statistics vary freely")
    for pivot in form.pivots:
        require_generic(work, pivot, e, e.domain, "so that no term of the log-density drops out")
    text = (
        "With {} or more observations, the best region against one alternative is a half-space of {}, "
        "normal to the change in {}. These are linearly independent, so that direction turns as the "
        "alternative moves."
    )
    work.note("Neyman-Pearson lemma", text, k, sp.Tuple(*form.statistic), sp.Tuple(*form.eta))
    return True


def _by_two_alternatives(e: Experiment, h: Hypotheses, alpha: sp.Expr, null: Rule, work: Work) -> bool:
    """The one best test against a is beaten at b, by bounds on the two powers in ball arithmetic."""
    if e.sizes or e.known or not alpha.is_Rational:
        return False
    (theta,) = e.theta
    values = sorted({p[theta] for p in draw(assuming(e.domain, h.alternative), 4)})
    for a, b in list(combinations(values, 2))[:2]:
        bounds: list[sp.Expr] = []
        for rival, wider in ((a, True), (b, False)):
            simple = replace(h, side=int(sp.sign(rival - null[theta])), rival=(theta - rival,))
            test = answer_or_none(partial(neyman_pearson, e, simple, alpha, Work()))
            # Where the ratio has atoms, the best test need not be unique.
            if not isinstance(test, TailTest) or not test.null.continuous:
                break
            if (bound := _power_bound(test, {theta: b}, wider)) is not None:
                bounds.append(bound)
        if len(bounds) == 2 and proved_sign(bounds[1] - bounds[0]) == 1:
            text = (
                "The most powerful test against {} is unique. At {} its power is about {}, where the best "
                "test against that value has {}."
            )
            powers = (f"{approximate(bound, {}):.6f}" for bound in bounds)
            work.note("Neyman-Pearson lemma", text, Chain(theta, a), Chain(theta, b), *powers)
            return True
    return False


def _power_bound(test: TailTest, point: Rule, wider: bool) -> sp.Expr | None:
    """The power of a tail with a rational cut, proved to contain the test's region or to lie within it."""
    ((cut, side),) = test.cuts
    if not math.isfinite(guess := approximate(cut.point, {})):
        return None
    outward = 1 if wider else -1
    c = sp.Rational(f"{guess:.10g}")
    c -= outward * side * _MARGIN * (1 + abs(c))
    found = answer_or_none(lambda: law_with_cdf(test.e, test.null.statistic))
    if found is None or not all(is_true_at(need.relation, point) for need in found.conditions):
        return None
    size, power = (
        1 - at_most(law, c) if side > 0 else at_most(law, c)
        for law in (test.null, found.value.xreplace(point))
    )
    return power if proved_sign(size - test.alpha) == outward else None
