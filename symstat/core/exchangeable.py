"""A sample that is given by its joint density, a function of sums over the observations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp

from symstat.core.domain import Range
from symstat.core.experiment import Sample
from symstat.core.nodes.samples import nodes
from symstat.core.steps import Chain, Named, Step


@dataclass(frozen=True, kw_only=True)
class Exchangeable(Sample):
    """No parameter bounds `states`, or stands inside a sum of `joint`."""

    states: Range
    joint: sp.Expr

    @property
    def support(self) -> tuple[Range, ...]:
        return (self.states,)

    def xreplace(self, rule: Mapping[Any, Any]) -> Self:
        size, states, joint = self.size.xreplace(rule), self.states.xreplace(rule), self.joint.xreplace(rule)
        return replace(self, size=size, states=states, joint=joint)

    def description(self) -> Step:
        text = "There are {} dependent observations, each on {}, with the joint density"
        return Step("", text, (self.size, self.states), Chain(Named("f"), self.joint))


def ranges_of_sums(joint: sp.Expr, kind: type[sp.Symbol]) -> dict[sp.Expr, Range]:
    """A symbol for each sum, over a range that holds its values."""
    found = {}
    for k, node in enumerate(nodes(joint)):
        sign = "positive" if node.is_positive else "nonnegative" if node.is_nonnegative else "real"
        symbol = kind(f"sum_{k + 1}", **{sign: True})
        found[node] = Range(symbol) if sign == "real" else Range(symbol, sp.S.Zero, sp.oo, sign != "positive")
    return found
