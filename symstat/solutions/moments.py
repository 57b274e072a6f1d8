"""Means, variances and probabilities, and the estimators that match moments."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import depends_on
from symstat.algebra.statistics.trials import whole
from symstat.core.arguments import chain
from symstat.core.claims.general import Moment, MomentMatch
from symstat.core.nodes.functions import Covariance, Expected, Indicator, Probability, Variance
from symstat.core.nodes.samples import Mean, is_random
from symstat.core.steps import Chain, Named
from symstat.solutions.integrals import in_order, times
from symstat.solutions.means import Moments, hence, mean_worked, noted, variance_worked
from symstat.solutions.page import Page
from symstat.solutions.sampling import sample_of


def _ends_in(page: Page, shown: Chain, value: sp.Expr, head: object = None) -> None:
    """A long chain is displayed, and then its two ends are boxed."""
    first, *middle, _ = shown.terms if len(shown.terms) > 1 else shown.terms * 2
    opening = hence(page)
    if not middle:
        page.need(page.lines)
        page.conclude(opening, answer=chain(head or first, value))
        return
    if sum(map(size, middle)) < 40:
        page.conclude(opening, answer=chain(head or first, *middle, value))
        return
    page.say(opening + " {:display},", chain(first, *middle))
    page.conclude("which gives", answer=chain(head or first, value))


def moment(page: Page, claim: Moment, value: Any) -> None:
    asked = claim.definition
    page.need(isinstance(value, sp.Expr))
    if isinstance(asked, Probability):
        _ends_in(page, mean_worked(page, Indicator(asked.args[0])), value, asked)
    elif isinstance(asked, Variance):
        _ends_in(page, variance_worked(page, asked.args[0]), value, asked)
    elif isinstance(asked, Covariance):
        w, v = asked.args
        facts = Moments(page)
        a, b, both = (noted(facts, z) for z in (w, v, w * v))
        facts.state("Then" if page.lines else "We have")
        _ends_in(page, chain(asked, in_order(both, times(-1 * a, b)), value), value)
    elif (
        len(page.subjects) == 2 and isinstance(page.subjects[1], sp.Expr) and not is_random(page.subjects[1])
    ):
        _error(page, asked, value)
    else:
        page.need(isinstance(asked, Expected) and len(asked.args) == 1)
        _ends_in(page, mean_worked(page, asked.args[0]), value, asked)


def _error(page: Page, asked: sp.Basic, value: sp.Expr) -> None:
    """The bias, or the mean squared error."""
    w, target = page.subjects
    squared = asked == Expected((w - target) ** 2)
    page.need(squared or asked == Expected(w) - target)
    first = mean_worked(page, w)
    page.say(hence(page) + " {:display}.", first)
    bias = page.tidy(first.terms[-1] - target)
    if not squared:
        page.conclude("So the bias is", answer=chain(in_order(first.terms[-1], -target), value))
        return
    page.say("So the bias is {}.", bias)
    page.paragraph()
    second = variance_worked(page, w)
    page.say(hence(page) + " {:display}.", second)
    parts = in_order(second.terms[-1], sp.Pow(bias, 2, evaluate=False) if bias != 0 else bias)
    page.conclude(
        "The mean squared error is the variance plus the square of the bias,", answer=chain(parts, value)
    )


def estimates(page: Page, point: tuple[sp.Expr, ...], mark: str = "hat") -> tuple[Chain, ...]:
    return tuple(Chain(Named(f"{p.name}_{mark}"), v) for p, v in zip(page.e.theta, point, strict=True))


def matching(page: Page, claim: MomentMatch, value: Any) -> None:
    e, facts, equations = page.e, Moments(page), []
    for g in claim.moments:
        sample = sample_of(page, g)
        page.need(not sample.covariates)
        equations.append(Chain(Mean(g, sample.size), facts.of_one(g, sample)))
    x = claim.moments[-1]
    if all(g.is_Pow and g.exp == 2 for g in claim.moments[-1:]) and x.base not in claim.moments:
        sample = sample_of(page, x)
        if not depends_on(*e.theta)(first := Moments(page).of_one(x.base, sample)):
            page.say("The mean, {}, does not depend on {}, so use the second moment.", first, whole(e.theta))
    facts.state()
    several = "s" * (len(equations) > 1)
    page.suppose(
        f"Equating the sample moment{several} to {'these' if several else 'this'} gives {{:display}}.",
        tuple(equations),
    )
    if len(equations) == 2 and claim.moments[1] == claim.moments[0] ** 2:
        g, (a, b) = claim.moments[0], equations
        centred = Mean((g - a.terms[0]) ** 2, sample_of(page, g).size)
        text = "Subtracting the square of the first from the second, {}."
        page.suppose(text, Chain(centred, page.tidy(b.terms[1] - a.terms[1] ** 2)))
    if claim.target in (*e.theta[:1] * (len(e.theta) == 1), sp.Tuple(*e.theta)):
        page.conclude("The solution is", answer=estimates(page, claim.point))
    else:
        page.suppose("The solution is {:display}.", estimates(page, claim.point))
        page.conclude("Substituting, the estimator of {} is", claim.target, answer=value)
