"""Moving supports: the statistics that fix the parameters for which the likelihood is positive."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, from_terms, symbols, terms
from symstat.algebra.signs.deciding import (
    NEGATIVE,
    POSITIVE,
    assuming,
    decide,
    is_nonnegative,
    is_nonpositive,
    signs,
)
from symstat.algebra.signs.monotone import direction, extent
from symstat.algebra.signs.points import interval
from symstat.algebra.solve.elimination import express, with_signs
from symstat.algebra.solve.equations import roots
from symstat.algebra.statistics.support import possible, separates
from symstat.core.budget import cached
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import is_random, nodes
from symstat.reduction.separation import has_hidden_edge


@dataclass(frozen=True)
class Edge:
    """The sample is possible only if `reach` is below `bound`, a function of the parameters."""

    reach: sp.Expr
    bound: sp.Expr
    closed: bool

    @property
    def statistic(self) -> sp.Expr:
        """The reach as a textbook names it: min(X), not -min(X)."""
        if isinstance(self.reach, sp.Max) and all(map(_looks_negative, filter(is_random, self.reach.args))):
            return sp.Min(*(-arg for arg in self.reach.args), evaluate=False)
        moving = sp.Add(*filter(is_random, sp.Add.make_args(self.reach)))
        moving = moving.as_coeff_Mul()[1]
        if isinstance(moving, sp.ceiling) and _looks_negative(moving.args[0]):
            return sp.floor(-moving.args[0])
        return -moving if _looks_negative(moving) else moving


def _looks_negative(expr: sp.Expr) -> bool:
    return bool(sp.Add(*filter(is_random, sp.Add.make_args(expr))).could_extract_minus_sign())


@dataclass(frozen=True)
class Edges:
    """`exact` says that the set of possible parameters determines each reach, and not only the converse."""

    edges: tuple[Edge, ...]
    exact: bool

    @property
    def statistic(self) -> tuple[sp.Expr, ...]:
        return tuple(edge.statistic for edge in self.edges if is_random(edge.reach))


@cached
def edges(e: Experiment) -> Edges | None:
    """None if the support does not come down to bounds on statistics."""
    if any(has_hidden_edge(s, e) for s in e.samples):
        return None
    groups = defaultdict(list)
    for relation in filter(is_random, possible(e)):
        edge = _separated(relation, e)
        if edge is None:
            return None
        unknown = symbols(edge.bound) & set(e.theta)
        theta = min(unknown, key=e.theta.index)
        way = direction(edge.bound, theta, e.domain) if len(unknown) == 1 else 0
        groups[way * theta if way else edge.bound].append(edge)
    found = [_merged(key, group, e) for key, group in groups.items()]
    if None in found:
        return Edges(tuple(edge for group in groups.values() for edge in group), False)
    kept = tuple(filter(None, found))
    return Edges(kept, _are_uncoupled(kept, e) or _reach_every_corner(kept, e))


def _separated(relation: sp.Basic, e: Experiment) -> Edge | None:
    if not separates(relation, e):
        return None
    parts = terms(relation.gts - relation.lts, is_random)
    bound, moves = parts.pop(ONE, ZERO), depends_on(*e.theta)
    if any(map(moves, parts.values())):
        scale = next(iter(parts.values()))
        way = {POSITIVE: 1, NEGATIVE: -1}.get(signs(scale, e.domain))
        if way is None:
            return None
        parts, bound = {key: factor(way * c / scale) for key, c in parts.items()}, factor(way * bound / scale)
    reach = -from_terms(parts)
    return None if moves(reach) or not moves(bound) else Edge(reach, bound, "=" in relation.rel_op)


def _merged(key: sp.Expr, group: list[Edge], e: Experiment) -> Edge | None:
    """One edge for bounds that rise together, with the reaches that no parameter tells apart lumped."""
    discrete = [r for r in e.params if r.discrete and r.symbol in symbols(key)]
    if len({edge.bound for edge in group}) == 1 and not discrete:
        ends = extent(group[0].bound, e.params, e.domain)
        return ends and Edge(
            _greatest(group, [edge.reach for edge in group], ends[0], e), group[0].bound, True
        )
    if not key.as_coeff_Mul()[1].is_Symbol:
        return None
    if discrete and (values := discrete[0].values):
        levels = [{discrete[0].symbol: v} for v in values]
        levels.remove(max(levels, key=key.xreplace))
        shut = (sp.Or(*(g.reach > g.bound.xreplace(at) for g in group)) for at in levels)
        return (
            Edge(sp.Add(*map(Indicator, shut)), key, True)
            if all(g.closed or not g.reach.is_integer for g in group)
            else None
        )
    solved = [_inverted(edge, key, e) for edge in group]
    ends = extent(key, e.params, e.domain)
    if None in solved or ends is None:
        return None
    reaches = [r for r in solved if r is not None]
    if discrete:
        reaches = [
            (r if r.is_integer else sp.ceiling(r)) if g.closed or not g.reach.is_integer else sp.floor(r) + 1
            for r, g in zip(reaches, group, strict=True)
        ]
        # Continuous data pass the level below the least with certainty if they cannot fall on it.
        if any(isinstance(r, sp.ceiling) and decide(r.args[0] > ends[0] - 1, e.full_domain) for r in reaches):
            ends = (-sp.oo, ends[1])
    return Edge(_greatest(group, reaches, ends[0], e), key, True)


def _inverted(edge: Edge, key: sp.Expr, e: Experiment) -> sp.Expr | None:
    """The least value of `key`, a parameter or its negative, that the edge allows."""
    (theta,) = symbols(key)
    ends = extent(edge.bound, e.params, e.domain)
    v = with_signs("v", edge.reach, e.full_domain)
    options = [(edge.reach, e.domain)]
    if ends:
        options.append((_greatest([edge], [edge.reach], ends[0], e), e.domain.over(Range(v, *ends))))
    for reach, domain in options:
        allowed = domain.range_of(theta)
        found = roots(edge.bound - v, theta, domain) or []
        if len(found) > 1 and allowed:
            found = [pair for pair in found if decide(allowed.relation(pair[0]), domain) is not False]
        if (
            len(found) == 1
            and found[0][1] is sp.true
            and direction(root := key.xreplace({theta: found[0][0]}), v, domain) > 0
        ):
            return root.xreplace({v: reach})
    return None


def _greatest(group: list[Edge], reaches: list[sp.Expr], floor: sp.Expr, e: Experiment) -> sp.Expr:
    """The greatest of the reaches and the least bound, which is left out if they never fall below it."""
    above = floor == -sp.oo or any(is_nonnegative(r - floor, e.full_domain) for r in reaches)
    for i, one in enumerate(group if not above else ()):
        for other in group[:i]:
            widths = extent(one.bound + other.bound, e.params, e.domain)
            if widths and is_nonpositive(widths[0], e.domain):  # the support shrinks to a point
                above |= is_nonnegative(one.reach + other.reach, e.full_domain)
    args = reaches if above else [*reaches, floor]
    return args[0] if len(args) == 1 else sp.Max(*args, evaluate=False)


def _are_uncoupled(found: tuple[Edge, ...], e: Experiment) -> bool:
    """Whether each edge moves with parameters of its own, or two close in on one parameter."""
    tied = {r.symbol: {r.symbol} for r in e.params}
    for r in e.params:
        joined = set().union(*(tied[s] for s in (r.symbol, *r.bound_symbols) if s in tied))
        tied.update(dict.fromkeys(joined, joined))
    own = [symbols(edge.bound) & set(e.theta) for edge in found]
    return all(
        (len(a) == 1 and a == b) or all(tied[s].isdisjoint(b) for s in a)
        for i, a in enumerate(own)
        for b in own[:i]
    )


def _reach_every_corner(found: tuple[Edge, ...], e: Experiment) -> bool:
    """Whether some parameter value has all its bounds at any given reaches."""
    domain, levels = Domain(e.known), {}
    for edge in found:
        ends = extent(edge.bound, e.params, e.domain)
        if ends is None:
            return False
        whole = all(r.integer for r in e.params if r.symbol in symbols(edge.bound))
        v = sp.Dummy("v", real=True)
        domain, levels[v] = (
            domain.over(Range(v, *ends, whole and ends[0].is_finite, whole and ends[1].is_finite)),
            edge,
        )
    pairs = [(a, b) for i, a in enumerate(levels) for b in list(levels)[:i]]
    for a, b in pairs:
        bare = [
            next(filter(is_random, r.args)) if isinstance(r, sp.Max) else r
            for r in (levels[a].reach, levels[b].reach)
        ]
        if all(len(nodes(r)) == 1 for r in bare) and is_nonnegative(sp.Add(*bare), e.full_domain):
            domain = assuming(domain, a + b >= 0 if sp.Add(*bare).is_integer else a + b > 0)
    used = [r for r in e.params if any(r.symbol in symbols(edge.bound) for edge in found)]
    solved = express(
        [r.symbol for r in used], {v: edge.bound for v, edge in levels.items()}, e.theta, e.domain
    )
    if solved is None or depends_on(*e.theta)(sp.Tuple(*solved.values)) or len(used) != len(found):
        return False
    at = dict(zip((r.symbol for r in used), solved.values, strict=True))
    # The ends of an open range are reached in the limit, which is enough.
    closures = (interval(r.lower.xreplace(at), r.upper.xreplace(at), True, True) for r in used)
    return all(decide(closure.relation(v), domain) for closure, v in zip(closures, at.values(), strict=True))
