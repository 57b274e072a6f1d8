"""Sums of indicators and extremes, compared cell by cell."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

import sympy as sp

from symstat.algebra.expressions.terms import ONE, depends_on, terms
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.sums import expand_sums
from symstat.core.domain import Domain, Range
from symstat.core.nodes.samples import Total, at_columns, columns, nodes

_MOST_CELLS = 16


def is_zero_on_cells(gap: sp.Expr, domain: Domain) -> bool:
    """Whether it vanishes once each sum is split at the numbers with which its terms compare the variable.

    The sums within each cell are taken as free, but that the counts of the cells add to n.
    """
    domain = Domain(domain.ranges)  # facts about the data only slow the work down
    gap = expand_sums(gap, domain)
    sums = [node for node in nodes(gap) if isinstance(node, Total)]
    used, sizes = {x for node in sums for x in columns(node.body)}, {node.size for node in sums}
    if len(used) != 1 or len(sizes) != 1 or any(nodes(node.body) for node in sums):
        return False
    (x,), (n,) = used, sizes
    r = domain.range_of(x)
    cells = [] if r is None else _cells(r, sp.Tuple(*(node.body for node in sums)), domain)
    if not 0 < len(cells) <= _MOST_CELLS:
        return False
    parts: dict[tuple[int, sp.Expr], sp.Expr] = defaultdict(lambda: sp.Dummy(real=True))
    parts[0, ONE] = n - sp.Add(*(parts[k, ONE] for k in range(1, len(cells))))

    def split(body: sp.Expr) -> sp.Expr:
        within = (
            normal(body, domain.over(c)) if isinstance(c, Range) else body.xreplace({x: c}) for c in cells
        )
        return sp.Add(
            *(c * parts[k, key] for k, g in enumerate(within) for key, c in terms(g, depends_on(x)).items())
        )

    value = at_columns(gap, {node: split(node.body) for node in sums})
    return not value.has(sp.nan, sp.zoo) and is_zero(value, domain)


def _cells(r: Range, bodies: sp.Tuple, domain: Domain) -> list[Range | sp.Expr]:
    """Points and open intervals that cover the range."""
    if (points := r.points(_MOST_CELLS)) is not None:
        return list(points)
    compared = (part.args for part in bodies.atoms(sp.Rel, sp.Min, sp.Max) if r.symbol in part.args)
    cuts = sorted({c for sides in compared for c in sides if c.is_number and c.is_finite})
    x = sp.Dummy(real=True)
    inside = r.xreplace({r.symbol: x}).relation()
    cells: list[Range | sp.Expr] = [c for c in cuts if decide(inside.xreplace({x: c}), domain) is not False]
    for low, high in pairwise([-sp.oo, *cuts, sp.oo]):
        if not (decide(high <= r.lower, domain) or decide(low >= r.upper, domain)):
            cells.append(Range(r.symbol, low, high))
    return cells
