"""A sample that is censored at a rank."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp

from symstat.core.domain import Range
from symstat.core.experiment import Independent, Sample
from symstat.core.law import Law
from symstat.core.nodes.samples import Maximum, Mean, Total, Variable


@dataclass(frozen=True)
class Spacings:
    """The survival function is exp(-rate * clock(x)), and z are the normalised spacings of the clock."""

    z: Variable
    rate: sp.Expr
    clock: sp.Expr


@dataclass(frozen=True, kw_only=True)
class FirstFailures(Sample):
    """The `size` least of `count` independent observations, which have the continuous law `each`."""

    each: Law
    count: sp.Expr
    survival: sp.Expr
    spacings: Spacings | None = None

    @property
    def support(self) -> tuple[Range, ...]:
        return self.each.ranges

    def xreplace(self, rule: Mapping[Any, Any]) -> Self:
        size, count, survival = (part.xreplace(rule) for part in (self.size, self.count, self.survival))
        old = self.spacings
        spacings = old and Spacings(old.z, old.rate.xreplace(rule), old.clock.xreplace(rule))
        each = self.each.xreplace(rule)
        return replace(self, each=each, size=size, count=count, survival=survival, spacings=spacings)

    def independent(self, size: sp.Expr) -> Independent:
        """So many observations of the same law, with none censored."""
        return Independent(each=self.each, size=size)

    def at_the_last(self, formula: sp.Expr) -> sp.Expr:
        """A function of x, at the last value that is seen."""
        return formula.xreplace({self.each.variable: Maximum(self.each.variable, self.size)})

    @property
    def aliases(self) -> dict[sp.Expr, sp.Expr]:
        """The sum of the spacings is the total time on test."""
        if self.spacings is None:
            return {}
        z, clock, r = self.spacings.z, self.spacings.clock, self.size
        on_test = Total(clock, r) + (self.count - r) * self.at_the_last(clock)
        return {Total(z, r): on_test, Mean(z, r): on_test / r}
