"""The ratio of the two suprema, from minus twice its logarithm."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest
from symstat.algebra.expressions.terms import ONE, ZERO, split, terms
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import is_random


@dataclass(frozen=True)
class Reduced:
    """Minus twice the log-ratio is `function` of the statistic that has the null `law`.

    It increases (`way` 1) or decreases (-1). With way 0 it decreases up to `turn`, and then increases.
    A one-sided test has both: the function holds on that side of the turn, and on the other the ratio is 1.
    """

    law: Law
    function: sp.Expr
    way: int
    turn: sp.Expr | None = None


def gate_of(statistic: sp.Expr) -> tuple[sp.Expr, sp.Basic]:
    """A one-sided statistic as a formula, and the event outside which it is 0."""
    formula, gate = split(statistic, lambda part: isinstance(part, Indicator))
    return (formula, gate.condition) if isinstance(gate, Indicator) else (statistic, sp.true)


def as_ratio(statistic: sp.Expr) -> sp.Expr:
    """The ratio of which this is minus twice the logarithm."""
    if isinstance(statistic, sp.Piecewise):
        return sp.Piecewise(*((as_ratio(case.args[0]), case.args[1]) for case in statistic.args))
    if statistic == sp.oo:
        return ZERO
    formula, event = gate_of(statistic)
    powers, rest = [], ZERO
    for key, c in terms(formula, lambda part: part.has(sp.log)).items():
        if isinstance(key, sp.log):
            base, k = key.args[0], factor(-c / 2)
            turned = k.could_extract_minus_sign() and base.is_Mul and not is_random(k)  # a count may be 0
            powers.append(sp.Pow(*((1 / base, -k) if turned else (base, k)), evaluate=False))
        else:
            rest -= c * key / 2
    value = sp.Mul(*powers, sp.exp(shortest([rest, factor(rest)]) if is_closed_form(rest) else rest))
    return value if event is sp.true else sp.Piecewise((value, event), (ONE, True))
