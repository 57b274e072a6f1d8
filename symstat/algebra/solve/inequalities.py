"""A point that meets linear inequalities, in exact arithmetic. SymPy's simplex method can cycle."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp

from symstat.core.budget import spend


def feasible_point(rows: Sequence[Sequence[sp.Expr]], bounds: Sequence[sp.Expr]) -> list[sp.Expr] | None:
    """A rational z >= 0 with rows . z <= bounds, or None if there is none.

    This is the dual simplex method with no objective, and with Bland's rule, so that it ends.
    """
    width, count = len(rows[0]), len(rows)
    table = [
        [*(Fraction(str(v)) for v in row), *(Fraction(j == i) for j in range(count)), Fraction(str(bound))]
        for i, (row, bound) in enumerate(zip(rows, bounds, strict=True))
    ]
    basis = list(range(width, width + count))
    while short := [i for i in range(count) if table[i][-1] < 0]:
        spend(count)
        i = min(short, key=basis.__getitem__)
        j = next((j for j, v in enumerate(table[i][:-1]) if v < 0), None)
        if j is None:
            return None
        pivot, basis[i] = [v / table[i][j] for v in table[i]], j
        table = [
            [v - row[j] * p for v, p in zip(row, pivot, strict=True)] if row[j] else row for row in table
        ]
        table[i] = pivot
    values = {j: row[-1] for j, row in zip(basis, table, strict=True)}
    return [sp.Rational(str(values.get(j, 0))) for j in range(width)]
