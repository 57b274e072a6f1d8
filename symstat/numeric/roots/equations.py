"""Solutions of equations over ranges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp
from flint import fmpq

from symstat.core.domain import Range
from symstat.core.errors import Undecided
from symstat.core.nodes.samples import nodes
from symstat.numeric.errors import NotAttained, Undefined
from symstat.numeric.evaluate.compiler import compiled, remembered, varying
from symstat.numeric.evaluate.limits import continuous
from symstat.numeric.evaluate.scope import SLACK, ZERO, Compiled, Number, Scope, accurately
from symstat.numeric.optimize import search
from symstat.numeric.roots.line import Chart, is_finite, sign_change

Point = list[Number]

_LARGE = 300  # more observations than this are searched in double precision first
_REACH = 3000


def function_of(expr: sp.Basic, ranges: Sequence[Range], s: Scope) -> Callable[..., Any]:
    """`expr` as a function of a point. `margin` caps the extra precision that a vanishing sum may ask for."""
    unknowns = [r.symbol for r in ranges]
    parts = [continuous(compiled(part, frozenset(unknowns)), part) for part in _parts(expr)]
    inner = s.inner()

    def function(point: Sequence[Number], margin: int | None = None) -> Any:
        for unknown, value in zip(unknowns, point, strict=True):
            inner.bind(unknown, value)
        values = [s.real(accurately(part, inner, margin and s.ctx.prec + margin)) for part in parts]
        return values if isinstance(expr, sp.Tuple) else values[0]

    return function


def solved_once(node: sp.Basic, solution: Compiled) -> Compiled:
    """Remembered for each point. Each value on the way guards itself, so what a search cancels is no loss."""
    reads = sorted(varying(node), key=str)

    def found(s: Scope) -> Any:
        kept = s.watch.lost, s.watch.vanished, s.watch.depth
        try:
            return solution(s)
        finally:
            s.watch.lost, s.watch.vanished, s.watch.depth = kept

    return lambda s: remembered(s.cache, (node, *((type(v), v) for v in map(s.values.get, reads))), found, s)


def _parts(expr: sp.Basic) -> Sequence[sp.Basic]:
    return expr.args if isinstance(expr, sp.Tuple) else (expr,)


def bounds(r: Range, ranges: Sequence[Range], point: Sequence[Number], s: Scope) -> tuple[Number, Number]:
    inner = s.inner()
    for other, value in zip(ranges, point, strict=False):
        inner.bind(other.symbol, value)
    return s.real(compiled(r.lower)(inner)), s.real(compiled(r.upper)(inner))


def is_inside(ranges: Sequence[Range], point: Sequence[Number], s: Scope) -> bool:
    """Whether the point is in the closure of the ranges."""
    ends = (bounds(r, ranges, point, s) for r in ranges)
    return all(s.rounded(a) <= s.rounded(x) <= s.rounded(b) for x, (a, b) in zip(point, ends, strict=True))


def _no_root(ranges: Sequence[Range]) -> NotAttained:
    names = ", ".join(r.symbol.name for r in ranges)
    return NotAttained(f"At these values the equation for {names} has no solution in the declared range.")


def solve(equations: sp.Tuple, ranges: Sequence[Range], s: Scope) -> Point:
    """The solution of the equations in the ranges."""
    if len(ranges) == 1:
        return [(_least_whole if ranges[0].discrete else _on_line)(equations[0], ranges[0], s)]

    f = function_of(equations, ranges, s)
    for guess in search.roots(search.Search(equations, ranges, s))[:3]:
        point, settled = newton(s, f, [*map(s.ctx.mpf, guess)], lambda p: is_inside(ranges, p, s))
        if settled:
            return point
    raise Undecided(
        "No solution of the equations for {} was found at these values.", tuple(r.symbol for r in ranges)
    )


def _least_whole(equation: sp.Expr, r: Range, s: Scope) -> Number:
    f = function_of(equation, [r], s)

    def reached(k: Any) -> bool:
        return s.compare(f([fmpq(k)]), ZERO) >= 0

    if r.values is not None:
        for value in (compiled(v)(s) for v in r.values):
            if s.compare(f([value]), ZERO) >= 0:
                return value
        raise _no_root([r])
    a, b = bounds(r, [], [], s)
    first, last = (
        int(s.floor(sign * end)) * sign if is_finite(s, end) else None for sign, end in ((-1, a), (1, b))
    )
    low = high = next((end for end in (first, last) if end is not None), 0)
    step = 1
    while not reached(high):
        if high == last or step > 2**200:
            raise _no_root([r])
        low, high, step = high, high + step if last is None else min(high + step, last), 2 * step
    while low == high or (step < 0 and reached(low)):
        if low == first:
            return fmpq(low)
        if step < -(2**200):
            raise _no_root([r])
        step = min(2 * step, -1) if step < 0 else -1
        low, high = low + step if first is None else max(low + step, first), low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if reached(middle) else (middle, high)
    return fmpq(high)


def _on_line(equation: sp.Expr, r: Range, s: Scope) -> Number:
    """Widen a bracket from a first guess until the sign changes, then close it."""
    a, b = bounds(r, [], [], s)
    if s.compare(a, b) >= 0:
        raise _no_root([r])
    f, chart = function_of(equation, [r], s), Chart(s, a, b)
    # A term that vanishes in the middle, as log(1) does, calls for more digits than a quadrature can afford.
    start, step = 0.125 * equation.has(sp.Integral), 0.5
    is_long = (
        any(r.symbol in varying(node) for node in nodes(equation)) and max(map(len, s.data.values())) > _LARGE
    )
    if is_long and (guess := search.crossing(search.Search(equation, [r], s))) is not None:
        start, step = guess, 1e-10

    def at(x: Number) -> tuple[Number, Number] | None:
        try:
            return x, s.rounded(f([x]))
        except (Undefined, Undecided):  # the equation has no value here, so this is no end of a bracket
            return None

    latest = dict.fromkeys((-1, 1), at(chart.at(s.ctx.mpf(start))[0]))
    valued, sides = latest[1] is not None, [1, -1]
    while sides and step < _REACH:
        for side in tuple(sides):
            last, now = latest[side], at(chart.at(s.ctx.mpf(start + side * step))[0])
            if now is None:
                if last and step > 30:
                    sides.remove(side)
                continue
            latest[side], valued = now, True
            if last and not last[1] and now[1]:
                return last[0]
            if last and last[1] * now[1] < 0:
                root = sign_change(s, lambda x: f([x], 64), last[0], now[0], last[1], now[1])
                beside = s.rounded(f([s.rounded(root) * (1 + 256 * s.ctx.eps)], 64))
                if root and not beside:  # a multiple root, about which the equation is flat
                    with s.ctx.workprec(5 * s.ctx.prec):
                        return sign_change(s, lambda x: f([x], 64), last[0], now[0], last[1], now[1])
                if abs(beside) <= max(abs(last[1]), abs(now[1])):  # or the sign changed at a pole
                    return root
        step *= 1.6 if step > 0.1 else 30
    for end, closed in ((a, r.lower_closed), (b, r.upper_closed)):
        if closed and (there := at(end)) and not there[1]:
            return end
    if not valued:
        f([chart.at(s.ctx.zero)[0]])  # raises with the cause
    raise _no_root([r])


def newton(
    s: Scope, f: Callable[..., Any], point: Point, allowed: Callable[[Point], bool]
) -> tuple[Point, bool]:
    """Newton's method from a close guess: where it ended, and whether it settled there."""
    ctx = s.ctx
    x = ctx.matrix(point)
    scale = [abs(v) for v in point]
    inverse, before, slow = None, ctx.inf, 0
    for _ in range(40 + ctx.prec // 20):
        try:
            values = ctx.matrix([*map(s.rounded, f(list(x), 64))])
            if not all(values):  # on a plateau a value is tiny, and only looks like zero
                values = ctx.matrix([*map(s.rounded, f(list(x)))])
            if not any(values):
                return list(x), True
            inverse = _inverse_jacobian(s, f, x, values) if inverse is None else inverse
        except (Undefined, Undecided, ZeroDivisionError):
            return list(x), False
        step = inverse * values
        if not allowed(list(x - step)):
            return list(x), False
        x -= step
        # A coordinate that keeps shrinking against the others' precision is zero.
        tiny = [abs(v) < ctx.ldexp(max(size, 1e-9), -ctx.prec) for v, size in zip(x, scale, strict=True)]
        change = max((abs(d / v) for d, v, zero in zip(step, x, tiny, strict=True) if not zero), default=0)
        left = change * min(1, 4 * change / before) if before < ctx.inf else change  # at the rate just seen
        if left <= ctx.ldexp(1, SLACK // 2 - ctx.prec) or _is_noise(s, step, x, before):
            return _zeros_snapped(s, x), True
        if change > before / 1000:
            inverse = None
        if (slow := slow + (change > before / 2)) > 5:
            break
        before = change
    return list(x), False


def _is_noise(s: Scope, step: Any, x: Any, before: Any) -> bool:
    """Whether only a coordinate that is zero still moves, at the level of the others' rounding."""
    return before < s.ctx.inf and s.ctx.norm(step) <= s.ctx.ldexp(s.ctx.norm(x), 4 - s.ctx.prec)


def _zeros_snapped(s: Scope, x: Any) -> Point:
    point = []
    for value in x:
        if abs(value) <= s.ctx.ldexp(max(s.ctx.norm(x), 1e-9), SLACK - s.ctx.prec):
            s.watch.vanished, value = True, ZERO
        point.append(value)
    return point


def _inverse_jacobian(s: Scope, f: Callable[..., Any], x: Any, values: Any) -> Any:
    ctx = s.ctx
    jacobian = ctx.matrix(len(x))
    for j in range(len(x)):
        moved = x.copy()
        moved[j] += ctx.ldexp(max(abs(x[j]), ctx.ldexp(min(ctx.norm(x) or 1, 1), -16)), -ctx.prec * 2 // 3)
        jacobian[:, j] = (ctx.matrix([*map(s.rounded, f(list(moved)))]) - values) / (moved[j] - x[j])
    with ctx.extraprec(400):  # or mpmath takes unknowns of very different sizes for a singular matrix
        try:
            return ctx.inverse(jacobian)
        except TypeError:  # how mpmath fails when a column has no pivot
            raise ZeroDivisionError from None
