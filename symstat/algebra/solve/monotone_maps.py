"""What is left of an expression when its outer monotone maps are taken off."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import ONE, from_terms, order_key, product, terms
from symstat.algebra.signs.deciding import NEGATIVE, POSITIVE, is_nonnegative, is_positive, signs
from symstat.algebra.signs.function_facts import facts_of
from symstat.algebra.signs.powers import factors, normal
from symstat.core.domain import Domain
from symstat.core.nodes.quantiles import QUANTILES

Varies = Callable[[sp.Basic], bool]


def without_monotone_maps(expr: sp.Expr, varies: Varies, domain: Domain) -> tuple[sp.Expr, int]:
    """A simpler expression, and 1 or -1 as the first rises or falls strictly with it."""
    way, seen = 1, {expr}
    while (found := _peeled(expr, varies, domain)) and found[0] not in seen:
        expr, way = found[0], way * found[1]
        seen.add(expr)
    return expr, way


def _way(constant: sp.Expr, domain: Domain) -> int:
    return {POSITIVE: 1, NEGATIVE: -1}.get(signs(constant, domain), 0)


def _peeled(expr: sp.Expr, varies: Varies, domain: Domain) -> tuple[sp.Expr, int] | None:
    if (facts_of(expr).rises or type(expr) in QUANTILES) and not any(map(varies, expr.args[:-1])):
        return expr.args[-1], 1
    if expr.is_Add:
        return _of_sum(expr, varies, domain)
    if not (expr.is_Mul or expr.is_Pow):
        return None
    constant = sp.Mul(*(part for part in sp.Mul.make_args(expr) if not varies(part)))
    if constant != 1 and (way := _way(constant, domain)):
        return sp.Mul(*filter(varies, sp.Mul.make_args(expr))), way
    if (
        expr.is_Pow
        and not varies(expr.exp)
        and _way(expr.exp, domain) == 1
        and is_nonnegative(expr.base, domain)
    ):
        return expr.base, 1
    powers = factors(expr, domain)
    if not all(is_positive(base, domain) for base in powers):
        return None
    if any(varies(k) or not k.is_Integer for k in powers.values()):
        return normal(sp.log(expr), domain), 1
    return (1 / expr, -1) if all(k < 0 for k in powers.values()) else None


def _of_sum(expr: sp.Expr, varies: Varies, domain: Domain) -> tuple[sp.Expr, int] | None:
    varying = sp.Add(*filter(varies, expr.args))
    if varying != expr:
        return varying, 1
    parts = terms(expr, varies)
    parts.pop(ONE, None)
    for key in sorted(parts, key=lambda key: (size(parts[key]), size(key), order_key(key)))[:1]:
        if way := _way(parts[key], domain):
            weights = {other: factor(c / parts[key]) for other, c in parts.items()}
            if all(isinstance(other, sp.log) and w.is_Integer for other, w in weights.items()):
                return product((other.args[0], w) for other, w in weights.items()), way
            if size(scaled := from_terms(weights)) < size(expr):
                return scaled, way
    return None
