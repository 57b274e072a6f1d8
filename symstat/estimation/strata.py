"""Functions of the covariates, taken value by value and on each side of each cut, to find their ties."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import linear, order_key, substituted, symbols
from symstat.algebra.signs.deciding import assuming, signs
from symstat.algebra.signs.enclosure import proved_rank
from symstat.algebra.signs.points import draw
from symstat.algebra.solve.independence import span
from symstat.algebra.statistics.sums import varies
from symstat.calculus.pieces import SWITCHES, turning, with_sign
from symstat.core.budget import spend
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.samples import columns

_MOST_CELLS = 1000  # combinations of listed values; with more, the covariates stay symbols
_WORK_FOR_A_CUT = 100  # charged to the budget, as each cut may treble the parts


@dataclass(frozen=True)
class Stratum:
    """The functions where some covariates are `fixed` and the others are in `domain`."""

    functions: sp.Tuple
    fixed: tuple[tuple[sp.Symbol, sp.Expr], ...]
    domain: Domain


def strata(functions: Sequence[sp.Expr], e: Experiment) -> Iterator[Stratum]:
    """Parts that cover the range of the covariates, on which the functions have one formula each."""
    whole = sp.Tuple(*functions)
    listed = (r for r in e.samples[0].covariates if r.symbol in symbols(whole))
    levels = {r.symbol: points for r in listed if (points := r.points(_MOST_CELLS))}
    if math.prod(map(len, levels.values())) > _MOST_CELLS:
        levels = {}
    for values in itertools.product(*levels.values()):
        fixed = tuple(zip(levels, values, strict=True))
        yield from _cut(Stratum(substituted(whole, dict(fixed)), fixed, e.full_domain))


def _cut(part: Stratum) -> Iterator[Stratum]:
    switches = list(filter(varies, calls(part.functions, SWITCHES)))
    if not switches:
        yield part
        return
    spend(_WORK_FOR_A_CUT)
    innermost = min(switches, key=lambda switch: (size(switch), order_key(switch)))
    cut = turning(innermost)
    t = min(columns(cut), key=order_key)
    for sign in sorted(signs(cut, part.domain)):
        there = with_sign(part.functions, innermost, sign)
        if sign == 0 and (line := linear(cut, t)) and line[0].is_number:
            root = -line[1] / line[0]
            yield from _cut(Stratum(substituted(there, {t: root}), (*part.fixed, (t, root)), part.domain))
        else:
            domain = assuming(part.domain, sign * cut > 0 if sign else sp.Eq(cut, 0))
            yield from _cut(Stratum(there, part.fixed, domain))


def coordinates(functions: Sequence[sp.Expr], e: Experiment) -> sp.Matrix:
    """A column for each function, such that a linear relation among them is one among the functions."""
    rows: list[Sequence[sp.Expr]] = []
    for part in strata(functions, e):
        if ranges := [r for r in e.samples[0].covariates if r.symbol in symbols(part.functions)]:
            found = span(part.functions, ranges, part.domain)
            rows += [found.constants, *zip(*found.weights, strict=True)]
        else:
            rows.append(part.functions)
    return sp.Matrix([list(row) for row in rows])


def is_rank_attained(functions: Sequence[sp.Expr], rank: int, e: Experiment) -> bool:
    """Whether some values of the covariates are proved to give the design this rank."""
    parts = list(strata(functions, e))
    if all(len(part.fixed) == len(columns(sp.Tuple(*functions))) for part in parts):
        return True  # `coordinates` holds the values themselves
    points = []
    constants = {s: v for s, v in draw(e.domain, 1)[0].items() if not columns(s)}
    for part in parts:
        ranges = (r.xreplace(constants) for r in part.domain.ranges if r.symbol not in constants)
        domain = Domain(tuple(ranges), tuple(fact.xreplace(constants) for fact in part.domain.facts))
        for drawn in draw(domain, 2 * rank + 2):
            point = constants | drawn
            for t, value in reversed(part.fixed):
                point[t] = value.xreplace(point)
            points.append(point)
    return proved_rank(functions, points) >= rank
