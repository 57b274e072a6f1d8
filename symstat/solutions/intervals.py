"""Pivots, and intervals: from a pivot, a distribution function or a large-sample test."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.terms import ONE, ZERO
from symstat.core.arguments import Over, chain
from symstat.core.claims.inference import Accepts, Covers, Pivotal
from symstat.core.derivation import Work
from symstat.core.law import Law
from symstat.core.nodes.functions import NormalQuantile, Probability
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.quantiles import TabledQuantile
from symstat.core.nodes.samples import Total
from symstat.core.steps import Chain, Named
from symstat.inference.pivots import core_of, pivot_for, range_of_core
from symstat.inference.tail_split import varying_size
from symstat.inference.testing.plugging import plugged
from symstat.inference.testing.ratio import one_dimensional
from symstat.probability.laws.tails import at_most, less_than
from symstat.probability.sampling.cdfs import law_with_cdf
from symstat.solutions import fit_tests
from symstat.solutions.critical_values import constant
from symstat.solutions.integrals import in_order
from symstat.solutions.page import Page
from symstat.solutions.sampling import each_of
from symstat.solutions.statistics import law_stated, lettered, variable_of


def pivot_shown(page: Page, law: Law) -> sp.Expr:
    """Derive the law of a pivot, and return its letter."""
    Q = page.name(
        "TQ"
        if law.name and law.name.name == "StudentT"
        else "ZQ"
        if law.name and law.name.name == "Normal"
        else "QWR",
        law.statistic,
    )
    if by := law.name and page.by(("pivot", law.statistic)):
        page.say("{}, {} is a pivot.", by, chain(page.first(Q), "~", law.name))
        return Q
    found = page.attempt(lambda: law_stated(page, Q, law.name))
    if found is None or not (law.name or found.law.variable == page.notes.get(("values", Q))):
        page.need(found is None and law.name and law.name.name == "ChiSquared" and law.statistic.has(sp.log))
        _by_the_integral_transform(page, Q, law)
    page.say("This does not depend on the parameter{}, so {} is a pivot.", "s" * (len(page.e.theta) > 1), Q)
    page.shown(("pivot", law.statistic))
    return Q


def _by_the_integral_transform(page: Page, Q: sp.Expr, law: Law) -> None:
    c, whole_sum = law.statistic.as_coeff_Mul()
    page.need(c == -2 and isinstance(whole_sum, Total) and isinstance(whole_sum.body, sp.log))
    each = each_of(whole_sum.body.args[0])
    text = (
        "The distribution function at an observation, {}, is uniform on (0, 1). So {}, and by"
        " independence {}."
    )
    page.say(
        text,
        each,
        chain(-2 * sp.log(each), "~", Named("ChiSquared", sp.S(2))),
        chain(page.first(Q), "~", law.name),
    )


def pivot(page: Page, claim: Pivotal, value: sp.Expr) -> None:
    law = pivot_for(page.e, core_of(page.e, page.subjects[0])).value.law
    Q = pivot_shown(page, law)
    page.conclude("That is,", answer=chain(Q, value, "~", law.name))


def _interval(page: Page, target: sp.Expr, value: Any, opening: str, *parts: object) -> None:
    ends = [page.lettered(end) for end in value]
    shown = Chain(*(part for part in (ends[0], target, ends[1]) if not part.is_infinite), relation="<=")
    page.conclude(opening, *parts, answer=shown)


_AIMS = {
    "shortest": (
        "The length is proportional to the distance between the two ends that {0} and {1} give. By a"
        " Lagrange multiplier, it is least for this probability where {2} is"
    ),
    "umpu": "The power of the test that rejects outside {0} and {1} has slope 0 at the null where {2} is",
    "lr": "The test accepts where that ratio is large, between two points {0} and {1} at which {2} is",
}


def _balanced(
    page: Page, claim: Covers, Q: sp.Expr, law: Law, points: list[sp.Expr]
) -> dict[sp.Expr, sp.Expr]:
    """Say how the tails are split, and return the letters of any quantiles that have no closed form."""
    q, (a, b) = variable_of(page, Q, law.support), (constant(page, "a", "q_1"), constant(page, "b", "q_2"))
    criterion = varying_size(claim.criterion, law).xreplace({law.variable: q})
    if claim.method == "lr":
        page.suppose(
            "The likelihood ratio for testing a value of {} is, in terms of the pivot at that"
            " value, {:display}.",
            claim.target,
            Chain(
                fit_tests.ratio_letter(page, claim.criterion.xreplace({law.variable: law.statistic})),
                claim.criterion.xreplace({law.variable: Q}),
            ),
        )
    elif claim.method == "shortest":
        page.say(
            "Any {} and {} that hold {} between them with probability {} give an interval.",
            a,
            b,
            Q,
            claim.level,
        )
    if len(points) == 2 and not any(p in (law.support.lower, law.support.upper) for p in points):
        page.suppose(_AIMS[claim.method] + " the same at both.", a, b, criterion)
    else:
        page.say(
            "The best choice keeps the values at which {} is greatest. That is monotone, so only one"
            " tail is left out.",
            criterion,
        )
    if all(map(is_closed_form, points)):
        if points[0] == -points[-1]:
            page.say("By symmetry, the tails are equal.")
        return {}
    between = Probability(sp.And(sp.Le(a, Q, evaluate=False), sp.Le(Q, b, evaluate=False)))
    equal = Chain(*(criterion.xreplace({q: z}) for z in (a, b)))
    page.suppose("So the two constants solve {:display}.", (Chain(between, claim.level), equal))
    return dict(zip(points, (a, b), strict=True))


def by_a_pivot(page: Page, claim: Covers, value: Any) -> None:
    e, core = page.e, core_of(page.e, claim.target)
    page.need(claim.exactly and isinstance(value, sp.Tuple))
    law = pivot_for(e, core).value.law
    bounds = sorted(sp.And.make_args(claim.event), key=lambda q: isinstance(q, sp.Le))
    page.need(all(isinstance(q, (sp.Ge, sp.Le)) and q.lhs == law.statistic for q in bounds))
    Q, points = pivot_shown(page, law), [q.rhs for q in bounds]
    page.paragraph()
    letters = _balanced(page, claim, Q, law, points) if claim.criterion is not None else {}
    if not letters:
        if not any(p.has(TabledQuantile, NormalQuantile) for p in points):
            q = variable_of(page, Q, law.support)
            page.say(
                "Its distribution function is {}.",
                Chain(Named("F", q), page.tidy(law.cdf.xreplace({law.variable: q}))),
            )
        opening = "With equal tails," if len(points) == 2 and claim.criterion is None else "Then"
        event = sp.And(*(q.func(Q, q.rhs, evaluate=False) for q in bounds))
        page.say(opening + " {:display}.", Chain(Probability(event), claim.level))
    value = value.xreplace(letters)
    page.need(is_closed_form(value) or not letters)
    opening = (
        "Solving the inequalities for {} gives the interval"
        if len(points) == 2
        else "Solving the inequality for {} gives"
    )
    if claim.target != core:
        _interval(
            page,
            claim.target,
            value,
            "Solve for {}. The target is monotone in it, so the ends carry over:",
            core,
        )
    else:
        _interval(page, claim.target, value, opening, core)


def by_the_cdf(page: Page, claim: Covers, value: Any) -> None:
    """For a count: the values of the parameter under which neither tail is too small."""
    e = page.e
    page.need(not claim.exactly and len(e.theta) == 1 and isinstance(value, sp.Tuple))
    w, (theta,) = one_dimensional(e), e.theta
    page.need(w is not None and claim.event.has(w) and claim.target == theta and not e.params[0].discrete)
    T = lettered(page, w)
    page.need(law_stated(page, T).law.discrete)
    law = page.use(law_with_cdf(e, w))
    t = variable_of(page, T, law.support)
    tails = {sp.Ge: 1 - less_than(law, w, law), sp.Le: at_most(law, w, law)}
    rows = []
    for kept in sp.And.make_args(claim.event):
        order = next((kind for kind, tail in tails.items() if tail == kept.lhs), None)
        page.need(order)
        rows.append(chain(Probability(order(T, t, evaluate=False)), kept.lhs.xreplace({w: t}), ">", kept.rhs))
    text = "Each tail of {} is monotone in {}. Having observed {}, keep the values of {} at which {:display}."
    page.suppose(text, T, theta, Chain(T, t), theta, tuple(rows))
    opening = (
        "Setting each tail equal to its bound gives the ends. The law is discrete, so the coverage"
        " is at least {}:"
    )
    _interval(page, theta, value, opening, claim.level)


def by_a_test(page: Page, claim: Accepts, value: Any) -> None:
    e, fit, target = page.e, claim.test, claim.target
    page.need(claim.df == 1)
    if fit.method == "wald":
        variance, hats = fit_tests.standard_error(page, target, fit.free_fit)
        point = dict(zip(e.theta, fit.free_fit, strict=True))
        error = plugged(variance, point, e, Work())
        se = page.name(["se", "s"], sp.sqrt(error))
        page.suppose(
            "At the MLE this gives the standard error {}.",
            chain(se, sp.sqrt(variance.xreplace(hats)), page.meant(se)),
        )
        standardised = Over(in_order(target.xreplace(hats), -target), se)
        page.suppose(
            "The MLE is asymptotically normal, so by Slutsky's theorem {}.",
            chain(standardised, "->d", Named("Normal", ZERO, ONE)),
        )
        _interval(page, target, value, "So an interval of level about {} is", page.subjects[1])
        return
    page.need(claim.core == target and claim.event.is_Relational)
    statistic = claim.event.lts
    zero = page.variable(
        [f"{target.name.replace('^2', '2')}_0" if target.is_Symbol else "psi_0", "psi_0"],
        range_of_core(e, target),
    )
    page.need(len(e.theta) == 1 and is_closed_form(statistic))
    fit = replace(fit, boundary=((target, zero),), null_fit=(zero,), gaps=(target - zero,), side=0)
    letter, working = (fit_tests.suprema if fit.method == "lr" else fit_tests.score)(
        page, fit, statistic.xreplace({target: zero})
    )
    page.suppose("{:display}.", working)
    W = -2 * sp.log(letter, evaluate=False) if fit.method == "lr" else letter
    theorem = "Wilks' theorem" if fit.method == "lr" else "the central limit theorem"
    text = f"When {{}} is the true value, {{}} by {theorem}. So keep the values at which {{:display}}."
    page.suppose(
        text,
        zero,
        chain(W, "->d", Named("ChiSquared", ONE)),
        Chain(statistic.xreplace({target: zero}), claim.event.gts, relation="<="),
    )
    if is_closed_form(value):
        _interval(page, target, value, "The ends are the roots of the equality, so the interval is")
    else:
        page.conclude(
            "The ends have no closed form, and are found numerically. The confidence set is all {} with",
            target,
            answer=claim.event,
        )
