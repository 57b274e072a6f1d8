"""An interval seen from the real line, and one-dimensional searches."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import fmpq

from symstat.core.errors import Undecided
from symstat.numeric.evaluate.scope import ZERO, Number, Scope, as_fraction

Function = Callable[[Number], Number]


def is_finite(s: Scope, x: Number) -> bool:
    return type(x) is fmpq or s.ctx.isfinite(x)


class Chart:
    """An increasing map from the line onto (a, b) that nears each end at an exponential rate.

    Points close to an end are exact, so that their distance from it is not lost to rounding.
    """

    def __init__(self, s: Scope, a: Number, b: Number) -> None:
        self.s = s
        self.a: Number = as_fraction(a) if is_finite(s, a) else None
        self.b: Number = as_fraction(b) if is_finite(s, b) else None
        self.width = None if self.a is None or self.b is None else s.rounded(self.b - self.a)

    def at(self, u: Any) -> tuple[Number, Any]:
        """The point and the slope of the map."""
        ctx = self.s.ctx
        if self.width is not None:
            e = ctx.exp(-abs(u))
            gap = self.width * e / (1 + e)
            return self._beside(self.a, gap) if u < 0 else self._beside(self.b, -gap), gap / (1 + e)
        if self.a is None and self.b is None:
            return ctx.sinh(u) or ZERO, ctx.cosh(u)
        gap = ctx.exp(u if self.b is None else -u)
        return self._beside(self.a, gap) if self.b is None else self._beside(self.b, -gap), gap

    def _beside(self, end: Number, gap: Any) -> Number:
        if not end:
            return gap
        near = self.s.rounded(end)
        return end + as_fraction(gap) if abs(gap) * 16 < abs(near) else near + gap


def sign_change(s: Scope, f: Function, a: Number, b: Number, fa: Number, fb: Number) -> Number:
    """Where f changes sign between a and b: the Illinois method, with bisection when it stalls."""
    ctx = s.ctx
    a, b, fa, fb = map(s.rounded, (a, b, fa, fb))
    if a * b < 0 and not f(ZERO):
        return ZERO
    stalled, width = 0, abs(b - a)
    for _ in range(8 * ctx.prec):
        tolerance = 4 * ctx.eps * abs(b)
        if abs(b - a) <= 2 * tolerance:
            return b
        x = b - fb * (b - a) / (fb - fa)
        if stalled > 2 or not min(a, b) <= x <= max(a, b):
            x = (a + b) / 2
        elif abs(x - b) < tolerance:
            x = b + tolerance * ctx.sign(a - b)
        if not (fx := s.rounded(f(x))):
            return x
        if (fx > 0) == (fb > 0):
            fa *= 1 - fx / fb if abs(fx) < abs(fb) else 0.5
        else:
            a, fa = b, fb
        b, fb = x, fx
        stalled, width = (0, abs(b - a)) if abs(b - a) <= width / 2 else (stalled + 1, width)
    raise Undecided("The search for a root did not settle.")
