"""The conditions at which a formula changes its form, and pairs of points that straddle each."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symstat.checking.oracles.cases import Case, rows_of
from symstat.core.errors import Undecided
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Variable, columns
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.evaluation import is_true_at

_HALVINGS = 64


def gates(parts: Sequence[sp.Basic]) -> dict[sp.Basic, bool]:
    """The relations on which the formulas turn, and whether each makes a jump."""
    whole, found = sp.Tuple(*parts), {}
    for call in whole.atoms(sp.Abs, sp.sign, sp.Heaviside):
        found[sp.Gt(call.args[0], 0, evaluate=False)] = not isinstance(call, sp.Abs)
    for call in whole.atoms(sp.Min, sp.Max):
        found |= {sp.Gt(a, b, evaluate=False): False for a, b in itertools.combinations(call.args, 2)}
    for call in whole.atoms(Indicator, sp.Piecewise):
        found |= dict.fromkeys(call.atoms(sp.Rel), True)
    return found


def truths(gate: sp.Basic, case: Case) -> set[bool]:
    """The values that a relation takes at a case: one, or those at each observation if it is in a sum."""
    inside = [*columns(gate)]
    if gate.free_symbols - {*case.values, *case.data}:
        return set()
    try:
        found = (
            is_true_at(gate, at.values, case.data) for at in (rows_of(case, inside) if inside else [case])
        )
        return {value for value in found if value is not None}
    except (Undefined, Undecided):
        return set()


def straddling(gate: sp.Basic, pool: Sequence[Case], whole: set[sp.Symbol]) -> Iterator[Case]:
    """Two cases very near each other on opposite sides of the gate, from cases that differ only in data.

    The variables in `whole` stay whole numbers.
    """
    sides = {truth: case for case in pool for truth in truths(gate, case) if not columns(gate)}
    if len(sides) < 2:
        return
    start, end = sides[False], sides[True]

    def between(share: sp.Rational) -> Case:
        data = dict(start.data)
        for k in (k for k in data if isinstance(k, Variable)):
            moved = [a + (b - a) * share for a, b in zip(start.data[k], end.data[k], strict=True)]
            # each observation rounds at its own moment, so that the counts pass one by one
            data[k] = (
                [sp.floor(x + sp.Rational(i + 1, len(moved) + 1)) for i, x in enumerate(moved)]
                if k in whole
                else moved
            )
        return replace(start, data=data)

    low, high = sp.S.Zero, sp.S.One
    for _ in range(_HALVINGS if {k for k in start.data if isinstance(k, Variable)} - whole else 14):
        middle = (low + high) / 2
        low, high = (low, middle) if truths(gate, between(middle)) == {True} else (middle, high)
    yield from (between(low), between(high))
