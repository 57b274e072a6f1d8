"""The parameter values under which the observed sample is possible."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.deciding import (
    NEGATIVE,
    POSITIVE,
    decide,
    is_continuous,
    is_nonnegative,
    range_of,
    signs,
)
from symstat.algebra.signs.points import natural_range
from symstat.algebra.solve.equations import roots
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.budget import cached
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Maximum, Minimum, Product, columns, nodes


def interior(r: Range) -> Range:
    """A range of reals without its ends; a discrete range as it is."""
    return r if r.discrete else replace(r, lower_closed=False, upper_closed=False)


def inside_supports(e: Experiment) -> Domain:
    """The domain with each variable in its support, and not at an end of an interval."""
    return e.domain.with_ranges(*(interior(r) for s in e.samples for r in s.support))


def has_product_support(sample: Sample) -> bool:
    """Whether no variable bounds another."""
    return all(r.bound_symbols.isdisjoint(sample.variables) for r in sample.support)


@cached
def data_domain(e: Experiment) -> Domain:
    """The domain with each variable anywhere that some parameter value allows, or further."""
    moves, ranges = depends_on(*e.theta), []
    for r in (r for sample in e.samples for r in sample.support):
        wide = natural_range(r.symbol)
        if r.values is not None and any(map(moves, r.values)):
            r = wide
        if moves(r.lower):
            r = replace(r, lower=wide.lower, lower_closed=wide.lower_closed)
        if moves(r.upper):
            r = replace(r, upper=wide.upper, upper_closed=wide.upper_closed)
        ranges.append(r)
    return e.domain.with_ranges(*ranges)


@cached
def possible(e: Experiment) -> tuple[sp.Basic, ...]:
    """Statements about the parameters and the data that hold just when each observation is in the support."""
    found: list[sp.Basic] = []
    for sample in e.samples:
        each = [_solved(relation, e) for relation in _of_one_observation(sample, e)]
        for relation in list(each):
            if any(other != relation and _implies(other, relation, e) for other in each):
                each.remove(relation)
        found += [_for_all(relation, sample.size, e) for relation in each]
    return tuple(dict.fromkeys(found))


def _of_one_observation(sample: Sample, e: Experiment) -> Iterator[sp.Basic]:
    moves = depends_on(*e.theta)
    for r in sample.support:
        if r.bound_symbols.isdisjoint(e.theta):
            continue
        if r.values is not None:
            yield r.relation()
            continue
        below, above = (sp.Le if closed else sp.Lt for closed in (r.lower_closed, r.upper_closed))
        if (
            moves(r.lower)
            and moves(r.upper)
            and below is above
            and not moves(centre := factor((r.lower + r.upper) / 2))
        ):
            yield above(abs(r.symbol - centre), r.upper - centre, evaluate=False)
            continue
        for end in filter(moves, r.lower.args if isinstance(r.lower, sp.Max) else (r.lower,)):
            yield below(end, r.symbol, evaluate=False)
        for end in filter(moves, r.upper.args if isinstance(r.upper, sp.Min) else (r.upper,)):
            yield above(r.symbol, end, evaluate=False)
        if r.integer and moves(r.lower) and not r.lower.is_integer:
            yield sp.Eq(sp.floor(r.symbol - r.lower), r.symbol - r.lower)
    yield from vanishing_factors(sample, e)


def vanishing_factors(sample: Sample, e: Experiment) -> Iterator[sp.Basic]:
    """What keeps an indicator or a binomial coefficient that holds a parameter from being 0."""
    moves = depends_on(*e.theta)
    for part in sp.Mul.make_args(sample.positivity):
        if isinstance(part, Indicator):
            yield from filter(moves, sp.And.make_args(part.condition))
        elif isinstance(part, sp.binomial) and moves(part) and all(arg.is_integer for arg in part.args):
            top, k = part.args
            if is_nonnegative(top, e.full_domain) and not is_nonnegative(top - k, e.full_domain):
                yield sp.Le(k, top, evaluate=False)


def is_inequality(relation: sp.Basic) -> bool:
    return bool(relation.is_Relational and relation.rel_op not in ("==", "!="))


def _ordered(low: sp.Expr, high: sp.Expr, like: sp.Basic) -> sp.Basic:
    return (sp.Le if "=" in like.rel_op else sp.Lt)(low, high, evaluate=False)


def _solved(relation: sp.Basic, e: Experiment) -> sp.Basic:
    """The inequality with the columns on one side and the parameters on the other, where we can."""
    moves = depends_on(*e.theta)
    if not is_inequality(relation) or not any(moves(side) and columns(side) for side in relation.args):
        return relation
    excess, domain = relation.gts - relation.lts, data_domain(e)
    unknown = symbols(excess) & set(e.theta)
    if len(unknown) == 1:
        (theta,) = unknown
        way = signs(derivative(excess, theta), domain)
        allowed = range_of(theta, domain)
        found = [
            p
            for p in roots(excess, theta, domain) or ()
            if decide(allowed.relation(p[0]), domain) is not False
        ]
        if way in (POSITIVE, NEGATIVE) and len(found) == 1 and found[0][1] is sp.true:
            inside = e.full_domain.with_ranges(interior(allowed))
            if is_continuous(excess, theta, inside):
                root = found[0][0]
                return _ordered(root, theta, relation) if way == POSITIVE else _ordered(theta, root, relation)
    return relation


def _implies(one: sp.Basic, other: sp.Basic, e: Experiment) -> bool:
    if not (is_inequality(one) and is_inequality(other)) or ("=" in one.rel_op and "=" not in other.rel_op):
        return False
    gap = other.gts - other.lts - (one.gts - one.lts)
    return symbols(gap).isdisjoint(e.theta) and is_nonnegative(gap, data_domain(e))


def _for_all(relation: sp.Basic, n: sp.Expr, e: Experiment) -> sp.Basic:
    if not columns(relation):
        return relation
    if not is_inequality(relation):
        return sp.Eq(Product(Indicator(relation), n), 1)
    low, high, domain = relation.lts, relation.gts, data_domain(e)
    if not columns(high):
        return _ordered(expand_sums(Maximum(low, n), domain), high, relation)
    if not columns(low):
        return _ordered(low, expand_sums(Minimum(high, n), domain), relation)
    return _ordered(sp.S.Zero, expand_sums(Minimum(high - low, n), domain), relation)


def separates(relation: sp.Basic, e: Experiment) -> bool:
    """Whether this is an inequality in which no statistic holds a parameter."""
    return is_inequality(relation) and not any(map(depends_on(*e.theta), nodes(relation)))
