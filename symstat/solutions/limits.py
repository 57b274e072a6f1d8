"""Limit laws: by the limit of a distribution function, or by the central limit theorem and what follows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest, size
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import (
    ONE,
    ZERO,
    base_and_exponent,
    depends_on,
    expanded,
    linear,
    order_key,
)
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.deciding import decide, is_continuous, is_nonzero, is_positive
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.points import natural_range
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.equations import solutions, the_one_inside
from symstat.algebra.statistics.support import possible
from symstat.core.arguments import Over, chain
from symstat.core.claims.limits import Consistency, LimitOf, LimitVariance, OfLimit
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.law import Law
from symstat.core.nodes.functions import Covariance, Indicator, Probability
from symstat.core.nodes.implicit import Implicit, is_closed_form
from symstat.core.nodes.samples import (
    Maximum,
    Mean,
    Median,
    Minimum,
    Product,
    SampleNode,
    SampleVariance,
    Total,
    is_random,
    nodes,
    observed,
)
from symstat.core.steps import Chain, Label, Named
from symstat.estimation.large_samples.laws import limit_distribution
from symstat.estimation.large_samples.variances import asymptotic_variance
from symstat.estimation.mle import mle
from symstat.probability.laws.questions import with_cdf
from symstat.probability.laws.tails import quantile
from symstat.probability.moments.cumulants import mean_of
from symstat.probability.sampling.cdfs import law_with_cdf
from symstat.solutions.information import information_stated
from symstat.solutions.integrals import in_order, times
from symstat.solutions.means import Moments
from symstat.solutions.page import Page, blanks
from symstat.solutions.sampling import law_of_one


def _normal(variance: sp.Basic) -> Named:
    return Named("Normal", ZERO, variance)


def _size(page: Page) -> sp.Symbol:
    page.need(len(page.e.samples) == 1 and len(page.e.sizes) == 1 and not page.e.samples[0].covariates)
    return page.e.sizes[0]


def _in_the_limit(page: Page, formula: sp.Expr) -> sp.Expr:
    n = _size(page)
    found = limit(formula, n, sp.oo, -1, page.domain) if formula.has(n) else formula
    if found is None:
        raise page.gap()
    return found


def _tail_of_an_extreme(page: Page, node: sp.Expr, point: sp.Expr) -> tuple[sp.Basic, sp.Expr]:
    """The event that every observation is on one side of the point, and its probability."""
    one = page.use(law_with_cdf(page.e, observed(node.body, 1)))
    page.need(one.continuous and not calls(one.cdf, JUMPS + KINKS))
    below = one.cdf.xreplace({one.variable: point})
    each = below if isinstance(node, Maximum) else 1 - below
    each = min([expanded(normal(each, page.domain)), each, page.tidy(each)], key=size)
    order = sp.Le if isinstance(node, Maximum) else sp.Gt
    return order(node, point, evaluate=False), sp.Pow(each, node.size, evaluate=isinstance(each, sp.exp))


def _by_the_cdf(page: Page, w: sp.Expr, law: Law) -> None:
    """A monotone function of the least or the greatest observation."""
    n, (node, *others) = _size(page), filter(is_random, nodes(w))
    page.need(not others and isinstance(node, (Minimum, Maximum)) and law.continuous)
    t, span = page.variable("tuy", law.support), law_of_one(page, node.body).support
    x = sp.Dummy(**span.symbol.assumptions0)
    formula, here = w.xreplace({node: x}), page.domain.over(replace(span, symbol=x))
    way, found = direction(formula, x, here), solutions(formula - t, x, here) or []
    page.need(way and len(found) == 1)
    event, chance = _tail_of_an_extreme(page, node, shortest([expanded(found[0]), page.tidy(found[0])]))
    below = with_cdf(law, Work()).cdf
    below = below.xreplace({with_cdf(law, Work()).variable: t})
    upper = (way > 0) != isinstance(node, Maximum)
    reached = page.tidy(1 - below if upper else below)
    own = Probability((sp.Gt if upper else sp.Le)(w, t, evaluate=False))
    span = replace(law.support, symbol=t)
    page.suppose(
        "For {} and large {}, by independence {:display}.",
        span,
        n,
        chain(own, Probability(event), chance, "->", reached),
    )
    page.notes["limit"] = (Chain(Named("F", t), page.tidy(below)), span)


@dataclass(frozen=True)
class _Average:
    """A statistic that is, to first order, the mean of `term` over the sample."""

    node: sp.Expr
    term: sp.Expr
    centre: sp.Expr
    symbol: sp.Symbol


def _as_means(w: sp.Expr) -> sp.Expr:
    return w.replace(
        lambda k: isinstance(k, Total) and is_random(k), lambda k: k.size * Mean(*k.args)
    ).replace(lambda k: isinstance(k, Product), lambda k: sp.exp(k.size * Mean(sp.log(k.body), k.size)))


class _Smooth:
    """A statistic as a smooth function of sample means."""

    def __init__(self, page: Page, w: sp.Expr) -> None:
        self.page, self.n, self.sample, self.facts = page, _size(page), page.e.samples[0], Moments(page)
        self.w = _as_means(w)
        self.parts = [self._average(node) for node in sorted(filter(is_random, nodes(self.w)), key=order_key)]
        self.formula = self.w.xreplace({a.node: a.symbol for a in self.parts})
        self.at = {a.symbol: a.centre for a in self.parts}
        self.domain = page.domain.with_ranges(*(natural_range(a.symbol) for a in self.parts))
        page.need(not calls(self.formula, JUMPS) and is_closed_form(self.formula))

    def mean(self, g: sp.Expr) -> sp.Expr:
        return self.page.tidy(self.page.use(mean_of(g, self.sample, self.page.e.domain)))

    def _average(self, node: sp.Expr) -> _Average:
        page = self.page
        page.need(isinstance(node, (Mean, SampleVariance)))
        term = node.body
        if isinstance(node, SampleVariance):
            term = (term - self.mean(term)) ** 2
        elif inner := list(filter(is_random, nodes(term))):  # a second central moment
            page.need(
                len(inner) == 1 and isinstance(inner[0], Mean) and term == (inner[0].body - inner[0]) ** 2
            )
            term = (inner[0].body - self.mean(inner[0].body)) ** 2
        centre = self.mean(term)
        return _Average(
            node, term, centre, sp.Dummy(**{"positive" if is_positive(centre, page.domain) else "real": True})
        )

    def in_data(self, formula: sp.Expr) -> sp.Expr:
        return formula.xreplace({a.symbol: a.node for a in self.parts})

    def value(self, formula: sp.Expr) -> sp.Expr:
        found = formula.xreplace(self.at)
        self.page.need(not found.has(sp.nan, sp.zoo, sp.oo, -sp.oo))
        return self.page.tidy(normal(found, self.page.domain))

    def used(self, formula: sp.Expr) -> list[_Average]:
        return [a for a in self.parts if formula.has(a.symbol)]

    def weak_law(self, parts: list[_Average]) -> None:
        for a in parts:
            if isinstance(a.node, Mean) and a.term == a.node.body:
                self.facts.of_one(a.term, self.sample)
            else:
                self.facts.variance_of_one(
                    a.node.body
                    if isinstance(a.node, SampleVariance)
                    else a.node.body.base.xreplace(dict.fromkeys(nodes(a.node.body), ZERO)),
                    self.sample,
                )
        self.facts.state()
        limits = [chain(a.node, "->p", a.centre) for a in parts]
        self.page.say(
            f"By the weak law of large numbers, {blanks(len(limits))}.",
            *limits,
            cites="weak law of large numbers",
        )

    def central_limit(self, parts: list[_Average]) -> sp.ImmutableMatrix:
        """State the joint limit of these means, and return its covariance matrix."""
        page, root = self.page, sp.sqrt(self.n)
        for a in parts:
            if a.term != a.node.body:
                text = (
                    "By Slutsky's theorem, {} has the same limit law as {}, since centring at the sample"
                    " mean changes it by a term of order {}."
                )
                page.say(text, a.node, Mean(a.term, self.n), 1 / self.n)
            self.facts.of_one(a.term, self.sample)
            self.facts.variance_of_one(a.term, self.sample)
        matrix = sp.ImmutableMatrix(
            [
                [page.tidy(factor(self.mean(a.term * b.term) - a.centre * b.centre)) for b in parts]
                for a in parts
            ]
        )
        for (i, a), (j, b) in combinations(enumerate(parts), 2):
            product = self.facts.of_one(a.term * b.term, self.sample)
            self.facts.add(
                Covariance(observed(a.term, 1), observed(b.term, 1)),
                in_order(product, times(-a.centre, b.centre) if 0 not in (a.centre, b.centre) else ZERO),
                matrix[i, j],
            )
        self.facts.state()
        gaps = [times(root, in_order(a.node, -a.centre)) for a in parts]
        if len(parts) == 1:
            page.say(
                "By the central limit theorem, {:display}.",
                chain(gaps[0], "->d", _normal(matrix[0])),
                cites="central limit theorem",
            )
        else:
            sigma = page.name(["Sigma", "V"], matrix)
            page.notes["covariance"] = sigma
            page.say(
                "By the multivariate central limit theorem, {:display}.",
                chain(sp.Tuple(*gaps), "->d", _normal(sigma)),
                cites="central limit theorem",
            )
        return matrix

    def delta(self, gap: sp.Expr) -> tuple[sp.Expr, Named]:
        """The limit of a function of the means that is 0 at their limits. Return its rate, and its law."""
        page, parts, n = self.page, self.used(gap), self.n
        matrix, root = self.central_limit(parts), sp.sqrt(n)
        slopes = [self.value(derivative(gap, a.symbol)) for a in parts]
        moving = depends_on(*(a.symbol for a in parts))
        variance = page.tidy(factor((sp.Matrix([slopes]) * matrix * sp.Matrix(slopes))[0]))
        if not any(moving(derivative(gap, a.symbol)) for a in parts):
            if slopes != [1]:
                page.say(
                    "A linear function of it is normal too, so {}.",
                    chain(times(root, self.in_data(gap)), "->d", _normal(variance)),
                )
            return root, _normal(variance)
        letters = [page.variable("uvwyz", natural_range(a.symbol)) for a in parts]
        rule = {a.symbol: u for a, u in zip(parts, letters, strict=True)}
        g, centres = sp.Add(*filter(moving, sp.Add.make_args(gap))).xreplace(rule), [a.centre for a in parts]
        defined = Chain(Named("g", *letters), g)
        if len(parts) > 1:
            page.need(variance != 0)
            gradient = sp.Tuple(*slopes)
            page.suppose(
                "The function {} has the gradient {:display} at {}.",
                defined,
                Chain(Named("d"), gradient),
                sp.Tuple(*centres),
            )
            form = times(Label("d^T"), page.notes["covariance"], Label("d"))
            page.suppose(
                "Since {}, the delta method gives {:display}.",
                Chain(form, variance),
                chain(times(root, self.in_data(gap)), "->d", _normal(variance)),
            )
            return root, _normal(variance)
        first = Named("g'", centres[0])
        if slopes[0] != 0:
            page.suppose(
                "The function {} has {}, so {}.",
                defined,
                Chain(Named("g'", *letters), page.tidy(derivative(g, letters[0]))),
                Chain(first, slopes[0]),
            )
            elsewhere = self._where_flat(gap, slopes[0], matrix[0])
            working = chain(_normal(times(first.applied() ** 2, matrix[0])), _normal(variance))
            page.suppose(
                ("Elsewhere, by" if elsewhere else "By") + " the delta method, {:display}.",
                chain(times(root, self.in_data(gap)), "->d", working.terms[0], "=", working.terms[1]),
            )
            return root, _normal(variance)
        bend = self.value(derivative(derivative(gap, parts[0].symbol), parts[0].symbol))
        page.need(bend != 0)
        page.suppose(
            "The function {} has {} and {}.",
            defined,
            Chain(first, ZERO),
            Chain(Named("g''", centres[0]), bend),
        )
        square = Named("ChiSquared", ONE)
        V = page.variable("VWQ")
        scale = page.tidy(bend * matrix[0] / 2)
        shown = chain(
            times(n, self.in_data(gap)),
            "->d",
            times(Over(Named("g''", centres[0]).applied(), sp.S(2)), matrix[0], V),
            "=",
            scale * V,
        )
        text = "The first-order term vanishes. With {}, the second-order delta method gives {:display}."
        page.suppose(text, chain(V, "~", square), shown)
        return n, square

    def _where_flat(self, gap: sp.Expr, slope: sp.Expr, variance: sp.Expr) -> bool:
        """Give the second-order limit at a value of the parameter where the slope is 0, if there is one."""
        page, (part,) = self.page, self.used(gap)
        for r in (r for r in page.e.params if slope.has(r.symbol)):
            point = the_one_inside(solutions(slope, r.symbol, page.e.domain) or [], r, page.e.domain)
            if point is None or not decide(r.relation(point), page.e.domain):
                continue
            at = {r.symbol: point}
            bend = tidy(
                self.value(derivative(derivative(gap, part.symbol), part.symbol)).xreplace(at), page.e.domain
            )
            if is_nonzero(bend * variance.xreplace(at), page.e.domain):
                V, centre = page.variable("VWQ"), part.centre.xreplace(at)
                shown = chain(
                    times(self.n, self.in_data(gap).xreplace(at)),
                    "->d",
                    tidy(bend * variance.xreplace(at) / 2, page.e.domain) * V,
                )
                text = (
                    "At {} that is 0, and {}. There the second-order delta method gives {:display}, with {}."
                )
                page.suppose(
                    text,
                    Chain(r.symbol, point),
                    Chain(Named("g''", centre), bend),
                    shown,
                    chain(V, "~", Named("ChiSquared", ONE)),
                )
                return True
        return False

    def factored(self) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """The factor that tends to 0, its power, and the rest."""
        for form in (self.formula, factor(self.formula)):
            form = sp.factor_terms(form) if form.is_Add else form
            for part in sp.Mul.make_args(form):
                base, k = base_and_exponent(part)
                if (
                    self.used(base)
                    and not base.has(self.n)
                    and k in (1, 2)
                    and self.page.attempt(lambda base=base: self.value(base) == 0)
                ):
                    return base, k, form / part
        raise self.page.gap()


def _by_the_clt(page: Page, w: sp.Expr, law: Law) -> None:
    smooth = _Smooth(page, w)
    gap, k, rest = smooth.factored()
    rate, name = smooth.delta(gap)
    rest = normal(rest / rate**k, smooth.domain)
    reached = page.tidy(_in_the_limit(page, smooth.value(rest)))
    page.need(reached.is_finite is not False and reached != 0 and not reached.has(sp.oo))
    if smooth.used(rest):
        smooth.weak_law(smooth.used(rest))
        page.say(
            "By continuity, {}.",
            chain(smooth.in_data(shortest([rest, tidy(rest, smooth.domain)])), "->p", reached),
        )
    if k == 2:
        page.say("The square of a standard normal variable is {}.", Named("ChiSquared", ONE))
    page.notes["because"] = (
        "So by Slutsky's theorem,"
        if rest != reached
        else "So by the continuous mapping theorem,"
        if k == 2
        else "That is,"
        if rest == 1
        else "Multiplying by the constant,"
    )


def _by_a_quantile(page: Page, w: sp.Expr, law: Law) -> None:
    n, (node, *others) = _size(page), filter(is_random, nodes(w))
    page.need(not others and isinstance(node, Median) and linear(w.xreplace({node: (x := sp.Dummy())}), x))
    cdf, one = page.use(law_with_cdf(page.e, observed(node.body, 1))), law_of_one(page, node.body)
    page.need(one and one.continuous)
    centre = page.tidy(quantile(cdf, sp.S.Half))
    height = page.tidy(one.density.xreplace({one.variable: centre}))
    page.need(
        is_positive(height, page.domain)
        and is_continuous(one.density, one.variable, page.domain.over(one.support))
    )
    page.suppose(
        "The median of the distribution is {}, since {}. The density is continuous there, with {}.",
        centre,
        Chain(Named("F", centre), sp.S.Half),
        chain(Named("f", centre), height, ">", ZERO),
    )
    variance = Over(ONE, times(sp.S(4), Named("f", centre).applied() ** 2))
    shown = chain(
        times(sp.sqrt(n), in_order(node, -centre)),
        "->d",
        _normal(variance),
        "=",
        _normal(page.tidy(1 / (4 * height**2))),
    )
    page.suppose("By the central limit theorem for sample quantiles, {:display}.", shown)


def _by_the_mle(page: Page, w: sp.Expr, law: Law) -> None:
    """An estimate with no closed form, in a model with one parameter."""
    n, (theta, *others), (node, *more) = _size(page), page.e.theta, calls(w, Implicit) or [None]
    page.need(
        not others
        and not more
        and node is not None
        and node == mle(page.e, theta).value
        and not possible(page.e)
    )
    information = page.tidy(information_stated(page) / n)
    hat = page.name([f"{theta.name}_hat"], node)
    shown = chain(
        times(sp.sqrt(n), in_order(hat, -theta)),
        "->d",
        _normal(Over(n, Named("I", theta).applied())),
        "=",
        _normal(page.tidy(1 / information)),
    )
    page.suppose(
        "The support is fixed, the log-density is smooth and the information is positive. So the MLE is"
        " asymptotically normal and efficient: {:display}.",
        shown,
    )
    x = sp.Dummy(real=True)
    page.need(linear(w.xreplace({node: x}), x))


def _argued(page: Page, w: sp.Expr, law: Law) -> None:
    page.need(isinstance(w, sp.Expr) and is_random(w))
    routes = (_by_the_mle,) if w.has(Implicit) else (_by_the_cdf, _by_the_clt, _by_a_quantile)
    page.need(any(page.tries(route, w, law) for route in routes))


def limit_law(page: Page, claim: LimitOf, value: Law) -> None:
    _argued(page, claim.statistic, value)
    w, opening = page.lettered(claim.statistic), page.notes.get("because", "So")
    if opening == "That is," and page.lines[-1].text.endswith(" {:display}."):
        page.conclude_with_the_last()
    elif value.name:
        page.conclude(opening, answer=chain(w, "->d", value.name))
    elif "limit" in page.notes:
        page.conclude(
            "So it converges in distribution, to the law with the distribution function",
            answer=page.notes["limit"],
        )
    else:
        t = page.variable("tyw", value.support)
        shown = value.xreplace({value.variable: t})
        page.conclude(
            opening + " the limit has the density",
            answer=(Chain(Named("f", t), shown.density), shown.support),
        )


def of_limit(page: Page, claim: OfLimit, value: Any) -> None:
    page.need(isinstance(claim.statistic, sp.Expr))
    law = limit_distribution(page.e, claim.statistic).value
    _argued(page, claim.statistic, law)
    if law.name:
        page.say(
            page.notes.get("because", "So") + " {}.", chain(page.lettered(claim.statistic), "->d", law.name)
        )
    what = {"pdf": "density", "cdf": "distribution function"}.get(claim.what, claim.what)
    page.conclude(
        f"The {what} of the limit{' at {}' if claim.at is not None else ''} is",
        *([] if claim.at is None else [claim.at]),
        answer=value,
    )


def _variance_shown(page: Page, w: sp.Expr) -> sp.Expr:
    variance = asymptotic_variance(page.e, w).value
    page.need(variance != 0 and not variance.has(Indicator))
    if w.has(Implicit, Median):
        page.need(isinstance(w, (Implicit, Median)))
        _argued(page, w, Law((), ONE))
        return variance
    smooth = _Smooth(page, w)
    reached = smooth.formula if not smooth.formula.has(smooth.n) else _in_the_limit(page, smooth.formula)
    page.need(not reached.has(sp.oo, sp.zoo))
    if reached != smooth.formula:
        page.need(_in_the_limit(page, sp.sqrt(smooth.n) * smooth.value(smooth.formula - reached)) == 0)
        page.say(
            "The estimator differs from {} by less than the order {}, so by Slutsky's theorem they have"
            " one limit law.",
            smooth.in_data(reached),
            1 / sp.sqrt(smooth.n),
        )
    rate, name = smooth.delta(reached - smooth.value(reached))
    page.need(name.name == "Normal" and page.equal(name.arguments[1], variance))
    return variance


def limit_variance(page: Page, claim: LimitVariance, value: Any) -> None:
    page.need(isinstance(claim.statistic, sp.Expr))
    own = _variance_shown(page, claim.statistic)
    if claim.against is None:
        page.conclude("So the asymptotic variance is", answer=value)
        return
    page.paragraph()
    other = _variance_shown(page, claim.against)
    page.conclude(
        "The relative efficiency is the second asymptotic variance over the first,",
        answer=chain(Over(other, own), value),
    )


def _extreme_settles(page: Page, w: sp.Expr) -> sp.Expr:
    node, *others = filter(is_random, nodes(w))
    page.need(_size(page) and not others and isinstance(node, (Minimum, Maximum)))
    span = law_of_one(page, node.body).support
    way, end = (-1, span.upper) if isinstance(node, Maximum) else (1, span.lower)
    page.need(not end.is_infinite)
    gap = page.variable(["epsilon", "delta"], Range(sp.Dummy(positive=True), ZERO))
    event, chance = _tail_of_an_extreme(page, node, end + way * gap)
    far = Probability(sp.Gt(sp.Abs(node - end, evaluate=False), gap, evaluate=False))
    page.suppose(
        "For small {}, {:display}, so {}.",
        sp.Gt(gap, 0, evaluate=False),
        chain(far, Probability(event), chance, "->", ZERO),
        chain(node, "->p", end),
    )
    return w.xreplace({node: end})


def consistency(page: Page, claim: Consistency, value: bool) -> None:
    w, target = claim.statistic, claim.target
    page.need(isinstance(w, sp.Expr) and is_random(w))
    if (at_limit := page.attempt(lambda: _extreme_settles(page, w))) is None:
        smooth = _Smooth(page, w)
        smooth.weak_law(smooth.parts)
        at_limit = smooth.value(smooth.formula)
    reached = page.tidy(_in_the_limit(page, at_limit))
    page.need(page.equal(reached, target) == value and not reached.has(sp.oo, sp.zoo, sp.nan))
    if not isinstance(w, SampleNode):
        theorem = "Slutsky's theorem" if at_limit.has(_size(page)) else "the continuous mapping theorem"
        page.say(
            f"The estimator is continuous at that limit, so by {theorem} {{}}.", chain(w, "->p", reached)
        )
    page.conclude(
        "So it is consistent for {}." if value else "That is not {}, so it is not consistent.", target
    )
