"""The edges of sets that an inequality defines."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.errors import Undecided
from symstat.core.nodes.first_root import FirstRoot
from symstat.core.nodes.implicit import Implicit, Least, SubLevel
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.compiler import Bound, build, varying
from symstat.numeric.evaluate.scope import Compiled, Number, Scope
from symstat.numeric.optimize import subdivision
from symstat.numeric.roots.equations import bounds, of_one_unknown, solved_once
from symstat.numeric.roots.line import Bracket, Chart, Function, root_of_rising, sign_change
from symstat.numeric.roots.profiles import require_negative_before

_FIRST_STEP = 1e-3  # relative to the point from which a first crossing is sought
_MOST_STEPS = 25  # each is e times as long as the last


@build.register(Least)
@build.register(SubLevel)
def _edges(node: Least | SubLevel, bound: Bound) -> Compiled:
    method = _first if isinstance(node, FirstRoot) else _least if isinstance(node, Least) else _pieces
    return solved_once(node, lambda s: method(node.equations[0], node.ranges[0], s))


def _least(rising: sp.Expr, r: Range, s: Scope) -> Number:
    a, b = bounds(r, [], [], s)
    return a if s.compare(a, b) >= 0 else root_of_rising(of_one_unknown(rising, r, s), Chart(s, a, b))


def _first(expr: sp.Expr, r: Range, s: Scope) -> Number:
    """Walk out to a crossing, and prove by bounds that none was passed on the way."""
    (a, b), f = bounds(r, [], [], s), of_one_unknown(expr, r, s)
    if s.compare(a, b) >= 0 or f(a) >= 0:
        return a
    key = _first, expr, r, *map(s.values.get, sorted(varying(sp.Tuple(expr, r.packed())), key=str))
    if key in s.cache:  # proved at a lower precision
        x, y = s.cache[key]
        return sign_change(s, f, x, y, f(x), f(y))
    if bracket := _walked_out(f, Chart(s, a, b)):
        root = sign_change(s, f, *bracket)
        require_negative_before(root, a, expr, r, s)
        s.cache[key] = bracket.x, bracket.y
        return root
    if any(r.symbol in varying(node) for node in expr.atoms(Implicit)):
        raise Undecided(
            "On one side every value tried is accepted, but that is not proved to the end of the range. "
            "With more observations, or the likelihood ratio, there may be an end."
        )
    pieces = _pieces(expr, r, s)
    return pieces[0][1] if isinstance(pieces[0], tuple) else pieces[1]


def _walked_out(f: Function, chart: Chart) -> Bracket | None:
    """The first change of sign in steps from the bottom of the chart, where f is negative."""
    s, x = chart.s, chart.ends[0]
    start, at_x = s.ctx.ln(_FIRST_STEP * (abs(s.rounded(x)) or 1) / (chart.width or 1)), f(x)
    for step in range(_MOST_STEPS):
        if (at_y := f(y := chart.point(min(start, 0) + step if chart.width else start + step))) >= 0:
            return Bracket(x, y, at_x, at_y)
        x, at_x = y, at_y
    return None


def _pieces(expr: sp.Expr, r: Range, s: Scope) -> tuple[Any, ...]:
    """Close in on each change of sign, between the points that subdivision gives."""
    (a, b), f = bounds(r, [], [], s), of_one_unknown(expr, r, s)
    points = [*map(s.ctx.mpf, subdivision.sign_changes(subdivision.surface_of(expr, [r], s)))]
    values = [*map(f, points)]
    if not any(value <= 0 for value in values):
        raise Undefined("At these data no value of the parameter is accepted: the set is empty.")
    cuts = [
        sign_change(s, f, x, y, at_x, at_y)
        for (x, at_x), (y, at_y) in pairwise(zip(points, values, strict=True))
        if (at_x <= 0) != (at_y <= 0)
    ]
    return as_set([*([a] if values[0] <= 0 else []), *cuts, *([b] if values[-1] <= 0 else [])])


def as_set(ends: list[Number]) -> tuple[Any, ...]:
    """The ends of an interval, or a pair of them for each of several."""
    return tuple(ends) if len(ends) == 2 else tuple(zip(ends[::2], ends[1::2], strict=True))
