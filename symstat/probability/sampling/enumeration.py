"""The law of a statistic when the samples are few enough to list."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, product

import sympy as sp

from symstat.algebra.expressions.terms import symbols
from symstat.algebra.signs.enclosure import sign_at
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.law import Law
from symstat.core.nodes.samples import Observation, written_out
from symstat.core.steps import Table
from symstat.numeric.evaluate.evaluation import approximate
from symstat.probability.laws.tails import from_table

_MOST_SAMPLES = 600
_MOST_SHOWN = 12
Row = tuple[sp.Expr, sp.Expr]  # a value, and its chance


def table_of(e: Experiment, w: sp.Expr) -> list[Row] | None:
    """Each value of the statistic in increasing order, if all are numbers whose order is proved."""
    (sample, *others) = e.samples
    if others or len(sample.columns) > 1 or not sample.size.is_Integer:
        return None
    points, n, symmetric = sample.support[0].points(), int(sample.size), not w.has(Observation)
    if not points or (math.comb(len(points) + n - 1, n) if symmetric else len(points) ** n) > _MOST_SAMPLES:
        return None
    (x,), formula, rows = sample.variables, written_out(w), []
    masses = {point: normal(sample.density.xreplace({x: point}), e.domain) for point in points}
    for observed, count in _samples(points, n, symmetric):
        value = formula.xreplace({Observation(x, i + 1): point for i, point in enumerate(observed)})
        value = normal(value, e.domain)
        if symbols(value) or not value.is_real:
            return None
        rows.append((value, count * sp.Mul(*(masses[point] for point in observed))))
    return in_order(rows)


def _samples(
    points: tuple[sp.Expr, ...], n: int, symmetric: bool
) -> Iterator[tuple[tuple[sp.Expr, ...], int]]:
    """Each sample, with the number of orders for which it stands."""
    if not symmetric:
        return ((observed, 1) for observed in product(points, repeat=n))
    return (
        (observed, math.factorial(n) // math.prod(map(math.factorial, Counter(observed).values())))
        for observed in combinations_with_replacement(points, n)
    )


def in_order(rows: list[Row]) -> list[Row] | None:
    """With the chances of equal values added; None unless the order is proved."""
    rows = sorted(rows, key=lambda row: approximate(row[0], {}))
    table = rows[:1]
    for value, chance in rows[1:]:
        last, so_far = table[-1]
        if sign_at(value - last, {}) == 1:
            table.append((value, chance))
        elif is_zero(value - last, Domain()):
            table[-1] = last, so_far + chance
        else:
            return None
    return table


def enumerated_law(e: Experiment, w: sp.Expr, work: Work) -> Law | None:
    if not (table := table_of(e, w)):
        return None
    shown = Table(("value", "probability"), table) if len(table) <= _MOST_SHOWN else None
    work.note(
        "Enumeration",
        "List the samples, and add the probabilities of those with one value of {}.",
        w,
        display=shown,
    )
    return from_table(table, e.domain, statistic=w)
