"""Statistics in canonical form: linear in sums of simple terms."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.special import angles_split
from symstat.algebra.expressions.terms import ONE, stand_in, terms
from symstat.algebra.signs.deciding import NONNEGATIVE, NONPOSITIVE, is_continuous, is_positive, signs
from symstat.algebra.signs.powers import factors, normal
from symstat.core.budget import cached
from symstat.core.domain import Domain
from symstat.core.formulas import Formula
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import (
    Aggregate,
    Maximum,
    Mean,
    Median,
    Minimum,
    OrderStatistic,
    Product,
    SampleVariance,
    Sorted,
    Total,
    at_columns,
    columns,
    map_nodes,
    nodes,
)


@cached
def varies(expr: sp.Basic) -> bool:
    """Whether `expr` differs from one observation to the next."""
    return bool(columns(expr))


def total(body: sp.Expr, size: sp.Expr) -> sp.Expr:
    """The sum over the sample, by linearity."""
    return sp.Add(*(c * Total(key, size) for key, c in terms(body, varies).items()))


@cached
def expand_sums(expr: Formula, domain: Domain) -> Formula:
    """Write means, variances and products in sums of simple terms, and take monotone maps out of extremes.

    The domain should hold the supports, as `Experiment.full_domain` does.
    """
    everywhere = Domain(domain.ranges, tuple(fact for fact in domain.facts if not columns(fact)))
    return map_nodes(expr, lambda node: _expanded(node, everywhere))


def _expanded(node: sp.Expr, domain: Domain) -> sp.Expr:
    if not isinstance(node, Aggregate) or isinstance(node, Sorted):
        return node
    body, n = normal(node.body, domain), node.size
    if isinstance(node, (Total, Mean)):
        return total(angles_split(body), n) / (n if isinstance(node, Mean) else 1)
    if isinstance(node, SampleVariance):
        return (total(body**2, n) - total(body, n) ** 2 / n) / (n - 1)
    if isinstance(node, Product):
        return sp.Mul(*(_product(b, k, n, domain) for b, k in factors(body, domain).items()))
    return _ordered(node, body, domain)


def _product(base: sp.Expr, exponent: sp.Expr, n: sp.Expr, domain: Domain) -> sp.Expr:
    if not varies(base):
        return base ** total(exponent, n)
    if not is_positive(base, domain):
        return Product(base, n) ** exponent if exponent.is_Integer else Product(base**exponent, n)
    return sp.exp(total(exponent * sp.log(base), n))


def _ordered(node: sp.Expr, body: sp.Expr, domain: Domain) -> sp.Expr:
    if not isinstance(node, Aggregate):  # an extreme of the index is closed
        return node
    n = node.size

    def of(inner: sp.Expr, rising: bool) -> sp.Expr:
        if rising or isinstance(node, Median):
            return node.func(inner, *node.args[1:])
        if isinstance(node, OrderStatistic):
            return OrderStatistic(inner, n + 1 - node.rank, n)
        return (Maximum if isinstance(node, Minimum) else Minimum)(inner, n)

    parts = terms(body, varies)
    shift = parts.pop(ONE, sp.S.Zero)
    if len(parts) == 1:
        ((inner, scale),) = parts.items()
        way = signs(scale, domain)
        if inner != body and (way <= NONNEGATIVE or way <= NONPOSITIVE):
            return shift + scale * _ordered(of(inner, way <= NONNEGATIVE), inner, domain)
    exact = not isinstance(node, Median) or n.is_odd  # a mean of two middle values commutes with lines only
    if exact and len(found := columns(body)) == 1 and not body.is_Symbol and not body.has(Indicator):
        (x,) = found
        hidden = body.xreplace({inner: stand_in(inner) for inner in nodes(body)})
        way = signs(derivative(hidden, x), domain)
        if (way <= NONNEGATIVE or way <= NONPOSITIVE) and is_continuous(hidden, x, domain):
            return at_columns(body, {x: of(x, way <= NONNEGATIVE)})
    return of(body, True)
