"""Statistics of counts in the cells of a finite support."""

import sympy as sp

from symstat.algebra.independence import finite_points
from symstat.algebra.rational import factor
from symstat.algebra.size import shortest
from symstat.algebra.stand_ins import StandIns
from symstat.core.functions import Indicator
from symstat.core.samples import Mean, nodes
from symstat.estimation.likelihood import cell_indicator


def with_cells_summed(expr: sp.Expr, summary: StandIns) -> list[sp.Expr]:
    """The proportions of all the cells add up to 1, so that any one of them can go."""
    present = set(nodes(summary.restore(expr)))
    for sample in (s for s in summary.e.samples if any(node.has(Indicator) for node in present)):
        means = [Mean(cell_indicator(p), sample.size) for p in finite_points(sample.support) or ()]
        if means and set(means) <= present:
            cells = [summary.abstract(mean) for mean in means]
            return [shortest(factor(expr.xreplace({c: 1 + c - sp.Add(*cells)})) for c in cells), expr]
    return [expr]
