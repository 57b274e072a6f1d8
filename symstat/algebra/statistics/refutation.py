"""Proofs that one statistic is not a function of another by a pair of samples, and by listing all samples.

Statistics here are tuples of parts in `expand_sums` form.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, islice, pairwise, product

import sympy as sp

from symstat.algebra.expressions.derivative import SWITCHES, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, symbols
from symstat.algebra.signs.conditions import require, require_nonzero, under
from symstat.algebra.signs.deciding import assuming, is_nonnegative, is_nonzero
from symstat.algebra.signs.enclosure import enclose, sign_at
from symstat.algebra.signs.points import plain_points
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.solve.elimination import pivots
from symstat.algebra.solve.independence import finite_points
from symstat.algebra.statistics.constants import known_constants, require_one_nonzero
from symstat.algebra.statistics.ranks import Neighbourhood
from symstat.algebra.statistics.support import possible
from symstat.algebra.statistics.trials import (
    ENOUGH,
    Listed,
    Parts,
    Point,
    at_size,
    drawn_rows,
    flattened,
    least_size,
    possible_rows,
    sample_number,
    shown,
    value_on,
    whole,
)
from symstat.core.derivation import Derivation, Work
from symstat.core.errors import Undecided
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import (
    RANKED,
    Median,
    Observation,
    OrderStatistic,
    Sorted,
    at_columns,
)
from symstat.core.steps import Chain

Key = tuple[float, ...]


_SEARCHED, _ENUMERATED = 260, 3000  # samples in one round of a search, and in a whole sample space
_MISSES = 300  # pairs that agree only by accident, before a search gives up


def by_enumeration(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """Go through a finite sample space."""
    both = sp.Tuple(*t, *u)
    if e.sizes or not symbols(both) <= {x for s in e.samples for x in s.variables}:
        return None
    space = sample_space(e, ordered=bool(calls(both, Observation)))
    if space is None:
        return None
    groups: dict[tuple[float, ...], tuple[Listed, ...]] = {}
    for data in space:
        key = _rounded(u, data, e, {})
        if key is None:
            return None
        other = groups.setdefault(key, data)
        if other is not data and not all(is_zero(gap, e.domain) for gap in _gaps(t, data, other, e, {})):
            return _confirmed(t, u, other, data, e, {})
    work = Work()
    text = "Go through the {} possible samples: those that agree in {} agree in {}."
    work.note("Enumeration", text, len(space), whole(u), whole(t))
    return work.done(True)


def sample_space(e: Experiment, ordered: bool) -> list[tuple[Listed, ...]] | None:
    """Every sample, if they are few and the same for all parameters; unless `ordered`, up to order."""
    choices, count = [], 1
    for s in e.samples:
        points = finite_points(s.support)
        if points is None or s.covariates or not s.size.is_Integer or possible(e):
            return None
        points, n = [p for p in points if not is_zero(s.positivity.xreplace(p), e.domain)], int(s.size)
        count *= len(points) ** min(n, 64) if ordered else math.comb(n + len(points) - 1, n)
        if (
            count > _ENUMERATED
            or count * n > 10 * _ENUMERATED
            or any(map(symbols, (v for p in points for v in p.values())))
        ):
            return None
        choices.append(product(points, repeat=n) if ordered else combinations_with_replacement(points, n))
    space = product(*([Listed(rows) for rows in choice] for choice in choices))
    # Under finitely many parameter values, observations that are each possible may not be so together.
    supports = [_support_at(e, theta) for theta in finite_points(e.params) or [{}]]
    return [
        data
        for data in space
        if any(all(row in rows for listed in data for row in listed.rows) for rows in supports)
    ]


def _support_at(e: Experiment, theta: Point) -> list[Point]:
    points = ((s, p) for s in e.samples for p in finite_points(s.support) or ())
    return [p for s, p in points if not is_zero(s.positivity.xreplace({**p, **theta}), e.domain)]


def by_pair(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """Search plain samples for two that agree in U and not in T."""
    for stagger in range(1 + (len(e.sizes) > 1)):
        if found := _searched(t, u, e, stagger):
            break
    else:
        return None
    # The pair leaves room for further observations, so smaller sizes may do as well.
    least = size = found[1]
    while len(e.sizes) == 1 and least > least_size(t + u):
        smaller, rule = at_size(e, least - 1)
        if not _searched(tuple(p.xreplace(rule) for p in t), tuple(p.xreplace(rule) for p in u), smaller, 0):
            break
        least -= 1
    work = Work()
    for n, value in at_size(e, least, stagger)[1].items():
        require(work, n >= value, e.domain, ENOUGH)
    work.use(found[0])
    if least < size:
        text = "This uses {} observations, and there is such a pair for every size from {}."
        work.note("Witness", text, size, least, routine=True)
    return work.done(False)


def _searched(t: Parts, u: Parts, e: Experiment, stagger: int) -> tuple[Derivation[bool], int] | None:
    """A pair, and the sample size from which it serves."""
    both, first, misses = sp.Tuple(*t, *u), least_size(t + u), 0
    ordered = bool(calls(both, Observation)) or any(s.covariates for s in e.samples)
    weights = sorted({abs(k) for part in u for k in part.atoms(sp.Integer) if abs(k) > 3})
    for count in range(first, first + 4):
        if all(s.size.is_Integer and s.size < count for s in e.samples):
            break
        # With the common value in the majority, more copies of it move no middle rank.
        size = 2 * count + 1 if calls(both, (Median, OrderStatistic, Sorted)) else count + 1
        fixed, rule = at_size(e, size, stagger)
        point = {**_setting(fixed), **rule}
        groups: dict[Key, dict[Key, tuple[Listed, ...]]] = {}
        fillers = [range(3 if s.size > count else 1) for s in fixed.samples]
        for choice in islice(product(*fillers), 5):
            for data in islice(_candidates(fixed, point, count, choice, ordered, weights), _SEARCHED):
                level = _rounded(u, data, e, point)
                value = None if level is None else _rounded(t, data, e, point)
                if level is None or value is None:
                    continue
                seen = groups.setdefault(level, {})
                for other in [d for key, d in seen.items() if key != value][:2]:
                    if found := _confirmed(t, u, other, data, e, point):
                        return found, size
                    misses += 1 if all(s.discrete for s in e.samples) else 5  # these are slower to judge
                    if misses > _MISSES:
                        return None
                seen[value] = data
    return None


def _setting(e: Experiment) -> Point:
    """Plain values of the parameters and constants, under which the supports have room."""
    points = list(islice(plain_points(e.domain.ranges, {}, 5), 200))
    if not points:
        raise Undecided("We found no plain values of the parameters at which to look for two such samples.")
    if all(not r.bound_symbols for s in e.samples for r in s.support):
        return points[len(points) // 3]
    return max(
        points[:: len(points) // 8 + 1], key=lambda p: sum(len(possible_rows(s, p, 5)) for s in e.samples)
    )


def _candidates(
    e: Experiment, point: Point, count: int, choice: tuple[int, ...], ordered: bool, also: list[sp.Expr]
) -> Iterator[tuple[Listed, ...]]:
    """Samples that begin with `count` plain values; `choice` picks the value of the rest of each."""
    lists = []
    for i, s in enumerate(e.samples):
        k = min(count, int(s.size))
        for most in range(7, 1, -1):
            grid = possible_rows(s, point, most, also)
            ways = len(grid) ** k if ordered else math.comb(len(grid) + k - 1, k)
            if ways ** len(e.samples) <= _SEARCHED:
                break
        known: list[Point] = [{}] * (k + 1)
        if s.covariates:
            known = [
                {r.symbol: row[r.symbol] for r in s.covariates} for row in drawn_rows(s, point, k + 1, i)
            ]
        if not grid or len(known) <= k or any(r.bound_symbols & set(known[0]) for r in s.support):
            return iter(())
        filler = {**known[k], **grid[choice[i] % len(grid)]} if s.size > k else None
        chosen = product(grid, repeat=k) if ordered else combinations_with_replacement(grid, k)
        rows = (tuple({**c, **row} for c, row in zip(known, values, strict=False)) for values in chosen)
        lists.append([Listed(first, filler) for first in islice(rows, _SEARCHED)])
    return product(*lists)


def _rounded(parts: Parts, data: Sequence[Listed], e: Experiment, point: Point) -> tuple[float, ...] | None:
    """A key that equal values share, unless their balls are too wide to tell."""
    balls = [enclose(v, point) for v in flattened(value_on(sp.Tuple(*parts), data, e, point))]
    return tuple(round(float(b), 9) for b in balls) if all(b.is_finite() for b in balls) else None


def _gaps(
    parts: Parts, one: Sequence[Listed], other: Sequence[Listed], e: Experiment, point: Point
) -> list[sp.Expr]:
    values = (flattened(value_on(sp.Tuple(*parts), data, e, point)) for data in (one, other))
    return [a - b for a, b in zip(*values, strict=True)]


def _confirmed(
    t: Parts, u: Parts, one: Sequence[Listed], other: Sequence[Listed], e: Experiment, point: Point
) -> Derivation[bool] | None:
    """Check a pair exactly, for every size from that of the point and for all constants."""
    pair, domain = (one, other), assuming(e.domain, *(n >= point[n] for n in e.sizes))
    if not all(is_zero(gap, domain) for gap in _gaps(u, one, other, e, point)):
        return None
    gaps = [(part, normal(gap, domain)) for part in t for gap in _gaps((part,), one, other, e, point)]
    gaps = [(part, gap) for part, gap in gaps if sign_at(gap, point)]
    if not gaps or not all(_is_ordered_alike(t + u, data, e, point) for data in pair):
        return None
    work, (part, gap) = Work(), next((g for g in gaps if is_nonzero(g[1], domain)), gaps[0])
    if calls(gap, (Indicator, sp.Min, sp.Max)) and not is_nonzero(gap, domain):
        return None
    if not _is_stable(work, t, u, pair, e, point):
        return None
    require_nonzero(work, gap, domain, "so that the two samples differ")
    for data in pair:
        for listed, s in zip(data, e.samples, strict=True):
            for r, row in product(s.support, (*listed.rows, *filter(None, [listed.filler]))):
                if r.bound_symbols and r.bound_symbols.isdisjoint((*e.theta, *s.columns)):
                    require(work, r.relation(row[r.symbol]), e.domain, "so that the two samples are possible")

    def value(of: sp.Basic, data: Sequence[Listed]) -> sp.Basic:
        return whole(
            [tidy(v, domain) if v.has(sp.log) else factor(v) for v in flattened(value_on(of, data, e, point))]
        )

    text = "Take the samples {} and {}."
    parts: list[object] = [shown(data, e) for data in pair]
    if len(one) == 1 and len(e.samples[0].columns) == 1 and all(data[0].filler for data in pair):
        (x,) = e.samples[0].columns
        ends = [(data[0].filler or {})[x] for data in pair]
        parts = [(*(row[x] for row in d[0].rows), z, "...", z) for d, z in zip(pair, ends, strict=True)]
    elif any(listed.filler for listed in one):
        text = "Take the samples that begin {} and {}, and go on with copies of {} and of {}."
        parts += [shown([Listed((x.filler or x.rows[-1],)) for x in data], e) for data in pair]
    if u:
        listing = calls(sp.Tuple(*u), Sorted)
        text += " They agree in {}." if listing else " Both have {}."
        parts.append(whole(u) if listing else Chain(whole(u), value(whole(u), one)))
    if isinstance(part, Sorted):
        work.note("Witness", text + " They differ in {}.", *parts, part)
    else:
        text += " Yet {} is {} for one and {} for the other."
        work.note("Witness", text, *parts, part, value(part, one), value(part, other))
    return work.done(False)


def _is_ordered_alike(parts: Parts, data: Sequence[Listed], e: Experiment, point: Point) -> bool:
    """Whether the order that ranked values have at the point is theirs for all known constants."""
    ranked = calls(sp.Tuple(*parts), (*RANKED, Sorted))
    for node in filter(depends_on(*known_constants(e)), ranked):
        listed = data[sample_number(node, e)]
        values = [at_columns(node.body, row) for row in (*listed.rows, *filter(None, [listed.filler]))]
        if isinstance(node.body, sp.Tuple):
            return False
        values.sort(key=lambda value: float(enclose(value, point)))
        if not all(is_nonnegative(normal(b - a, e.domain), e.domain) for a, b in pairwise(values)):
            return False
    return True


def _is_stable(
    work: Work, t: Parts, u: Parts, pair: Sequence[Sequence[Listed]], e: Experiment, point: Point
) -> bool:
    """One pair of continuous samples has no probability. It has neighbours where U is a submersion."""
    if all(s.discrete for s in e.samples):
        return True
    shapes = set()
    for data in pair:
        here = Neighbourhood.around(data, e, point)
        each = [here.smooth([part]) for part in u]
        level = here.smooth(u)
        if level is None or here.smooth(t) is None or here.rank(level) < len(level):
            return False
        if depends_on(*known_constants(e))(sp.Tuple(*u)) and not _stays_submersion(work, u, level, here):
            return False
        shapes.add((len(level), tuple(map(bool, each))))
    return len(shapes) == 1


def _stays_submersion(work: Work, u: Parts, level: list[sp.Expr], here: Neighbourhood) -> bool:
    """Require of the known constants that a minor of U at these observations is not 0."""
    e = here.experiment
    if any(map(depends_on(*known_constants(e)), calls(sp.Tuple(*u), SWITCHES))):
        return False
    observations = {x: here.point[x] for x in here.free}
    slopes = [sp.Add(*(derivative(f, x).xreplace(observations) * x for x in here.free)) for f in level]
    minor = sp.Mul(*pivots(slopes, here.free, e.domain))
    return require_one_nonzero(work, iter([minor]), under(e.domain, work), "so that near samples agree too")
