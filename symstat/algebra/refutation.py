"""Proofs that one statistic is not a function of another: a Jacobian's rank, or a pair of samples.

Statistics here are tuples of parts in `expand_sums` form.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, islice, product

import sympy as sp

from symstat.algebra.conditions import require, require_nonzero
from symstat.algebra.elimination import jacobian_rank, pivots
from symstat.algebra.enclosure import enclose, sign_at
from symstat.algebra.independence import finite_points
from symstat.algebra.points import draw
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor_list
from symstat.algebra.signs import assuming, is_nonzero
from symstat.algebra.special import calls
from symstat.algebra.terms import symbols
from symstat.algebra.trials import (
    Listed,
    Point,
    at_size,
    drawn_rows,
    flattened,
    near,
    plain_points,
    possible_rows,
    shown,
    value_on,
)
from symstat.algebra.zero import is_zero
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment, Sample
from symstat.core.functions import Indicator
from symstat.core.samples import Median, Observation, OrderStatistic, Sorted, Total, is_random, nodes
from symstat.core.steps import Chain
from symstat.estimation.support import possible

Parts = tuple[sp.Expr, ...]

_LISTED = 9  # observations that vary in a rank argument
_SEARCHED, _ENUMERATED = 260, 3000  # samples in one round of a search, and in a whole sample space
_ENOUGH = "there are enough observations"


def by_rank(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """T is no function of U if it changes along the level sets of U, on an open set of samples."""
    if all(s.discrete for s in e.samples) or calls(sp.Tuple(*u), Sorted):
        return None
    t = tuple(entry for part in t for entry in _as_sums(part, len(u) + 1))
    atoms = tuple(node for node in nodes(sp.Tuple(*u, *t)) if is_random(node))
    first = _least_size(t + u)
    least = None
    for size in range(first, first + len(atoms) + 3) if e.sizes else (first,):
        found = next(filter(None, (_moving(t, u, e, size, seed) for seed in range(6))), None)
        least = found and (least or size)
        if found and (not e.sizes or _vary_freely(u + (found[0],), e, size)):
            break
    else:
        return None
    assert found is not None and least is not None
    work, (part, rank) = Work(), found
    for n in e.sizes:
        require(work, n >= least, e.domain, _ENOUGH)
    _require_general(work, u + (part,), e)
    work.note(
        "Rank",
        "On an open set of samples, the Jacobian of {} has rank {} at most, and with {} added it has a non-zero"
        " minor of order {}. So {} changes along the level sets of the first, and is not a function of it."
        if rank
        else "On an open set of samples {} is constant, with a Jacobian of rank {}, while {} has one of rank {}."
        " So {} is not a function of the first.",
        _whole(u),
        rank,
        part,
        rank + 1,
        part,
    )
    return work.done(False)


def _whole(parts: Sequence[sp.Basic]) -> sp.Basic:
    return parts[0] if len(parts) == 1 else sp.Tuple(*parts)


def _as_sums(part: sp.Expr, count: int) -> list[sp.Expr]:
    """In place of an order statistic, some sums of powers that it determines."""
    if not isinstance(part, Sorted):
        return [part]
    bodies = flattened(part.body)
    mixed = [sp.Mul(*bodies)] if len(bodies) > 1 else []
    return [Total(b**k, part.size) for k in range(1, count + 1) for b in bodies + mixed if is_random(b)]


def _least_size(parts: Parts) -> int:
    """The least n for which every index and rank exists."""
    found = calls(sp.Tuple(*parts), (Observation, OrderStatistic))
    offsets = [node.args[1].as_coeff_Add()[0] for node in found]
    return max((int(k) if k > 0 else 1 - int(k) for k in offsets), default=1)


@dataclass(frozen=True)
class _Local:
    """Samples of symbols, with a point around which statistics are smooth functions of them."""

    experiment: Experiment
    data: tuple[Listed, ...]
    point: Point
    free: tuple[sp.Symbol, ...]

    @staticmethod
    def around(data: Sequence[Listed], e: Experiment, point: Point) -> _Local:
        point, free = dict(point), []

        def symbolic(row: Point, sample: Sample) -> Point:
            names = {r.symbol: sp.Dummy(**r.symbol.assumptions0) for r in sample.support if not r.discrete}
            point.update({name: row[x] for x, name in names.items()})
            free.extend(names.values())
            return {**{x: v.xreplace(point) for x, v in row.items()}, **names}

        lists = (
            Listed(
                tuple(symbolic(row, s) for row in listed.rows), listed.filler and symbolic(listed.filler, s)
            )
            for listed, s in zip(data, e.samples, strict=True)
        )
        return _Local(e, tuple(lists), point, tuple(free))

    def smooth(self, parts: Sequence[sp.Expr]) -> list[sp.Expr] | None:
        """The distinct entries that are not constant here."""
        values = flattened(value_on(sp.Tuple(*parts), self.data, self.experiment, self.point))
        values = [near(v, self.point) for v in values]
        if not all(enclose(v, self.point).is_finite() for v in values):
            return None
        return [v for v in dict.fromkeys(values) if not symbols(v).isdisjoint(self.free)]

    def rank(self, functions: Sequence[sp.Expr]) -> int:
        return jacobian_rank(functions, self.free, self.point)


def _drawn(e: Experiment, size: int, seed: int, wanted: int) -> _Local | None:
    """Samples in general position; some seeds crowd them towards one end of the support."""
    fixed, rule = at_size(e, size)
    points = draw(fixed.domain, seed + 1)
    if len(points) <= seed:
        return None
    point, data = {**points[seed], **rule}, []
    for i, s in enumerate(fixed.samples):
        count = min(int(s.size), max(_LISTED, wanted))
        pool = drawn_rows(s, point, (count + 1) * (1 if seed < 2 else 12), seed + 7 * i)
        if seed >= 2:
            pool.sort(key=lambda row, x=s.variables[0]: row[x], reverse=bool(seed % 2))  # type: ignore[misc]
        if len(pool) <= count:
            return None
        data.append(Listed(tuple(pool[1 : count + 1]), pool[0] if s.size > count else None))
    return _Local.around(data, e, point)


def _moving(t: Parts, u: Parts, e: Experiment, size: int, seed: int) -> tuple[sp.Expr, int] | None:
    """A part of T that raises the rank above the number of parts of U, and that number."""
    here = _drawn(e, size, seed, _least_size(t + u))
    level = here and here.smooth(u)
    if here is None or level is None or len(level) >= len(here.free):
        return None
    for part in t:
        value = here.smooth([part])
        if value and here.rank(level + value) > len(level):
            return part, len(level)
    return None


def _vary_freely(parts: Parts, e: Experiment, size: int) -> bool:
    """Whether the nodes have a Jacobian of full rank, which more observations can leave as it is."""
    atoms = [node for node in nodes(sp.Tuple(*parts)) if is_random(node)]
    for seed in range(4):
        here = _drawn(e, size, seed, _least_size(parts))
        values = here and [here.smooth([atom]) for atom in atoms]
        if here and values and None not in values:
            moving = [v for value in values for v in value or ()]
            if here.rank(moving) == len(moving):
                return True
    return False


def _require_general(work: Work, parts: Parts, e: Experiment) -> None:
    """Exclude the sizes and constants at which the minor, as a function of the nodes, vanishes."""
    names = {node: sp.Dummy(real=True) for node in nodes(sp.Tuple(*parts))}
    outer = [part.xreplace(names) for part in parts]
    if all(symbols(part) <= set(names.values()) for part in outer):
        return
    domain = assuming(e.domain, *(c.relation for c in work.conditions))
    random = [name for node, name in names.items() if is_random(node)]
    for base, k in factor_list(sp.Mul(*pivots(outer, random, domain)))[1]:
        if symbols(base).isdisjoint(names.values()) and k.is_positive:
            require_nonzero(work, base, domain, "otherwise the minor is 0")


def by_enumeration(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """Go through a finite sample space."""
    whole = sp.Tuple(*t, *u)
    if e.sizes or not symbols(whole) <= {x for s in e.samples for x in s.variables}:
        return None
    space = sample_space(e, ordered=bool(calls(whole, Observation)))
    if space is None:
        return None
    groups: dict[tuple[float, ...], tuple[Listed, ...]] = {}
    for data in space:
        key = _rounded(u, data, e, {})
        if key is None:
            return None
        other = groups.setdefault(key, data)
        if other is not data and not all(is_zero(gap, e.domain) for gap in _gaps(t, data, other, e, {})):
            return _confirmed(t, u, (other, data), e, {})
    work = Work()
    text = "Go through the {} possible samples: those that agree in {} agree in {}."
    work.note("Enumeration", text, len(space), _whole(u), _whole(t))
    return work.done(True)


def sample_space(e: Experiment, ordered: bool) -> list[tuple[Listed, ...]] | None:
    """Every sample, if they are few and the same for all parameters; unless `ordered`, up to order."""
    choices, count = [], 1
    for s in e.samples:
        points = finite_points(s.support)
        if points is None or s.covariates or not s.size.is_Integer or possible(e):
            return None
        points, n = [p for p in points if not is_zero(s.density.xreplace(p), e.domain)], int(s.size)
        count *= len(points) ** min(n, 64) if ordered else math.comb(n + len(points) - 1, n)
        if (
            count > _ENUMERATED
            or count * n > 10 * _ENUMERATED
            or any(map(symbols, (v for p in points for v in p.values())))
        ):
            return None
        choices.append(product(points, repeat=n) if ordered else combinations_with_replacement(points, n))
    return list(product(*([Listed(rows) for rows in choice] for choice in choices)))


def by_pair(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """Search plain samples for two that agree in U and not in T."""
    found = _searched(t, u, e)
    if found is None:
        return None
    # The pair leaves room for further observations, so smaller sizes may do as well.
    least = size = found[1]
    while e.sizes and least > _least_size(t + u):
        smaller, rule = at_size(e, least - 1)
        if not _searched(*(tuple(p.xreplace(rule) for p in parts) for parts in (t, u)), smaller):  # type: ignore[call-arg]
            break
        least -= 1
    work = Work()
    for n in e.sizes:
        require(work, n >= least, e.domain, _ENOUGH)
    work.use(found[0])
    if least < size:
        work.note(
            "Witness",
            "That takes {} observations. A search finds such a pair for each size from {}.",
            size,
            least,
        )
    return work.done(False)


def _searched(t: Parts, u: Parts, e: Experiment) -> tuple[Derivation[bool], int] | None:
    whole, first = sp.Tuple(*t, *u), _least_size(t + u)
    ordered = bool(calls(whole, Observation)) or any(s.covariates for s in e.samples)
    for count in range(first, first + 4):
        if all(s.size.is_Integer and s.size < count for s in e.samples):
            break
        size = 2 * count + 1 if calls(whole, (Median, OrderStatistic)) else count + 1
        fixed, rule = at_size(e, size)
        point = {**_setting(fixed), **rule}
        for choice in range(3 if any(s.size > count for s in fixed.samples) else 1):
            groups: dict[tuple[float, ...] | None, dict[tuple[float, ...] | None, tuple[Listed, ...]]] = {}
            for data in islice(_candidates(fixed, point, count, choice, ordered), _SEARCHED):
                level = _rounded(u, data, e, point)
                value = level is not None and _rounded(t, data, e, point)
                if not value:
                    continue
                seen = groups.setdefault(level, {})
                for other in [d for key, d in seen.items() if key != value][:2]:
                    if found := _confirmed(t, u, (other, data), e, point):
                        return found, size
                seen[value] = data
    return None


def _setting(e: Experiment) -> Point:
    """Plain values of the parameters and constants, under which the supports have room."""
    points = list(islice(plain_points(e.domain.ranges, {}, 5), 200))
    if all(not r.bound_symbols for s in e.samples for r in s.support):
        return points[len(points) // 3]
    return max(
        points[:: len(points) // 8 + 1], key=lambda p: sum(len(possible_rows(s, p, 5)) for s in e.samples)
    )


def _candidates(
    e: Experiment, point: Point, count: int, choice: int, ordered: bool
) -> Iterator[tuple[Listed, ...]]:
    lists = []
    for i, s in enumerate(e.samples):
        k, most = min(count, int(s.size)), 7
        grid = possible_rows(s, point, most)
        while (
            most > 2
            and (len(grid) ** k if ordered else math.comb(len(grid) + k - 1, k)) ** len(e.samples) > _SEARCHED
        ):
            most -= 1
            grid = possible_rows(s, point, most)
        covariates = [
            {c: row[c] for c in s.columns if c not in s.variables} for row in drawn_rows(s, point, k + 1, i)
        ]
        if not grid or len(covariates) <= k:
            return iter(())
        filler = {**covariates[k], **grid[choice % len(grid)]} if s.size > k else None
        chosen = product(grid, repeat=k) if ordered else combinations_with_replacement(grid, k)
        lists.append(
            [
                Listed(tuple({**c, **row} for c, row in zip(covariates, rows, strict=False)), filler)
                for rows in islice(chosen, _SEARCHED)
            ]
        )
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
    t: Parts, u: Parts, pair: Sequence[Sequence[Listed]], e: Experiment, point: Point
) -> Derivation[bool] | None:
    """Check a pair exactly, for every size from that of the point and for all constants."""
    domain = assuming(e.domain, *(n >= point[n] for n in e.sizes))
    if not all(is_zero(gap, domain) for gap in _gaps(u, *pair, e, point)):  # type: ignore[call-arg]
        return None
    gaps = [(part, normal(gap, domain)) for part in t for gap in _gaps((part,), *pair, e, point)]  # type: ignore[call-arg]
    gaps = [(part, gap) for part, gap in gaps if sign_at(gap, point)]
    if not gaps or not _is_stable(t, u, pair, e, point):
        return None
    work, (part, gap) = Work(), next((g for g in gaps if is_nonzero(g[1], domain)), gaps[0])
    if calls(gap, (Indicator, sp.Min, sp.Max)) and not is_nonzero(gap, domain):
        return None
    require_nonzero(work, gap, domain, "so that the two samples differ")
    for data in pair:
        for listed, s in zip(data, e.samples, strict=True):
            for r, row in product(s.support, (*listed.rows, *filter(None, [listed.filler]))):
                if r.bound_symbols and r.bound_symbols.isdisjoint((*e.theta, *s.columns)):
                    require(work, r.relation(row[r.symbol]), e.domain, "so that the two samples are possible")
    values = [[value_on(p, data, e, point) for data in pair] for p in (_whole(u), part)]
    if any(listed.filler for listed in pair[0]):
        rest = shown([Listed((listed.filler or listed.rows[-1],)) for listed in pair[0]], e)
        text, parts = (
            "Take the samples that begin {} and {}, with any other observations equal to {}.",
            [rest],
        )
    else:
        text, parts = "Take the samples {} and {}.", []
    parts = [*(shown(data, e) for data in pair), *parts]
    if u and calls(sp.Tuple(*u), Sorted):
        text, parts = text + " They agree in {}.", [*parts, _whole(u)]
    elif u:
        text, parts = text + " Both have {}.", [*parts, Chain(_whole(u), values[0][0])]
    if isinstance(part, Sorted):
        work.note("Witness", text + " They differ in {}.", *parts, part)
    else:
        work.note("Witness", text + " Yet {} is {} for one and {} for the other.", *parts, part, *values[1])
    return work.done(False)


def _is_stable(t: Parts, u: Parts, pair: Sequence[Sequence[Listed]], e: Experiment, point: Point) -> bool:
    """One pair of continuous samples has no probability. It has neighbours where U is a submersion."""
    if all(s.discrete for s in e.samples):
        return True
    shapes = set()
    for data in pair:
        here = _Local.around(data, e, point)
        each = [here.smooth([part]) for part in u]
        level = here.smooth(u)
        if level is None or here.smooth(t) is None or here.rank(level) < len(level):
            return False
        shapes.add((len(level), tuple(map(bool, each))))
    return len(shapes) == 1
