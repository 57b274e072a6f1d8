"""The edges of sets that an inequality defines."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import sympy as sp

from symstat.core.domain import Range
from symstat.core.nodes.implicit import Implicit, Least, SubLevel
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.compiler import Bound, build, compiled, varying
from symstat.numeric.evaluate.scope import Compiled, Number, Scope
from symstat.numeric.optimize import subdivision
from symstat.numeric.roots.equations import bounds, function_of, solved_once
from symstat.numeric.roots.line import Chart, Function, sign_change

_REACH = 700  # on a chart's line, which is as near to an end as doubles can come
_MOST_LANDMARKS = 60


@build.register(Least)
@build.register(SubLevel)
def _edges(node: Least | SubLevel, bound: Bound) -> Compiled:
    method = _least if isinstance(node, Least) else _pieces
    return solved_once(node, lambda s: method(node.args[0], node.ranges[0], s))


def _least(parts: sp.Tuple, r: Range, s: Scope) -> Number:
    """The function rises, so its sign says which way to go; with no change of sign, the end is the answer."""
    a, b = bounds(r, [], [], s)
    if s.compare(a, b) >= 0:
        return a
    whole, chart = function_of(parts[0], [r], s), Chart(s, a, b)

    def f(x: Number) -> Number:
        return s.rounded(whole([x], 64))

    value = f(x := chart.at(s.ctx.zero)[0])
    step = s.ctx.mpf(-1 if value >= 0 else 1)
    while abs(step) < _REACH:
        there = f(y := chart.at(step)[0])
        if (there >= 0) != (value >= 0):
            return _between(s, f, x, y, value, there)
        x, value, step = y, there, step * 2
    return a if value >= 0 else b


def _between(s: Scope, f: Any, x: Number, y: Number, at_x: Number, at_y: Number) -> Number:
    if at_x and at_y:
        return sign_change(s, f, x, y, at_x, at_y)
    x, y = map(
        s.rounded, (x, y) if at_x < at_y else (y, x)
    )  # it may be 0 on a stretch, whose start is wanted
    for _ in range(s.ctx.prec):
        middle = (x + y) / 2
        x, y = (x, middle) if f(middle) >= 0 else (middle, y)
    return y


def _pieces(parts: sp.Tuple, r: Range, s: Scope) -> tuple[Any, ...]:
    """Close in on each change of sign, between the points that subdivision gives."""

    (a, b), whole = bounds(r, [], [], s), function_of(parts[0], [r], s)

    def f(x: Number) -> Number:
        return s.rounded(whole([x], 64))

    if any(r.symbol in varying(part) for part in parts[0].atoms(Implicit)):
        seen = _scanned(f, parts, s.rounded(a), s.rounded(b), s)
    else:
        marks = subdivision.sign_changes(subdivision.surface_of(parts[0], r, s))
        seen = {x: f(x) for x in map(s.ctx.mpf, marks)}
    points = sorted(seen)
    if not any(value <= 0 for value in seen.values()):
        raise Undefined("At these data no value of the parameter is accepted: the set is empty.")
    ends = [a] * (seen[points[0]] <= 0)
    ends += [
        sign_change(s, f, x, y, seen[x], seen[y])
        for x, y in pairwise(points)
        if (seen[x] <= 0) != (seen[y] <= 0)
    ]
    ends += [b] * (seen[points[-1]] <= 0)
    return tuple(ends) if len(ends) == 2 else tuple(zip(ends[::2], ends[1::2], strict=True))


def _scanned(f: Function, parts: sp.Tuple, low: Number, high: Number, s: Scope) -> dict[Number, Number]:
    """Values outwards from the centre and across the data, for a function that has no bounds."""
    ctx, (centre, scale) = s.ctx, (s.rounded(compiled(part)(s)) for part in parts[1:])
    seen = {}
    with ctx.workprec(64):
        marks = sorted({s.rounded(v) for column in s.data.values() for v in column})
        marks = marks[:: 1 + len(marks) // _MOST_LANDMARKS]
        for x in (centre, *marks, *((u + v) / 2 for u, v in pairwise(marks))):
            if low < x < high:
                seen[x] = f(x)
        for end, way in ((low, -1), (high, 1)):
            x, step, far = centre, scale / 4, 0
            for _ in range(150):
                x = x + way * step if way * (end - x) > 2 * step else (x + end) / 2
                if far > 2 or abs(x - end) <= ctx.ldexp(abs(x), -40):
                    break
                seen[x], step = f(x), step * 1.4
                far = far + 1 if seen[x] > 40 else 0
    return seen
