"""Moments of statistics of groups. The cumulants of a sum over independent groups add."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from symstat.algebra.expressions.terms import ONE, ZERO, base_and_exponent, coefficients, terms
from symstat.algebra.statistics.layout import Layout
from symstat.core.claims.general import Moment
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.groups import Cells
from symstat.core.nodes.functions import Covariance, Expected, Indicator, Inert, Probability, Variance
from symstat.core.nodes.indices import InGroup, MaxOver, MinOver, ProductOver, SumOver, across, differs
from symstat.core.nodes.samples import is_random
from symstat.core.steps import Chain
from symstat.groups import pooling, stein
from symstat.groups.asking import asked, few_named, finished, granted, of_named_groups, require_named_groups
from symstat.probability.moments import means

Factor = tuple[sp.Expr | None, sp.Expr]  # a group's number, or None for a sum over all; and the term
Answer = Derivation[sp.Expr]
_MOST_FACTORS = 6
_SCALE = sp.Dummy("s", positive=True)


def as_factors(layout: Layout, monomial: sp.Expr, varies: Callable[[sp.Basic], bool]) -> list[Factor] | None:
    """A product as sums over the groups and functions of single groups; None if it is no such product."""
    found: list[Factor] = []
    single: dict[sp.Expr, sp.Expr] = {}
    for part in sp.Mul.make_args(monomial):
        base, power = base_and_exponent(part)
        inner = [node for node in across(part) if varies(node)]
        free = varies(part.xreplace({node: sp.Dummy() for node in across(part)})) and differs(part)
        places = {node.place if isinstance(node, InGroup) else None for node in inner}
        places |= {layout.index} if free else set()
        if isinstance(base, SumOver) and power.is_Integer and 0 < power <= _MOST_FACTORS:
            if any(map(varies, across(base.body))):
                return None
            found += [(None, base.body)] * int(power)
        elif len(places) == 1 and (place := places.pop()) is not None:
            own = {n: n.body for n in across(part) if isinstance(n, InGroup) and n.place == place}
            if place != layout.index and differs(part):
                return None
            single[place] = single.get(place, ONE) * part.xreplace(own)
        else:
            return None
    mixed = layout.index in single and len(single) > 1  # group i may be a named one
    return None if mixed or len(found) + len(single) > _MOST_FACTORS else [*found, *single.items()]


def by_cumulants(layout: Layout, factors: Sequence[Factor], moment: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """The sum over partitions of products of cumulants, given the moments of group i.

    With an unbiased estimator in place of each moment, this is an unbiased estimator of the product.
    """

    def partitions(block: Sequence[int]) -> list[list[list[int]]]:
        return list(multiset_partitions(list(block)))

    @cache
    def cumulant(block: tuple[int, ...]) -> sp.Expr:
        places = {factors[k][0] for k in block} - {None}
        if len(places) > 1:
            return ZERO
        value = sp.Add(
            *(
                (-1) ** (len(p) - 1)
                * math.factorial(len(p) - 1)
                * sp.Mul(*(moment(sp.Mul(*(factors[k][1] for k in part))) for part in p))
                for p in partitions(block)
            )
        )
        return layout.at(value, *places) if places else layout.total(value)

    return sp.Add(
        *(sp.Mul(*(cumulant(tuple(block)) for block in p)) for p in partitions(range(len(factors))))
    )


def as_product(layout: Layout, monomial: sp.Expr, varies: Callable[[sp.Basic], bool]) -> sp.Expr | None:
    """The factor of group i, if the monomial is a product over the groups."""
    found = ONE
    for base, power in map(base_and_exponent, sp.Mul.make_args(monomial)):
        if isinstance(base, ProductOver) and not varies(power) and not differs(power):
            found *= base.body**power
        elif not varies(base) and not differs(base) and not differs(power):
            parts = terms(power, varies)
            if not all(isinstance(key, SumOver) for key in parts):
                return None
            found *= base ** sp.Add(*(c * key.body for key, c in parts.items()))
        elif isinstance(base, Indicator) and (each := _in_every_group(base.condition)) is not None:
            found *= Indicator(each)
        else:
            return None
    return None if any(map(varies, across(found))) else found


def _in_every_group(event: sp.Basic) -> sp.Basic | None:
    """max <= t and min >= t are statements about each group."""
    if not isinstance(event, (sp.Lt, sp.Le, sp.Gt, sp.Ge)) or differs(event):
        return None
    for side, other, kind in ((event.lts, event.gts, MaxOver), (event.gts, event.lts, MinOver)):
        if isinstance(side, kind) and not is_random(other):
            return event.xreplace({side: side.body})
    return None


def of_one_group(layout: Layout, g: sp.Expr, work: Work) -> sp.Expr:
    """The mean of a statistic of group i."""
    hidden = layout.hidden(g)
    value = hidden.restore(work.use(asked(means.expectation, layout.one, hidden.hide(g)), steps=False))
    for letter in hidden.letters.values():
        if any(c.relation.has(letter) for c in work.conditions):
            raise work.stuck("We cannot tell whether {} has a mean.", g)
    work.note("Expectation", "", display=Chain(Expected(g), value), routine=True)
    return value


def _of_independent(layout: Layout, w: sp.Expr, work: Work) -> sp.Expr | None:
    """The mean of a polynomial in sums and single groups, or of a product over the groups."""
    plans = []
    for monomial, c in terms(layout.expanded(w), is_random).items():
        if monomial == 1:
            plans.append((c, [], None))
        elif (factors := as_factors(layout, monomial, is_random)) is not None:
            plans.append((c, factors, None))
        elif (each := as_product(layout, monomial, is_random)) is not None:
            plans.append((c, [], each))
        else:
            return None
    moment, value = cache(lambda g: of_one_group(layout, g, work)), ZERO
    for c, factors, each in plans:
        if each is not None:
            value += c * layout.product(moment(each))
        else:
            value += c * by_cumulants(layout, factors, moment) if factors else c
    return value


def by_degree(layout: Layout, expr: sp.Expr, scaled: sp.Symbol) -> list[sp.Expr] | None:
    """The parts of a polynomial that are of degree 0, 1, ... in a member or in the variable."""
    return coefficients(layout.expanded(expr.xreplace({scaled: _SCALE * scaled})), _SCALE)


def _of_cells(layout: Layout, groups: Cells, w: sp.Expr, work: Work) -> sp.Expr | None:
    """From the mean for independent variables, degree by degree."""
    free, (x,) = layout.unconstrained, groups.variables
    if layout.size != 1:
        return _of_rows(layout, w, work)
    if groups.chances:
        mean = _of_independent(free, w, work)
        parts = None if mean is None else by_degree(free, mean, groups.chances)
        if parts is None:
            return None
        text = (
            "The counts are independent Poisson variables with the means {}, given that they add to {}. "
            "So the "
            "factorial moments of order r are the Poisson ones times N(N - 1)...(N - r + 1), with N = {}."
        )
        work.note("Factorial moments", text, groups.chances, groups.total, groups.total)
        return sp.Add(*(falling(groups.total, r) * part for r, part in enumerate(parts)))
    found = [_of_independent(free, part, work) for part in by_degree(free, w, x) or ()]
    if not found or None in found:
        return None
    whole = layout.sum(layout.own[0])
    text = (
        "The shares are independent gamma variables over their sum, and are independent of that sum. So a "
        "moment of order r is the gamma one over the r-th moment of the sum, whose shape is {}."
    )
    work.note("Gamma variables", text, whole)
    return sp.Add(*(part / falling(whole + r - 1, r) for r, part in enumerate(found)))


def _of_rows(layout: Layout, w: sp.Expr, work: Work) -> sp.Expr | None:
    """A statistic of one cell of several Dirichlet observations, which has a beta law."""
    if across(w):
        return None
    found = of_named_groups(means.expectation, layout, layout.at(w, sp.S.One))
    return work.use(found, steps=False).xreplace({n: n.body for n in found.value.atoms(InGroup)})


def falling(top: sp.Expr, order: int) -> sp.Expr:
    return sp.Mul(*(top - r for r in range(order)))


def mean(layout: Layout, w: sp.Expr, work: Work) -> sp.Expr:
    """E(W), not yet tidied, by the first rule that reaches it."""
    if not is_random(w):
        return w
    groups = layout.groups
    if isinstance(groups, Cells):
        found = _of_cells(layout, groups, w, work)
    else:
        found = _of_independent(layout, w, work)
        if found is not None and across(w):
            text = (
                "The groups are independent, so the cumulants of a sum over them add, and the means of a "
                "product multiply."
            )
            work.note("Independence", text)
        for rule in (stein.mean, pooling.mean):
            found = rule(layout, w, work) if found is None else found
    if found is None:
        return work.use(of_named_groups(means.expectation, layout, w))
    return found


def _answer(
    e: Experiment,
    definition: sp.Expr,
    engine: Callable[..., Answer],
    arguments: tuple[Any, ...],
    compute: Callable[[Layout, Work], sp.Expr],
) -> Answer:
    """A question about one group or a few goes whole to the rules for a plain sample, which argue it best."""
    layout, work, whole = Layout(e), Work(), sp.Tuple(*arguments)
    cells = isinstance(layout.groups, Cells)
    few = few_named(layout, whole)
    if not cells and (not across(whole) or (few and not few.all)):
        return of_named_groups(engine, layout, *arguments, claim=Moment(definition))
    require_named_groups(layout, work, whole)
    try:
        value = compute(layout, work)
    except Undecided:
        if few is None:
            raise
        return of_named_groups(engine, layout, *arguments, claim=Moment(definition))
    value = granted(layout, work).neat(value)
    work.note("Result", "", display=Chain(definition, value))
    return finished(layout, work, value, Moment(definition))


def expectation(e: Experiment, w: sp.Expr) -> Answer:
    return _answer(e, Expected(w), means.expectation, (w,), lambda layout, work: mean(layout, w, work))


def _covariance(layout: Layout, w: sp.Expr, v: sp.Expr, work: Work) -> sp.Expr:
    first, second, both = (mean(layout, u, work) for u in (w, v, w * v))
    here = granted(layout, work)
    means_of = {u: Chain(Expected(u), here.neat(m)) for u, m in ((w, first), (v, second))}
    work.note("Means", "", display=tuple(means_of.values()))
    return here.expanded(both - first * second)


def variance(e: Experiment, w: sp.Expr) -> Answer:
    return _answer(e, Variance(w), means.variance, (w,), lambda layout, work: _covariance(layout, w, w, work))


def covariance(e: Experiment, w: sp.Expr, v: sp.Expr) -> Answer:
    return _answer(
        e, Covariance(w, v), means.covariance, (w, v), lambda layout, work: _covariance(layout, w, v, work)
    )


def probability(e: Experiment, event: sp.Basic) -> Answer:
    def compute(layout: Layout, work: Work) -> sp.Expr:
        opposite = sp.Not(event).to_nnf()
        if _in_every_group(opposite) is not None:
            return 1 - mean(layout, Indicator(opposite), work)
        return mean(layout, Indicator(event), work)

    return _answer(e, Probability(event), means.probability, (event,), compute)


def mgf(e: Experiment, w: sp.Expr, t: sp.Expr) -> Answer:
    return _answer(
        e, Expected(sp.exp(t * w)), means.mgf, (w, t), lambda layout, work: mean(layout, sp.exp(t * w), work)
    )


def bias(e: Experiment, w: sp.Expr, target: sp.Expr) -> Answer:
    return _answer(
        e, Expected(w) - target, means.bias, (w, target), lambda layout, work: mean(layout, w, work) - target
    )


def mse(e: Experiment, w: sp.Expr, target: sp.Expr) -> Answer:
    error = (w - target) ** 2
    return _answer(e, Expected(error), means.mse, (w, target), lambda layout, work: mean(layout, error, work))


_RULES: dict[type, Callable[..., Answer]] = {
    Expected: expectation,
    Variance: variance,
    Covariance: covariance,
    Probability: probability,
}


def resolve(e: Experiment, expr: sp.Basic) -> Derivation[sp.Basic]:
    """Work out each E, Var, Cov and P in an expression."""
    work = Work()

    def worked_out(node: sp.Basic) -> sp.Expr:
        if isinstance(node, Expected) and node.args[1:]:
            raise work.stuck("Conditional means are not available for indexed parameters.")
        return work.use(_RULES[type(node)](e, *node.args))

    return work.done(expr.replace(lambda part: isinstance(part, Inert), worked_out))
