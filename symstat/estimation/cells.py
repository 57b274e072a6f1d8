"""Statistics of counts in the cells of a finite support."""

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import shortest
from symstat.algebra.solve.independence import finite_points
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.core.experiment import Sample
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Mean, nodes

_MOST_CELLS = 12  # a likelihood in more counts is no easier to read than the density


def cell_indicator(point: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    return Indicator(sp.And(*(sp.Eq(x, value) for x, value in point.items())))


def few_cells(sample: Sample) -> list[dict[sp.Symbol, sp.Expr]]:
    """The points of a small support that depends on no constant; otherwise none."""
    if any(r.bound_symbols - set(sample.variables) for r in sample.support):
        return []
    points = finite_points(sample.support) or []
    return points if len(points) <= _MOST_CELLS else []


def with_cells_summed(expr: sp.Expr, stand_ins: StandIns) -> list[sp.Expr]:
    """The proportions of all the cells add up to 1, so that any one of them can go."""
    present = set(nodes(stand_ins.restore(expr)))
    for sample in (s for s in stand_ins.e.samples if any(node.has(Indicator) for node in present)):
        means = [Mean(cell_indicator(p), sample.size) for p in finite_points(sample.support) or ()]
        if means and set(means) <= present:
            cells = [stand_ins.abstract(mean) for mean in means]
            return [shortest(factor(expr.xreplace({c: 1 + c - sp.Add(*cells)})) for c in cells), expr]
    return [expr]
