"""Witnesses that a function or a statistic is not 0 throughout."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.enclosure import sign_at
from symstat.algebra.signs.points import draw, range_of
from symstat.algebra.signs.zero import witness
from symstat.algebra.statistics.constants import known_constants, stay_nonzero
from symstat.algebra.statistics.sums import expand_sums
from symstat.algebra.statistics.trials import Listed, Point, drawn_rows, specialised, value_on
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment

_MOST_DRAWN = 12  # observations; any others repeat the last
_TRIES = 4


def is_somewhere_nonzero(work: Work, f: sp.Expr, e: Experiment, domain: Domain, reason: str) -> bool:
    """A witness holds for one value of the known constants and sizes; the conditions extend it to others."""
    if not witness(f, domain):
        return False
    return not depends_on(*known_constants(e), *e.sizes)(f) or stay_nonzero(work, f, e, domain, reason)


def sample_where_nonzero(
    statistic: sp.Expr, e: Experiment, domain: Domain, least: int
) -> tuple[Point, list[Listed]] | None:
    """Values of the symbols, and samples of at least this size, at which the statistic is proved not 0."""
    sizes = {n: sp.Max(range_of(n, domain).lower, least + i) for i, n in enumerate(e.sizes)}
    fixed, value = specialised(e, sizes), expand_sums(statistic, domain).xreplace(sizes)
    if not all(s.size.is_Integer for s in fixed.samples):
        return None
    columns = {c for s in e.samples for c in s.columns}
    ranges = (r.xreplace(sizes) for r in domain.ranges if r.symbol not in {*sizes, *columns})
    facts = (fact.xreplace(sizes) for fact in domain.facts if not depends_on(*columns)(fact))
    space = Domain(tuple(ranges), tuple(facts))
    for seed, point in enumerate(draw(space, _TRIES, also=symbols(value) - columns)):
        counts = [min(int(s.size), _MOST_DRAWN) for s in fixed.samples]
        rows = [drawn_rows(s, point, count, seed) for s, count in zip(fixed.samples, counts, strict=True)]
        if list(map(len, rows)) == counts:
            data = [Listed(tuple(own[:-1]), filler=own[-1]) for own in rows]
            there = value_on(value.xreplace(point), data, fixed, point)
            if not there.has(sp.nan, sp.zoo) and sign_at(there, point):
                return point | sizes, data
    return None
