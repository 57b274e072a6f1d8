"""UMVUEs by taking the mean of the answer, and conditional means by the law given the statistic."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.terms import ONE, components, depends_on, linear, terms
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.deciding import assuming
from symstat.algebra.signs.points import range_of
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.statistic import Statistic
from symstat.calculus.integration import total
from symstat.calculus.termwise import unevaluated
from symstat.core.arguments import Over, chain, computed
from symstat.core.claims.general import ConditionalMean, Unbiased
from symstat.core.law import Law
from symstat.core.nodes.functions import Expected, Indicator, Probability
from symstat.core.nodes.samples import Maximum, Mean, Minimum, Observation, Total, is_random, nodes, observed
from symstat.core.steps import Chain
from symstat.probability.families.naming import name_of
from symstat.probability.laws.transform import trimmed
from symstat.probability.sampling.distribution import distribution
from symstat.reduction.completeness import complete_sufficient
from symstat.reduction.finite import masses
from symstat.solutions import sufficiency
from symstat.solutions.bounds import INEQUALITY, bound_stated, target_stated
from symstat.solutions.completeness import complete_and_sufficient
from symstat.solutions.integrals import averaged, constant_and_kernel, in_order, times
from symstat.solutions.likelihood import slope
from symstat.solutions.means import mean, mean_worked, variance_worked
from symstat.solutions.page import Page
from symstat.solutions.sampling import Placed, placed, sample_of

LEHMANN_SCHEFFE = "Lehmann-Scheffe theorem"


def _by_lehmann_scheffe(page: Page, T: sp.Symbol, claim: Unbiased, value: Any) -> None:
    several = isinstance(value, sp.Tuple)
    text = f"{'These estimators are' if several else 'This estimator is'} unbiased and "
    text += (
        f"{'functions' if several else 'a function'} of {{}}, so by the Lehmann-Scheffe theorem the"
        f" UMVUE of {{}} is"
    )
    page.conclude(text, T, claim.target, answer=value, cites=LEHMANN_SCHEFFE)


def _unbiased(page: Page, w: sp.Expr, target: sp.Expr) -> None:
    before = len(page.lines)
    shown = mean_worked(page, w)
    page.need(page.equal(page.scalar(shown.terms[-1]), target) or page.equal(mean(page, w), target))
    opening = "Hence" if len(page.lines) > before else "Now"
    page.say(opening + " {:display}.", chain(*shown.terms[:-1], target))


def _by_an_antiderivative(page: Page, w: sp.Expr, target: sp.Expr) -> None:
    """Where the parameter ends the range, the integrand is the derivative of a multiple of the target."""
    formula, (p, *others) = placed(page, w)
    r, t, theta = p.law.support, p.variable, page.e.theta[0]
    page.need(not others and not r.discrete and len(page.e.theta) == 1 and theta in (r.lower, r.upper))
    constant, kernel = constant_and_kernel(p.law.density, (t,), page.domain)
    way, other = (1, r.lower) if r.upper == theta else (-1, r.upper)
    above = page.tidy(way / constant).xreplace({theta: t})
    primitive = above * target.xreplace({theta: t})
    page.need(not kernel.has(theta) and page.equal(derivative(primitive, t), formula * kernel))
    page.need(limit(primitive, t, other, way, page.domain) == 0)
    links = (
        times(constant, unevaluated(z, r, fresh=False)) for z in (times(formula, kernel), slope(primitive, t))
    )
    page.say("Now {:display}.", chain(Expected(formula.xreplace({t: p.letter})), *links, target))


def by_its_mean(page: Page, claim: Unbiased, value: Any) -> None:
    T = complete_and_sufficient(page)
    page.paragraph()
    target_stated(page, claim.target)
    for w, target in zip(components(value), components(claim.target), strict=True):
        page.need(is_random(w))
        page.need(page.tries(_unbiased, w, target) or page.tries(_by_an_antiderivative, w, target))
    _by_lehmann_scheffe(page, T, claim, value)


def by_the_bound(page: Page, claim: Unbiased, value: Any) -> None:
    page.need(isinstance(value, sp.Expr) and not complete_sufficient(page.e))
    target = page.scalar(claim.target)
    _unbiased(page, value, target)
    shown = variance_worked(page, value)
    page.say("Its variance is {:display}.", shown)
    page.paragraph()
    page.need(page.equal(bound_stated(page, target), page.scalar(shown.terms[-1])))
    page.conclude(
        "The estimator attains the bound, so the UMVUE of {} is", claim.target, answer=value, cites=INEQUALITY
    )


def _given_a_sum(page: Page, w: sp.Expr, T: sp.Symbol, value: sp.Expr) -> None:
    """The first observations and the sum of the others are independent."""
    whole = page.meant(T)
    page.need(isinstance(whole, sp.Expr))
    c, node = whole.as_coeff_Mul()
    used = sorted(nodes(w), key=sp.default_sort_key)
    page.need(isinstance(node, Total) and all(isinstance(k, Observation) for k in used))
    sample, body = sample_of(page, node.body), c * node.body
    page.need(len(sample.columns) == 1 and len(page.e.samples) == 1 and sample.size != len(used))
    (x,), n = sample.variables, sample.size
    parts = terms(w, is_random)
    if all(key is ONE or any(page.equal(key, observed(node.body, k.index)) for k in used) for key in parts):
        one = observed(body, 1)
        text = "By symmetry the {} terms of {} have the same conditional mean, and they add up to {}. So {}."
        page.say(text, n, T, T, Chain(Expected(one, T), T / n))
        return
    _, (p, *others) = placed(page, whole)
    page.need(not others and p.law.family is not None and p.letter == T)
    t, rest_size = p.variable, n - len(used)
    smaller = replace(page.e, samples=(replace(sample, size=rest_size),))
    if isinstance(n, sp.Symbol):
        sizes = replace(range_of(n, page.domain), lower=sp.Integer(len(used) + 1))
        smaller = replace(smaller, known=(*(r for r in smaller.known if r.symbol != n), sizes))
    rest = page.use(distribution(smaller, Total(body, rest_size)))
    R = page.name("RVUW", in_order(T, *(-observed(body, k.index) for k in used)))
    page.need(rest.name)
    page.say(
        "In the same way {}, independently of {}.",
        chain(page.first(R), "~", rest.name),
        sp.Tuple(*used) if len(used) > 1 else used[0],
    )
    at_t, given = page.tidy(placed(page, value)[0]), sp.Eq(T, t, evaluate=False)
    point = _point(w, used)
    if point and sample.discrete:
        left = t - sp.Add(*(body.xreplace({x: v}) for v in point.values()))
        first = sp.Mul(*(sample.density.xreplace({x: v}) for v in point.values()))
        events = Over(
            times(Probability(_event(w)), Probability(sp.Eq(R, left, evaluate=False))), Probability(given)
        )
        values = Over(times(page.tidy(first), rest.density.xreplace({rest.variable: left})), p.law.density)
        weight = w.xreplace(point)
        page.say(
            "So {:display}.", chain(Expected(w, given), times(weight, events), times(weight, values), at_t)
        )
        return
    page.need(len(used) == 1)
    _by_the_conditional_law(page, w, used[0], body, rest, p, at_t)


def _by_the_conditional_law(
    page: Page, w: sp.Expr, first: sp.Expr, body: sp.Expr, rest: Any, p: Placed, value: sp.Expr
) -> None:
    sample, t, x = sample_of(page, body), p.variable, first.body
    given = sp.Eq(p.letter, t, evaluate=False)
    inside = Indicator(rest.support.xreplace({rest.variable: sp.Dummy()}).relation(t - body))
    _, r = trimmed(inside, sample.support[0], page.domain)
    ratio = Over(times(sample.density, rest.density.xreplace({rest.variable: t - body})), p.law.density)
    density = tidy(normal(computed(ratio), page.domain.over(r)), page.domain.over(r))
    page.need(not depends_on(*page.e.theta)(density))
    kind, name = "pmf" if sample.discrete else "density", name_of(Law.on(r, density, page.domain))
    text = f"So given {{}}, the {kind} of {{}} is {{:display}} for {{}}" + (", which is {}." if name else ".")
    page.suppose(text, given, first, chain(ratio, density), r, *[name] * bool(name))
    weight = w.xreplace({first: x})
    if isinstance(weight, Indicator) and not r.discrete:  # on the values of t for which the event can occur
        within = [k.condition for k in sp.Mul.make_args(value) if isinstance(k, Indicator)]
        domain = assuming(page.domain, *within)
        left, narrow = trimmed(weight, r, domain)
        if within and left == 1:
            shown = chain(
                Expected(w, given), unevaluated(density, narrow, fresh=False), normal(value, domain)
            )
            page.suppose("Hence for {}, {:display}, and otherwise it is 0.", sp.And(*within), shown)
            return
    working = page.attempt(lambda: averaged(page, weight, density, r))
    links = working.links[:-1] if working else [unevaluated(times(weight, density), r, fresh=False)]
    if working and working.change:
        page.suppose("Substitute {} in the integral.", working.change)
    page.say("Hence {:display}.", chain(Expected(w, given), *links, value))


def _event(w: sp.Expr) -> sp.Basic:
    return sp.And(*(k.condition for k in sp.Mul.make_args(w) if isinstance(k, Indicator)))


def _point(w: sp.Expr, used: list[sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """The values of the observations, if the estimator is 0 at all others."""
    found = {
        q.lhs: q.rhs for q in sp.And.make_args(_event(w)) if isinstance(q, sp.Eq) and not is_random(q.rhs)
    }
    return found if set(found) == set(used) else {}


def _given_an_extreme(page: Page, w: sp.Expr, T: sp.Symbol, value: sp.Expr) -> None:
    node, (first, *others) = page.meant(T), nodes(w)
    page.need(isinstance(node, (Minimum, Maximum)) and node.body.is_Symbol and not others)
    sample, n = sample_of(page, node.body), node.size
    page.need(not sample.discrete and len(sample.columns) == 1)
    if not isinstance(first, Observation):
        page.need(isinstance(first, (Total, Mean)) and linear(w.xreplace({first: (z := sp.Dummy())}), z))
        w = w.xreplace({first: observed(first.body, 1) * (n if isinstance(first, Total) else 1)})
        page.say("By symmetry, the estimator has the same conditional mean as {}.", w)
        (first,) = nodes(w)
    (r,), x = sample.support, node.body
    t = page.variable([T.name.lower(), "t", "s"], r)
    cut = replace(r, upper=t) if isinstance(node, Maximum) else replace(r, lower=t)
    mass = page.use(total(sample.density, [cut], page.domain))
    density, weight = tidy(sample.density / mass, page.domain.over(cut)), w.xreplace({first: x})
    page.need(not depends_on(*page.e.theta)(density))
    given = sp.Eq(T, t, evaluate=False)
    text = (
        "Given {}, {} equals {} with probability {}. Otherwise it has the density {} for {}. So {:display}."
    )
    inner = unevaluated(times(weight, density), cut, fresh=False)
    split = in_order(times(1 / n, weight.xreplace({x: t})), times((n - 1) / n, inner))
    page.suppose(
        text,
        given,
        first,
        t,
        1 / n,
        density,
        cut,
        chain(Expected(w, given), split, page.tidy(value.xreplace({node: t}))),
    )


def _given_few_values(page: Page, w: sp.Expr, T: sp.Symbol, value: sp.Expr) -> None:
    statistic = page.meant(T)
    joint = masses(sp.Tuple(statistic, w), page.e) if isinstance(statistic, sp.Expr) else None
    if joint is None or len(values := dict.fromkeys(t for t, _ in joint)) > 4:
        raise page.gap()
    shown = []
    for t in values:
        here = {v: mass for (s, v), mass in joint.items() if s == t}
        above, below = (
            in_order(*(times(v, page.tidy(mass)) for v, mass in here.items() if v != 0)),
            page.tidy(sp.Add(*here.values())),
        )
        mean_here = page.tidy(computed(above) / below)
        shown.append(
            chain(
                Expected(w, sp.Eq(T, t, evaluate=False)),
                Over(above, below) if above != 0 else None,
                mean_here,
            )
        )
    page.say(
        "For each value of {}, weigh the values of the estimator by their probabilities: {:display}.",
        T,
        tuple(shown),
    )


def _by_uniqueness(page: Page, w: sp.Expr, T: sp.Symbol, value: sp.Expr) -> None:
    page.need(page.has_shown("complete"))
    first = mean_worked(page, w)
    page.say("The estimator has the mean {:display}.", first)
    _unbiased(page, value, page.scalar(first.terms[-1]))
    text = "The conditional mean is also a function of {} with this mean. By completeness the two are equal."
    page.say(text, T)


def rao_blackwell(page: Page, claim: ConditionalMean, value: sp.Expr) -> None:
    w, e = claim.estimator, page.e
    same = set(Statistic.of(claim.given, e).parts) == set(Statistic.of(sufficiency.least(page), e).parts)
    page.need(same or Statistic.of(claim.given, e).recovered_from(Statistic.of(sufficiency.least(page), e)))
    given = sufficiency.least(page) if len(page.subjects) == 1 or not same else claim.given

    def by(way: Any, lemma: Any) -> bool:
        T = lemma(page, given)
        page.paragraph()
        way(page, w, T, value)
        page.shown(("conditional mean", w))
        text = "By the Rao-Blackwell theorem, this has the same mean, {}, and no greater variance:"
        page.conclude(text, mean(page, w), answer=Chain(Expected(w, T), value), cites="Rao-Blackwell theorem")
        return True

    ways = [
        (way, sufficiency.shown_sufficient) for way in (_given_few_values, _given_a_sum, _given_an_extreme)
    ]
    ways.append((_by_uniqueness, complete_and_sufficient))
    page.need(any(page.attempt(partial(by, *way)) for way in ways))
