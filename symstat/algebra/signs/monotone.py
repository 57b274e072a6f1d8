"""Functions of one symbol that are one to one, or that fold their range about a point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, coefficients, depends_on, order_key, symbols
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.deciding import (
    NONNEGATIVE,
    NONPOSITIVE,
    difference,
    is_continuous,
    is_nonnegative,
    is_positive,
    range_of,
    signs,
)
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import witness
from symstat.core.budget import cached
from symstat.core.domain import Domain, Range


@cached
def direction(expr: sp.Expr, x: sp.Symbol, domain: Domain) -> int:
    """1 if `expr` is proved to rise strictly with x, -1 if to fall strictly, and otherwise 0."""
    if any(x in symbols(jump) for jump in calls(expr, JUMPS)):
        return 0
    r = range_of(x, domain)
    t = sp.Dummy(**({"positive": True} if is_nonnegative(r.lower, domain) else {"real": True}))
    facts = tuple(fact for fact in domain.facts if x not in symbols(fact))
    inside = Domain(tuple(o for o in domain.ranges if o.symbol != x), facts).over(Range(t, r.lower, r.upper))
    if any(x in o.bound_symbols for o in domain.ranges):
        t, inside = x, domain.with_ranges(Range(x, r.lower, r.upper))
    moved = normal(expr.xreplace({x: t}), inside)
    slope = derivative(moved, t)
    found = signs(slope, inside)
    if not (found <= NONNEGATIVE or found <= NONPOSITIVE) or not is_continuous(moved, t, inside):
        return 0
    # An analytic function that is not constant is flat only at isolated points.
    if 0 in found and (calls(moved, KINKS) or symbols(slope) != {t} or not witness(slope, inside)):
        return 0
    return sum(found)


def extent(expr: sp.Expr, ranges: Sequence[Range], domain: Domain) -> tuple[sp.Expr, sp.Expr] | None:
    """The infimum and supremum over triangular ranges, of an expression that is monotone in each symbol."""
    ends = []
    for wanted in (-1, 1):
        value = expr
        for r in reversed(ranges):
            if r.symbol not in symbols(value):
                continue
            way = direction(value, r.symbol, domain) * wanted
            end = limit(value, r.symbol, r.upper if way > 0 else r.lower, -way, domain) if way else None
            if end is None:
                return None
            value = end
        ends.append(value)
    return ends[0], ends[1]


@dataclass(frozen=True)
class Fold:
    """The map x -> `image` is its own inverse. It keeps `distance`, which rises with x beyond `centre`."""

    centre: sp.Expr
    image: sp.Expr
    distance: sp.Expr


def folds(expr: sp.Expr, r: Range, domain: Domain, unknown: Sequence[sp.Symbol] = ()) -> Iterator[Fold]:
    """Reflections, of x or of log x, under which `expr` might be symmetric."""
    x, moves = r.symbol, depends_on(*unknown)
    centres = [] if r.lower.is_infinite or r.upper.is_infinite else [(r.lower + r.upper) / 2]
    for part in sorted(calls(expr, sp.Add), key=order_key):
        found = coefficients(part, x) or []
        if len(found) in (2, 3):
            centres.append(factor(-found[-2] / ((len(found) - 1) * found[-1])))
    constants = sorted((s for s in symbols(expr) if s != x and not s.is_Dummy), key=order_key)
    for c in dict.fromkeys((*centres, ZERO, ONE, *constants)):
        beside = is_nonnegative(difference(r.lower, c), domain) or is_nonnegative(
            difference(c, r.upper), domain
        )
        if moves(c) or beside:
            continue
        yield Fold(c, 2 * c - x, abs(x - c))
        if not r.discrete and is_positive(c, domain) and is_nonnegative(r.lower, domain):
            yield Fold(c, c**2 / x, abs(sp.log(x / c)))


def beyond(fold: Fold, r: Range, domain: Domain) -> Domain:
    """The domain with x past the centre, as far as any point of the range or its image."""
    even = fold.image.xreplace({r.symbol: r.lower}) == r.upper
    return domain.with_ranges(Range(r.symbol, fold.centre, r.upper if even else sp.oo))
