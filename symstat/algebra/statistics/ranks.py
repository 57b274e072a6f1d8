"""Proofs that one statistic is not a function of another, by the rank of a Jacobian.

Statistics here are tuples of parts in `expand_sums` form.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import sympy as sp

from symstat.algebra.expressions.derivative import KINKS, SWITCHES, derivative
from symstat.algebra.expressions.special import calls, outer_calls
from symstat.algebra.expressions.terms import ONE, depends_on, order_key, symbols, terms
from symstat.algebra.signs.conditions import fewest, require, under
from symstat.algebra.signs.deciding import decide
from symstat.algebra.signs.enclosure import enclose, is_true_at, sign_at
from symstat.algebra.signs.monotone import direction
from symstat.algebra.signs.points import draw, range_of
from symstat.algebra.signs.zero import branches
from symstat.algebra.solve.elimination import jacobian_rank, pivots, with_signs
from symstat.algebra.statistics.constants import known_constants, stay_independent, stay_nonzero
from symstat.algebra.statistics.support import data_domain
from symstat.algebra.statistics.trials import (
    ENOUGH,
    Listed,
    Parts,
    Point,
    at_size,
    drawn_rows,
    flattened,
    least_size,
    near,
    sample_number,
    value_on,
    whole,
)
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import (
    Maximum,
    Median,
    Minimum,
    Observation,
    OrderStatistic,
    Product,
    Sorted,
    Total,
    columns,
    is_random,
    nodes,
)

_LISTED = 9  # observations that vary; any others share one value
_SEEDS = 8
_NO_MINOR = "otherwise the rank may be lower"


def by_rank(t: Parts, u: Parts, e: Experiment) -> Derivation[bool] | None:
    """T is no function of U if it changes along the level sets of U, on an open set of samples."""
    if all(s.discrete for s in e.samples) or calls(sp.Tuple(*u), Sorted):
        return None
    t = tuple(entry for part in t for entry in _as_sums(part, len(u) + 1))
    proofs = (_from_some_size(t, u, e, stagger) for stagger in range(1 + (len(e.sizes) > 1)))
    return next(filter(None, proofs), None)


def _from_some_size(t: Parts, u: Parts, e: Experiment, stagger: int) -> Derivation[bool] | None:
    """Prove it size by size, up to one at which the nodes vary freely, and so do for all larger ones."""
    first, least = least_size(t + u), 0
    for size in range(first, first + len(nodes(sp.Tuple(*u, *t))) + 3 if e.sizes else first + 1):
        proofs = filter(None, (_moving(t, u, here) for here in _places(e, size, stagger, first)))
        found = next(proofs, None)
        least = (least or size) if found else 0
        if found and (
            not e.sizes
            or any(_vary_freely((*u, found[0]), p[2]) for p in chain([found], proofs) if p[0] == found[0])
        ):
            break
    else:
        return None
    work, (part, rank, here) = Work(), found
    for n, value in at_size(e, least, stagger)[1].items():
        require(work, n >= value, e.domain, ENOUGH)
    parts = tuple(_in_one_sum(p, e) for p in (*u, part))
    if not (_nodes_stay_free(work, parts, e) and _minor_stays(work, parts, here)):
        return None
    work.conditions[:] = fewest(work.conditions, e.domain)
    if rank:
        text = (
            "On an open set of samples, the Jacobian of {} has rank {} at most, and with {} added it has"
            " rank {}. So two samples can agree in the first and differ in the second."
        )
        work.note("Rank", text, whole(u), rank, part, rank + 1)
    else:
        work.note("Rank", "On an open set of samples {} is constant, and {} is not.", whole(u), part)
    return work.done(False)


def _as_sums(part: sp.Expr, count: int) -> list[sp.Expr]:
    """In place of an order statistic, some sums of powers that it determines."""
    if not isinstance(part, Sorted):
        return [part]
    bodies = flattened(part.body)
    mixed = [sp.Mul(*bodies)] if len(bodies) > 1 else []
    return [Total(b**k, part.size) for k in range(1, count + 1) for b in bodies + mixed if is_random(b)]


@dataclass(frozen=True)
class Neighbourhood:
    """Samples of symbols, with a point around which statistics are smooth functions of them."""

    experiment: Experiment
    data: tuple[Listed, ...]
    point: Point
    free: tuple[sp.Symbol, ...]

    @staticmethod
    def around(data: Sequence[Listed], e: Experiment, point: Point) -> Neighbourhood:
        point = dict(point)
        free: list[sp.Symbol] = []

        def symbolic(row: Point, sample: Sample) -> Point:
            names = {
                r.symbol: sp.Dummy(**r.symbol.assumptions0)
                for r in sample.support
                if not (r.discrete or sample.atoms)
            }
            point.update({name: row[x] for x, name in names.items()})
            free.extend(names.values())
            return {**{x: v.xreplace(point) for x, v in row.items()}, **names}

        lists = (
            Listed(
                tuple(symbolic(row, s) for row in listed.rows), listed.filler and symbolic(listed.filler, s)
            )
            for listed, s in zip(data, e.samples, strict=True)
        )
        return Neighbourhood(e, tuple(lists), point, tuple(free))

    def smooth(self, parts: Sequence[sp.Expr]) -> list[sp.Expr] | None:
        """The distinct entries that are not constant here."""
        values = flattened(value_on(sp.Tuple(*parts), self.data, self.experiment, self.point))
        values = [near(v, self.point) for v in values]
        if not all(enclose(v, self.point).is_finite() for v in values):
            return None
        return [v for v in dict.fromkeys(values) if not symbols(v).isdisjoint(self.free)]

    def rank(self, functions: Sequence[sp.Expr]) -> int:
        return jacobian_rank(functions, self.free, self.point)


def _places(e: Experiment, size: int, stagger: int, wanted: int) -> Iterator[Neighbourhood]:
    return filter(None, (_drawn(*at_size(e, size, stagger), e, seed, wanted) for seed in range(_SEEDS)))


def require_spread(work: Work, divisor: sp.Expr, e: Experiment) -> bool:
    """Whether a statistic is not always 0, as max - min is for one observation. The size gets a condition."""
    first = least_size([divisor])
    for size in range(first, first + len(nodes(divisor)) + 1 if e.sizes else first + 1):
        places = _places(e, size, 0, first)
        if any(sign_at(value_on(divisor, here.data, e, here.point), here.point) for here in places):
            for n in symbols(divisor) & set(e.sizes):
                require(work, n >= size, e.domain, "with fewer observations we would divide by 0")
            if not depends_on(*known_constants(e))(divisor):
                return True
            names, domain = named_nodes(divisor, e)
            return _nodes_stay_free(work, (divisor,), e) and stay_nonzero(
                work, divisor.xreplace(names), e, domain, "we divide by it"
            )
    return False


def _drawn(fixed: Experiment, sizes: Point, e: Experiment, seed: int, wanted: int) -> Neighbourhood | None:
    """Samples in general position; two of the seeds crowd them towards one end of the data."""
    crowded = seed in (2, 3)
    points = draw(fixed.domain, 24 if crowded else seed + 1)
    if len(points) <= seed:
        return None
    pick = max if seed % 2 else min
    point = {**(pick(points, key=lambda p: [p[s] for s in e.theta]) if crowded else points[seed]), **sizes}
    data = []
    for i, s in enumerate(fixed.samples):
        count = min(int(s.size), max(_LISTED, wanted))
        pool = drawn_rows(s, point, (count + 1) * (12 if crowded else 1), seed + 7 * i)
        if crowded:
            pool.sort(key=itemgetter(s.variables[0]), reverse=pick is max)
        if len(pool) <= count:
            return None
        data.append(Listed(tuple(pool[1 : count + 1]), pool[0] if s.size > count else None))
    return Neighbourhood.around(data, e, point)


def _moving(t: Parts, u: Parts, here: Neighbourhood) -> tuple[sp.Expr, int, Neighbourhood] | None:
    """A part of T that raises the rank above the number of parts of U, that number, and where."""
    level = here.smooth(u)
    if level is None or len(level) >= len(here.free):
        return None
    for part in t:
        value = here.smooth([part])
        if value and here.rank(level + value) > len(level):
            return part, len(level), here
    return None


def _vary_freely(parts: Parts, here: Neighbourhood) -> bool:
    """Whether the nodes have a Jacobian of full rank, which more observations can leave as it is."""
    values = [here.smooth([node]) for node in nodes(sp.Tuple(*parts)) if is_random(node)]
    moving = [v for value in values for v in value or ()]
    return None not in values and here.rank(moving) == len(moving)


def _in_one_sum(part: sp.Expr, e: Experiment) -> sp.Expr:
    """sum((X - c)^2) as one node, where `expand_sums` has made it two."""
    weights = terms(part, is_random)
    weights.pop(ONE, None)
    if not depends_on(*known_constants(e))(part) or not all(isinstance(key, Total) for key in weights):
        return part
    if len({sample_number(key, e) for key in weights}) != 1 or nodes(sp.Tuple(*weights.values())):
        return part
    return Total(sp.Add(*(weight * key.body for key, weight in weights.items())), next(iter(weights)).size)


def _nodes_stay_free(work: Work, parts: Parts, e: Experiment) -> bool:
    """Require what lets the nodes vary freely for all known constants, as they do for general ones."""
    known = depends_on(*known_constants(e))
    for i, s in enumerate(e.samples):
        smooth = [r for r in s.support if not (r.discrete or s.atoms)]
        mine = [node for node in nodes(sp.Tuple(*parts)) if is_random(node) and sample_number(node, e) == i]
        ends = sp.Tuple(*(end for r in smooth for end in (r.lower, r.upper)))
        bodies = sp.Tuple(*(node.body for node in mine))
        if not smooth or not (known(bodies) or known(ends)):
            continue
        totals = [node for node in mine if isinstance(node, Total)]
        ranked = {node.body for node in mine if not isinstance(node, (Total, Observation))}
        if calls(sp.Tuple(*mine), Product) or not _ranks_stay_free(work, ranked, e):
            return False
        if not known(bodies) and not calls(bodies, SWITCHES) and _are_monotone(ranked, e):
            continue  # the minor is analytic, so it is non-zero somewhere on every interval
        middle = [node for node in mine if isinstance(node, (Median, OrderStatistic))]
        if any(map(is_random, nodes(bodies))) or (middle and calls(bodies, SWITCHES)):
            return False
        # Given an observation each, sums vary freely just when the gradients of their terms are independent.
        along = {r.symbol: sp.Dummy(real=True) if len(smooth) > 1 else ONE for r in smooth}
        slopes = [sp.Add(*(step * derivative(t.body, x) for x, step in along.items())) for t in totals]
        slopes = [slope for slope in slopes if slope != 0]
        needed = len(slopes) + len(mine) - len(totals) + sum(isinstance(node, Median) for node in middle)
        if decide(s.size >= needed, e.domain) is False:
            return False
        require(work, s.size >= needed, under(e.domain, work), ENOUGH)
        if slopes and not stay_independent(work, slopes, e, e.full_domain, _NO_MINOR):
            return False
    return True


def _are_monotone(bodies: set[sp.Expr], e: Experiment) -> bool:
    found = ((body, columns(body)) for body in bodies if not body.is_Symbol)
    return all(len(xs) == 1 and direction(body, min(xs), data_domain(e)) for body, xs in found)


def _ranks_stay_free(work: Work, bodies: set[sp.Expr], e: Experiment) -> bool:
    """The ranked functions must order the observations alike for all constants, and be flat nowhere."""
    if _are_monotone(bodies, e):
        return True
    body, *others = bodies
    if others or len(columns(body)) > 1:
        return False
    inner = body.args[0] if isinstance(body, sp.Abs) else body
    slope = derivative(inner, min(columns(body)))
    return not calls(inner, SWITCHES) and stay_nonzero(work, slope, e, e.full_domain, _NO_MINOR)


def _minor_stays(work: Work, parts: Parts, here: Neighbourhood) -> bool:
    """Require what keeps the minor non-zero as a function of the nodes, on the piece where `here` lies."""
    e = here.experiment
    names, domain = named_nodes(sp.Tuple(*parts), e)
    outer = sp.Tuple(*parts).xreplace(names)
    known = depends_on(*known_constants(e))
    if not depends_on(*e.sizes)(outer) and not known(outer):
        ends = (end for s in e.samples for r in s.support for end in (r.lower, r.upper))
        if not (calls(outer, SWITCHES) and any(map(known, ends))):
            return True
    values = {
        name: value_on(node, here.data, e, here.point).xreplace(here.point) for node, name in names.items()
    }
    while switches := outer_calls(outer, (*KINKS, Indicator)):
        taken = [pair for pair in branches(switches[0]) if is_true_at(pair[0], {**here.point, **values})]
        if not taken:
            return False
        case, value = taken[0]
        case = case.replace(lambda r: isinstance(r, (sp.Ge, sp.Le)), lambda r: r.strict)
        outer, domain = outer.xreplace({switches[0]: value}), Domain(domain.ranges, (*domain.facts, case))
    moving = [name for node, name in names.items() if here.smooth([node])]
    found = pivots(outer, moving, domain)
    if len(found) == len(pivots(outer[:-1], moving, domain)):
        return False
    # A piece that the constants can empty must be reached, even if the minor on it is a number.
    reached = sp.Mul(*map(Indicator, domain.facts))
    return stay_nonzero(work, sp.Mul(*found) * reached, e, Domain(domain.ranges), _NO_MINOR)


def named_nodes(expr: sp.Basic, e: Experiment) -> tuple[dict[sp.Expr, sp.Symbol], Domain]:
    """A symbol for each node, and a domain in which they have their ranges."""
    found = sorted(nodes(expr), key=lambda node: (isinstance(node, Maximum), order_key(node)))
    names = {node: with_signs("a", node, e.full_domain) for node in found}
    domain = e.domain
    for node, name in names.items():
        if isinstance(node, (Total, Product, Sorted)) or not node.body.is_Symbol:
            continue
        r = range_of(node.body, data_domain(e))
        if any(map(columns, (r.lower, r.upper))):
            continue
        least = names.get(Minimum(node.body, node.size)) if isinstance(node, Maximum) else None
        domain = domain.over(
            Range(name, least or r.lower, r.upper, bool(least) or r.lower_closed, r.upper_closed)
        )
    return names, domain
