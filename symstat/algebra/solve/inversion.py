"""Where a continuous function that never falls, given in pieces, first reaches 0."""

from __future__ import annotations

from itertools import pairwise

import sympy as sp

from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, depends_on, order_key
from symstat.algebra.signs.conditions import plainly
from symstat.algebra.signs.deciding import assuming, decide
from symstat.algebra.signs.powers import normal
from symstat.algebra.solve.equations import solutions, the_one_inside
from symstat.core.domain import Domain, Range
from symstat.core.nodes.functions import Indicator


def rising_root(gap: sp.Expr, r: Range, domain: Domain) -> sp.Expr | None:
    """The least root of a function that rises from below 0 to above it over the range.

    Where other symbols decide the piece, each piece's root is multiplied by its indicator.
    """
    x, ends = r.symbol, _cuts(gap, r, domain)
    if ends is None:
        return None
    if len(ends) == 2:
        return _on_one_piece(gap, r, domain)
    value, before = ZERO, sp.true
    for lower, upper in pairwise(ends):
        piece = Range(x, lower, upper)
        formula = normal(gap, domain.over(piece))
        if not depends_on(x)(formula):
            continue
        top = sp.S.One if upper == r.upper else normal(formula.xreplace({x: upper}), domain)
        if top.has(sp.nan, sp.zoo):
            return None
        reached, passed = (plainly(relation, domain) for relation in (top >= 0, top > 0))
        if reached is not sp.false:
            # The root is continuous in the other symbols, so its formula holds up to the cut.
            inside = assuming(domain, before, passed) if passed is not sp.false else None
            root = upper if inside is None else _on_one_piece(formula, piece, inside)
            if root is None:
                return None
            value += root * Indicator(before) * Indicator(reached)
        if reached is sp.true:
            break
        before = plainly(top < 0, domain)
    return value


def _on_one_piece(gap: sp.Expr, r: Range, domain: Domain) -> sp.Expr | None:
    if any(map(depends_on(r.symbol), calls(gap, Indicator))):
        return None
    return the_one_inside(solutions(gap, r.symbol, domain.over(r)) or [], r, domain)


def _cuts(gap: sp.Expr, r: Range, domain: Domain) -> list[sp.Expr] | None:
    """The ends of the range and the points between where an indicator switches, if their order is proved."""
    x = r.symbol
    points: set[sp.Expr] = set()
    for gate in filter(depends_on(x), calls(gap, Indicator)):
        for relation in filter(depends_on(x), gate.condition.atoms(sp.Rel)):
            found = solutions(relation.lhs - relation.rhs, x, domain.over(r))
            if found is None:
                return None
            points.update(p for p in found if decide(sp.And(p > r.lower, p < r.upper), domain) is not False)
    inner = sorted(points, key=lambda p: (sum(bool(decide(o < p, domain)) for o in points), order_key(p)))
    ends = [r.lower, *inner, r.upper]
    ordered = (a.is_infinite or b.is_infinite or decide(a < b, domain) for a, b in pairwise(ends))
    return ends if not inner or all(ordered) else None
