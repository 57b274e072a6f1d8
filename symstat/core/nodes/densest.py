"""Cuts of a density that no formula gives: the set where it is highest, and a quantile."""

from __future__ import annotations

import sympy as sp

from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import Least, SubLevel


class Densest(SubLevel):
    """Given `Tuple(kernel, level)`: the points such that those of higher density hold at most `level`."""

    @property
    def equations(self) -> tuple[sp.Expr, ...]:
        (kernel, level), (r,) = self.args[0], self.ranges
        u = sp.Dummy("u", **r.symbol.assumptions0)
        other, over = kernel.xreplace({r.symbol: u}), sp.Sum if r.discrete else sp.Integral
        span = (u, r.lower, r.upper)
        return (over(other * Indicator(other > kernel), span) / over(other, span) - level,)


class Cut(Least):
    """Given `Tuple(F - p, kernel, p)`: the quantile at p. With the kernel it takes few integrals."""

    @property
    def equations(self) -> tuple[sp.Expr, ...]:
        return self.args[0][:1]


class Crossing(Cut):
    """Given `Tuple(F - p, F, p)`: the quantile at p, where each value of F is a costly integral."""


# They print as the general node, which is also how they are read back.
Cut.__name__ = Crossing.__name__ = Least.__name__
