"""The mean or variance of a statistic, with its working."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import ONE, base_and_exponent, depends_on, linear, split, terms
from symstat.algebra.signs.deciding import is_nonpositive
from symstat.algebra.simplify.forms import final_form
from symstat.algebra.statistics.sums import expand_sums, total, varies
from symstat.calculus.integration import total as integral
from symstat.calculus.termwise import unevaluated
from symstat.core.arguments import InOrder, Times, chain, computed
from symstat.core.claims.general import Moment
from symstat.core.domain import Domain
from symstat.core.experiment import Sample
from symstat.core.nodes.functions import Expected, Indicator, Probability, Variance
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import (
    Mean,
    Observation,
    Product,
    SampleVariance,
    Total,
    is_random,
    nodes,
    observed,
)
from symstat.core.steps import Chain
from symstat.probability.families.additive import Normal, recognise
from symstat.probability.families.naming import name_of
from symstat.probability.laws.coordinates import may_move_last
from symstat.probability.laws.finishing import simplified
from symstat.probability.laws.transform import trimmed
from symstat.probability.moments import means
from symstat.probability.moments.cumulants import mean_of
from symstat.solutions.integrals import Working, averaged, in_order, times
from symstat.solutions.page import Page, blanks
from symstat.solutions.sampling import Placed, called, each_of, law_of_one, placed, sample_of, transformed


def mean(page: Page, w: sp.Expr) -> sp.Expr:
    """The engine's value, with no working."""
    return page.use(means.expectation(page.e, page.meant(w)))


def spread(page: Page, w: sp.Expr) -> sp.Expr:
    return page.use(means.variance(page.e, page.meant(w)))


def expected(w: sp.Expr) -> sp.Expr:
    return Probability(w.condition) if isinstance(w, Indicator) else Expected(w)


def listing(page: Page, opening: str, facts: Sequence[Chain], closing: str = ".") -> None:
    """Facts in the line if they are short, and else one under another."""
    if not facts:
        return
    if len(facts) == 1 and not any(map(_is_tall, facts[0].terms)):
        page.say(f"{opening} {blanks(len(facts))}{closing}", *facts)
    elif short := [fact for fact in facts if len(fact.terms) == 2 and not any(map(_is_tall, fact.terms))][:4]:
        rest = [fact for fact in facts if fact not in short]
        page.say(f"{opening} {blanks(len(short))}" + (", and" if rest else closing), *short)
        if rest:
            page.say("{:display}" + closing, rest[0] if len(rest) == 1 else tuple(rest))
    else:
        page.say(f"{opening} {{:display}}{closing}", facts[0] if len(facts) == 1 else tuple(facts))


def _is_tall(term: object) -> bool:
    return isinstance(term, sp.Basic) and (term.has(sp.Integral, sp.Sum) or sp.count_ops(term) > 9)


class Moments:
    """Collects the moments that a calculation uses, to be stated together before it.

    They wait on the page, so that an attempt that fails takes them back. A `bare` variable has no subscript.
    """

    def __init__(self, page: Page, bare: bool = False) -> None:
        self.page = page
        self._bare = bare

    def add(self, head: sp.Expr, *links: sp.Expr | None, change: Chain | None = None) -> sp.Expr:
        fact = chain(head, *links)
        if not self.page.has_shown(("moment", head)):
            self.page.notes["moments"] = (*self.page.notes.get("moments", ()), (fact, change))
            self.page.shown(("moment", head))
        return next(link for link in reversed(links) if link is not None)

    def of_one(self, g: sp.Expr, sample: Sample) -> sp.Expr:
        """The mean of a function of one observation. The first two moments of a named law are quoted."""
        page, value = (
            self.page,
            simplified(self.page.use(mean_of(g, sample, self.page.e.domain)), self.page.domain),
        )
        head = expected(g if self._bare else each_of(g) if sample.covariates else observed(g, 1))
        if len(sample.support) > 1 or page.has_shown(("moment", head)) or self._is_quoted(g, sample):
            return self.add(head, value)
        working = page.attempt(lambda: averaged(page, g, sample.density, sample.support[0]))
        if working is None:
            return self.add(head, value)
        if isinstance(g, Indicator) and not working.links[0].has(InOrder, sp.Sum, sp.Integral):
            return self.add(head, working.links[0])
        return self.add(head, *working.links[:-1], value, change=working.change)

    def variance_of_one(self, g: sp.Expr, sample: Sample) -> sp.Expr:
        page, first = self.page, each_of(g) if sample.covariates else observed(g, 1)
        square, centre = (page.use(mean_of(z, sample, page.e.domain)) for z in (g**2, g))
        value = factored(simplified(square - centre**2, page.domain))
        if base_and_exponent(g)[1] == 1 and self._is_quoted(g, sample):
            return self.add(Variance(first), value)
        centre, square = self.of_one(g, sample), self.of_one(g**2, sample)
        return self.add(Variance(first), in_order(square, -(centre**2)), value)

    def _is_quoted(self, g: sp.Expr, sample: Sample) -> bool:
        """Whether g is at most quadratic in a variable with a standard law, which is then stated."""
        page, x = self.page, sample.variables[0]
        if len(sample.support) > 1 or page.notes.get("from first principles"):
            return False
        law = replace(sample.law, domain=page.e.domain)
        if g.is_polynomial(x) and sp.degree(g, x) <= 2 and recognise(law.density, law.support, law.domain):
            name = called(name_of(law))
            if name and not self._bare and ("named", x) not in page.notes:
                page.notes["named", x] = True
                page.notes["naming"] = (*page.notes.get("naming", ()), chain(each_of(x), "~", name))
            return name is not None
        base, k = base_and_exponent(g)
        if k not in (1, 2) or base.is_polynomial(x) or self._bare or base.has(Indicator, *page.e.theta):
            return False
        body = -base if is_nonpositive(base, page.domain) else base
        one = law_of_one(page, body)
        if one is None or not one.name or not recognise(one.density, one.support, page.domain):
            return False
        transformed(page, body, one)
        return True

    def by_moments(self, w: sp.Expr) -> list[sp.Expr]:
        """The mean of a polynomial of low degree in sums and observations, raw and then simplified."""
        parts = terms(_in_sample_variances(self.page.meant(w)), is_random)
        if any(s.covariates for s in self.page.e.samples) and not all(
            k is ONE or _one_sample_sum(k) for k in parts
        ):
            parts = terms(_uncentred(self.page.meant(w)), is_random)
        return _added(self.page, [(c, ONE if k is ONE else _of_a_product(self, k)) for k, c in parts.items()])

    def state(self, opening: str = "We have", closing: str = ".") -> bool:
        """Whether there was anything new to state."""
        waiting = self.page.notes.pop("moments", ())
        facts = [fact for fact, _ in waiting]
        if changes := list(dict.fromkeys(change for _, change in waiting if change)):
            self.page.suppose(f"Substitute {blanks(len(changes))}.", *changes)
            opening = "Then" if opening == "We have" else opening
        if named := self.page.notes.pop("naming", ()):
            self.page.say(f"Since {blanks(len(named))},", *named)
            opening = "we have"
        listing(self.page, opening, facts, closing)
        return bool(facts)


def factored(formula: sp.Expr) -> sp.Expr:
    """p (1 - p), and not p - p^2."""
    return factor(formula) if size(factor(formula)) <= 1.5 * size(formula) else formula


def _in_sample_variances(w: sp.Expr) -> sp.Expr:
    rule = {}
    for node in (k for k in nodes(w) if isinstance(k, (Total, Mean)) and is_random(k)):
        for centre in (k for k in nodes(node.body) if isinstance(k, Mean)):
            if node.body == (centre.body - centre) ** 2:
                scale = (node.size - 1) / (node.size if isinstance(node, Mean) else 1)
                rule[node] = scale * SampleVariance(*centre.args)
    return w.xreplace(rule)


def _uncentred(w: sp.Expr) -> sp.Expr:
    """Weights that add to 0 make a centred response the same as the response itself."""
    rule = {}
    for node in (k for k in w.atoms(Total) if is_random(k)):
        weight, rest = split(node.body, is_random)
        centres = [k for k in nodes(rest) if isinstance(k, Mean)]
        centred = len(centres) == 1 and rest == centres[0].body - centres[0]
        if centred and factor(expand_sums(Total(weight, node.size), Domain())) == 0:
            rule[node] = Total(weight * centres[0].body, node.size)
    return w.xreplace(rule)


def _one_sample_sum(node: sp.Basic) -> bool:
    return isinstance(node, (Total, Mean)) and not any(map(is_random, nodes(node.body)))


def _of_a_sum(facts: Moments, node: sp.Expr) -> sp.Expr:
    """The mean of a sum or mean, from those of its terms."""
    page, sample = facts.page, sample_of(facts.page, node.body)
    c, g = split(node.body, depends_on(*sample.variables))
    one = facts.of_one(g, sample)
    value = page.tidy(
        expand_sums(total(c * one, node.size), page.domain) / (node.size if isinstance(node, Mean) else 1)
    )
    if sample.covariates and varies(c):
        return facts.add(Expected(node), node.func(sp.Mul(c, one), node.size), value)
    return value


def variance_of_a_sum(facts: Moments, node: sp.Expr) -> sp.Expr:
    page, sample = facts.page, sample_of(facts.page, node.body)
    c, g = split(node.body, depends_on(*sample.variables))
    each = c**2 * facts.variance_of_one(g, sample)
    return page.tidy(total(each, node.size) / (node.size**2 if isinstance(node, Mean) else 1))


def _of_a_power(facts: Moments, node: sp.Expr, k: sp.Expr) -> sp.Expr:
    """By the rules for sums of independent terms."""
    page, shown = facts.page, facts.page.lettered(node)
    if isinstance(node, SampleVariance) and k == 1:
        page.need(not sample_of(page, node.body).covariates)
        one, n = facts.variance_of_one(node.body, sample_of(page, node.body)), node.size
        if page.subjects != (node,):
            return facts.add(Expected(shown), one)
        first, centre = observed(node.body, 1), Mean(*node.args)
        rule = times(n / (n - 1), in_order(Variance(first), -Variance(centre)))
        gaps = in_order(Total((node.body - Expected(first)) ** 2, n), -n * (centre - Expected(first)) ** 2)
        page.say("We have {:display}.", Chain((n - 1) * node, gaps))
        return facts.add(Expected(shown), rule, times(n / (n - 1), in_order(one, -one / n)), one)
    if isinstance(node, Product) and k == 1:
        sample = sample_of(page, node.body)
        page.need(not sample.covariates)
        return sp.Pow(facts.of_one(node.body, sample), node.size, evaluate=False)
    page.need(_one_sample_sum(node) and k in (1, 2))
    centre = _of_a_sum(facts, node)
    if k == 1:
        return centre
    scatter = variance_of_a_sum(facts, node)
    rule = in_order(Variance(shown), Expected(shown) ** 2)
    return facts.add(Expected(shown**2), rule, in_order(scatter, centre**2))


def _as_a_product(page: Page, factor: sp.Expr) -> sp.Expr:
    """The exponential of a sum, where its mean is asked for and the law of the sum is not."""
    c, node = split(factor.args[0], is_random) if isinstance(factor, sp.exp) else (ONE, factor)
    if isinstance(factor, sp.exp) and _one_sample_sum(node) and isinstance(page.derivation.claim, Moment):
        page.notes["because"] = "By independence,"
        return Product(sp.exp(c * node.body / (node.size if isinstance(node, Mean) else 1)), node.size)
    return factor


def _of_a_product(facts: Moments, key: sp.Expr) -> sp.Expr:
    """Of factors that are independent, as they use different observations."""
    page, groups = facts.page, {}
    for part in sp.Mul.make_args(key):
        (node, *others) = [k for k in nodes(part) if is_random(k)]
        page.need(not others)
        own = (sample_of(page, node.body), node.index if isinstance(node, Observation) else None)
        groups.setdefault(own, []).append((node, part))
    page.need(all(index is not None or [s for s, _ in groups].count(s) == 1 for s, index in groups))
    found = []
    for (sample, index), pairs in groups.items():
        whole = sp.Mul(*(part for _, part in pairs))
        if index is not None:
            page.need(not sample.covariates)
            found.append(facts.of_one(whole.xreplace({node: node.body for node, _ in pairs}), sample))
        else:
            found.append(_of_a_power(facts, *base_and_exponent(_as_a_product(page, whole))))
    return times(*found) if len(found) > 1 else found[0]


def combined(page: Page, parts: list[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """A sum of coefficients times values, before it is simplified."""
    shown = []
    for c, value in parts:
        c = page.tidy(c)
        plain = c in (1, -1) or value == 1 or (value.is_Symbol and not (c.is_Add or c.has(value)))
        shown.append(
            c * value if plain and (c == 1 or not value.is_Add) else times(c, value) if value != 0 else value
        )
    return in_order(*sorted(shown, key=lambda term: term.could_extract_minus_sign()))


def _added(page: Page, parts: list[tuple[sp.Expr, sp.Expr]]) -> list[sp.Expr]:
    shown = combined(page, parts)
    raw = computed(shown)
    value = final_form(min(factored(simplified(raw, page.domain)), raw, key=size), page.e)
    return [shown, value] if raw != value or shown.has(Times) else [value]


def _by_moments(page: Page, w: sp.Expr) -> list[sp.Expr]:
    facts = Moments(page)
    links = facts.by_moments(w)
    facts.state()
    return [expected(page.lettered(w)), *links]


def _over(page: Page, p: Placed, weight: sp.Expr) -> Working:
    """The mean of a function of one variable. Its first two moments are quoted, if its law has a name."""
    t = p.variable
    if not (p.law.name and weight in (t, t**2)):
        return averaged(page, weight, p.law.density, p.law.support)
    centre, square = (
        page.tidy(page.use(integral(z * p.law.density, [p.law.support], page.domain))) for z in (t, t**2)
    )
    if weight == t:
        return Working((centre,))
    rule = in_order(Variance(p.letter), Expected(p.letter) ** 2)
    return Working((rule, in_order(factor(square - centre**2), centre**2), square))


def _between(page: Page, event: sp.Expr, p: Placed) -> list[sp.Expr]:
    """The probability of an interval, from the distribution function of a standard continuous law."""
    left, r = trimmed(event, p.law.support, page.domain)
    if left != 1 or r.discrete or p.law.family is None or p.law.family.cdf(p.variable) is None:
        return []
    low, high = (
        ending if end == own else page.tidy(p.law.family.cdf(end))
        for end, own, ending in (
            (r.lower, p.law.support.lower, sp.S.Zero),
            (r.upper, p.law.support.upper, ONE),
        )
    )
    return [in_order(high, -low)]


def _by_the_normal_mgf(page: Page, formula: sp.Expr, p: Placed) -> list[sp.Expr]:
    c, core = split(formula, depends_on(p.variable))
    line, family = isinstance(core, sp.exp) and linear(core.args[0], p.variable), p.law.family
    if not line or not isinstance(family, Normal):
        return []
    a, b = map(page.tidy, line)
    exponent = in_order(b, times(a, family.mean), times(a**2 / 2, family.variance))
    page.say("Use its moment generating function.")
    return [times(c, sp.exp(exponent, evaluate=False)), page.tidy(c * sp.exp(computed(exponent)))]


def _iterated(page: Page, formula: sp.Expr, laws: list[Placed]) -> list[sp.Expr]:
    """A double sum or integral, and the single one that is left when the inner is done."""
    page.need(len(laws) == 2)
    outer, inner = (p.law for p in laws)
    weight, r = (
        trimmed(formula, inner.support, page.domain) if formula.has(Indicator) else (formula, inner.support)
    )
    density = page.tidy(outer.density * inner.density)
    both = unevaluated(unevaluated(times(weight, density), r, fresh=False), outer.support, fresh=False)
    left = simplified(page.use(integral(weight * density, [r], page.domain)), page.domain)
    page.need(is_closed_form(left))
    return [both, unevaluated(left, outer.support, fresh=False)]


def _by_laws(page: Page, w: sp.Expr) -> list[sp.Expr]:
    formula, laws = placed(page, page.meant(w))
    formula, facts = page.tidy(formula), Moments(page)
    variables, letters = [p.variable for p in laws], {p.variable: p.letter for p in laws}
    formula = factored(formula) if len(laws) == 1 else formula
    parts, written = terms(formula, depends_on(*variables)), expected(formula.xreplace(letters))
    if isinstance(w, Indicator):
        written = expected(page.lettered(w))
        if len(laws) == 1 and (tails := _between(page, formula, laws[0])):
            return [written, *tails, mean(page, w)]
    quoted = len(laws) == 1 and laws[0].law.name and set(parts) <= {ONE, variables[0], variables[0] ** 2}
    if len(laws) == 1 and (links := _by_the_normal_mgf(page, formula, laws[0])):
        return [written, *links]
    if len(laws) == 1 and not quoted:
        working = averaged(page, formula, laws[0].law.density, laws[0].law.support)
        if working.change:
            page.suppose("Substitute {} in the integral.", working.change)
        return [written, *working.links]
    apart = all(
        sum(depends_on(v)(part) for v in variables) < 2 for key in parts for part in sp.Mul.make_args(key)
    )
    if not apart or not all(may_move_last([p.law for p in laws], k) for k in range(len(laws))):
        return [written, *_iterated(page, formula, laws), mean(page, w)]
    if quoted and set(parts) - {ONE} == {variables[0]}:
        centre = _over(page, laws[0], variables[0]).value
        return [written, *_added(page, [(c, ONE if key is ONE else centre) for key, c in parts.items()])]
    found = []
    for key, c in parts.items():
        values = []
        for p in laws:
            key, own = split(key, depends_on(p.variable))
            if own != 1:
                working, head = _over(page, p, own), expected(own.xreplace(letters))
                values.append(facts.add(head, *working.links, change=working.change))
        found.append((c, times(*values)))
    facts.state("Then" if page.lines else "We have")
    return [written, *_added(page, found)]


def mean_worked(page: Page, w: sp.Expr) -> Chain:
    """State the laws and moments that the mean of W needs, and return the chain that ends in it."""
    c, core = split(page.meant(w), is_random)
    if ("mean", core) in page.notes:
        return Chain(expected(page.lettered(w)), factored(page.tidy(c * page.notes["mean", core])))
    for route in (_by_moments, _by_laws):
        if (links := page.attempt(partial(route, page, w))) is not None:
            page.notes["mean", core] = links[-1] / c
            return chain(*links)
    raise page.gap()


def noted(facts: Moments, w: sp.Expr) -> sp.Expr:
    """The mean of W. Its working waits among the facts, unless the page has shown it."""
    page = facts.page
    if ("mean", split(page.meant(w), is_random)[1]) in page.notes:
        return mean_worked(page, w).terms[-1]
    if links := page.attempt(partial(facts.by_moments, w)):
        return facts.add(expected(page.lettered(w)), *links)
    waiting = {key: page.notes.pop(key) for key in ("moments", "naming") if key in page.notes}
    shown = mean_worked(page, w)
    page.notes |= waiting
    return facts.add(*shown.terms)


def hence(page: Page) -> str:
    """The words that lead to a chain which the lines before it prepared."""
    return page.notes.pop("because", "Hence" if page.lines else "We have")


def _quoted_variance(page: Page, w: sp.Expr) -> Chain:
    """Of a line in a variable whose law has a name."""
    formula, (p, *others) = placed(page, page.meant(w))
    line = linear(page.tidy(formula), p.variable)
    if others or not p.law.name or line is None or isinstance(p.letter, Observation):
        raise page.gap()
    own = factored(page.tidy(spread(page, w) / line[0] ** 2))
    middle = [times(factored(line[0] ** 2), z) for z in (Variance(p.letter), own)] if line[0] != 1 else []
    return chain(Variance(page.lettered(w)), *middle, spread(page, w))


def variance_worked(page: Page, w: sp.Expr) -> Chain:
    """As `mean_worked`: by adding over independent terms, or from the first two moments."""
    shown, meant = page.lettered(w), page.meant(w)
    parts = {key: c for key, c in terms(_uncentred(meant), is_random).items() if key is not ONE}
    own = [sample_of(page, key.body) for key in parts if _one_sample_sum(key)]
    if len(set(own)) == len(parts):
        facts = Moments(page)
        found = [(c**2, variance_of_a_sum(facts, key)) for key, c in parts.items()]
        facts.state()
        rules = []
        for (key, c), sample in zip(parts.items(), own, strict=True):
            weight = c**2 / (key.size**2 if isinstance(key, Mean) else 1)
            if sample.covariates:
                rules.append((weight, Total(Variance(key.body), key.size)))
            else:
                rules.append((weight * key.size, Variance(observed(key.body, 1))))
        page.notes["because"] = "By independence,"
        middle = combined(page, found) if len(found) > 1 else None
        return chain(Variance(shown), combined(page, rules), middle, spread(page, w))
    if quoted := page.attempt(partial(_quoted_variance, page, w)):
        return quoted
    (key, c), *others = parts.items()
    key, c = (meant, ONE) if others or ("mean", key) in page.notes or c == -1 else (key, c)
    facts = Moments(page)
    first, second = (noted(facts, z) for z in (key, key**2))
    facts.state("Then" if page.lines else "We have")
    gap = in_order(second, -sp.Pow(first, 2, evaluate=False) if first != 0 else first)
    return chain(Variance(page.lettered(w)), times(c**2, gap), spread(page, w))
