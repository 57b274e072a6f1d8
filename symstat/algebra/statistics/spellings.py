"""Ways to write two statistics in common unknowns, so that one can be solved for from the other."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import starmap

import sympy as sp

from symstat.algebra.expressions.derivative import SWITCHES
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, order_key, symbols, terms
from symstat.algebra.signs.deciding import range_of
from symstat.algebra.signs.monotone import beyond, direction, folds
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.elimination import express, labelled
from symstat.algebra.solve.independence import finite_points, span
from symstat.algebra.statistics.sums import expand_sums, total
from symstat.algebra.statistics.support import data_domain, possible
from symstat.algebra.statistics.trials import Parts, flattened, sample_number
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import (
    RANKED,
    Aggregate,
    Maximum,
    Median,
    Minimum,
    Observation,
    Product,
    Sorted,
    Total,
    columns,
    is_random,
    map_nodes,
    nodes,
    observed,
    written_out,
)

SOME_FUNCTION = sp.Function("g", real=True)  # its first argument tells one from another
_FEW = 6  # the largest sample whose ranks are written out
_WRITTEN = 24  # the largest sample whose sums are written out


def spellings(t: Parts, u: Parts, e: Experiment) -> Iterator[tuple[Parts, Parts]]:
    """Targets and givens in nodes; for a small sample, also in its observations or order statistics."""
    t, u = _given_order(t, u, e)  # before the sums are split, and again for their terms
    t, u = (tuple(expand_sums(part, e.full_domain) for part in side) for side in (t, u))
    t, u = _given_order(t, u, e)
    both = map_nodes(sp.Tuple(*(_in_counts(part, e) for part in t), *u), lambda node: _as_sum(node, e))
    both = _in_common_sums(map_nodes(both, lambda node: _in_extremes(node, e)), e)
    yield tuple(both[: len(t)]), tuple(both[len(t) :])
    both = sp.Tuple(*t, *u)
    # Fewer aggregates than observations obey no relation that writing them out would reveal.
    most = _WRITTEN if calls(both, (Observation, Sorted)) else len(nodes(both))
    if not any(s.size.is_Integer and s.size <= most for s in e.samples):
        return
    ranked = calls(both, (*RANKED, Sorted))
    for in_order in (True, False) if ranked and not calls(both, Observation) else (False,):
        yield _written(t, e, in_order), _written(u, e, in_order)


def _given_order(t: Parts, u: Parts, e: Experiment) -> tuple[Parts, Parts]:
    """Add to the givens each symmetric function that an order statistic among them determines."""
    lists = [part for part in u if isinstance(part, Sorted)]
    if not lists:
        return t, u
    known: dict[sp.Expr, sp.Expr] = {}

    def mark(node: sp.Expr) -> sp.Expr:
        if isinstance(node, Aggregate) and is_random(node) and not any(map(is_random, nodes(node.body))):
            sample = e.samples[sample_number(node, e)]
            for given in (g for g in lists if sample_number(g, e) == sample_number(node, e)):
                labels = labelled(flattened(given.body), e.full_domain)
                smooth = sample.continuous and not calls(given, SWITCHES)
                may_divide = depends_on(*sample.variables * smooth)  # such a divisor is 0 with no probability
                if express(flattened(node.body), labels, sample.columns, data_domain(e), may_divide):
                    return known.setdefault(node, SOME_FUNCTION(sp.Dummy(real=True)))
        return node

    targets = tuple(map_nodes(part, mark) for part in t)
    targets = tuple(part for part in targets if not _is_symmetric(part, lists, e))
    return targets, tuple(part if part in lists else map_nodes(part, mark) for part in u)


def _is_symmetric(part: sp.Expr, lists: list[Sorted], e: Experiment) -> bool:
    """Whether a part that is written in the observations of a small sample is a function of their order."""
    found = [node for node in nodes(part) if is_random(node)]
    if not found or not all(isinstance(node, Observation) and node.index.is_Integer for node in found):
        return False
    x, n = found[0].body, e.sample_of(found[0].body).size
    if not n.is_Integer or Sorted(x, n) not in lists or any(node.body != x for node in found):
        return False
    swaps = (
        {Observation(x, 1): Observation(x, i), Observation(x, i): Observation(x, 1)} for i in range(2, n + 1)
    )
    return all(is_zero(part - part.xreplace(swap), e.full_domain) for swap in swaps)


def _in_extremes(node: sp.Expr, e: Experiment) -> sp.Expr:
    """Write the extreme of a function that falls and then rises in the least and greatest observation."""
    if not isinstance(node, (Minimum, Maximum)) or node.body.is_Symbol:
        return node
    body, n, domain = node.body, node.size, data_domain(e)
    if isinstance(body, sp.Max if isinstance(node, Maximum) else sp.Min):
        return body.func(*(expand_sums(node.func(arg, n), domain) for arg in body.args))
    if len(columns(body)) != 1 or nodes(body):
        return node
    (x,) = columns(body)
    r = range_of(x, domain)
    for fold in folds(body, r, domain):
        if (fold.image + x).has(x) or not is_zero(body - body.xreplace({x: fold.image}), domain):
            continue
        half = beyond(fold, r, domain)
        outer, c = normal(body, half), fold.centre
        if way := direction(outer, x, half):
            farthest = sp.Max(Maximum(x, n) - c, c - Minimum(x, n), evaluate=False)
            distance = farthest if (way > 0) == isinstance(node, Maximum) else Minimum(fold.distance, n)
            return outer.xreplace({x: c + distance})
    return node


def _in_common_sums(both: sp.Tuple, e: Experiment) -> sp.Tuple:
    """Remove the linear relations among the terms of the sums."""
    domain, rule = data_domain(e), {}
    both = map_nodes(
        both,
        lambda node: total(_one_sided(node.body, domain), node.size) if isinstance(node, Total) else node,
    )
    for i, s in enumerate(e.samples):
        sums = [k for k in nodes(both) if isinstance(k, Total) and is_random(k) and not nodes(k.body)]
        bodies = sorted(
            (k.body for k in sums if sample_number(k, e) == i), key=lambda b: (size(b), order_key(b))
        )
        ranges = tuple(range_of(c, domain) for c in (*(r.symbol for r in s.covariates), *s.variables))
        if not bodies or (finite_points(ranges) is None and all(b.is_polynomial() for b in bodies)):
            continue
        found = span(bodies, ranges, domain)
        basis = [Total(bodies[j], s.size) for j in found.basis]
        for body, weights, c in zip(bodies, found.weights, found.constants, strict=True):
            if not found.pivots or not any(map(symbols, weights)):
                rule[Total(body, s.size)] = c * s.size + sp.Add(*map(sp.Mul, weights, basis))
    return both.xreplace(rule)


def _one_sided(body: sp.Expr, domain: Domain) -> sp.Expr:
    """Write the indicators of opposite statements about one column with one of them."""
    rule = {}
    for switch in calls(body, Indicator):
        relation = switch.condition
        if not relation.is_Relational:
            continue
        relation = relation.canonical
        opposite = relation.rel_op in ("!=", ">", ">=")
        x, edge = (relation := relation.negated if opposite else relation).args
        if x.is_Symbol and relation.rel_op != "==" and not (r := range_of(x, domain)).discrete:
            relation = x < edge  # the edge has no probability
        elif x.is_Symbol and relation.rel_op != "==" and r.integer and edge.is_Integer:
            edge -= relation.rel_op == "<"
            relation = sp.Eq(x, edge) if edge == r.lower else x <= edge
        rule[switch] = 1 - Indicator(relation) if opposite else Indicator(relation)
    if not rule:
        return body
    parts = []
    for key, c in terms(body.xreplace(rule), is_random).items():
        at = [p for p in sp.Mul.make_args(key) if isinstance(p, Indicator) and isinstance(p.condition, sp.Eq)]
        there = at[0] * (key / at[0]).xreplace(dict([at[0].condition.args])) if at else key
        parts.append(c * (key if there.has(sp.nan, sp.zoo) else there))
    return sp.Add(*parts)


def _in_counts(part: sp.Expr, e: Experiment) -> sp.Expr:
    """On a finite support, a symmetric function is one of the counts."""

    def counted(node: sp.Expr) -> sp.Expr:
        if isinstance(node, (Observation, Total)) or not is_random(node) or possible(e):
            return node
        sample = e.samples[sample_number(node, e)]
        points = None if sample.covariates else finite_points(sample.support)
        if not points or len(points) > _WRITTEN:
            return node
        cells = (Indicator(sp.And(*starmap(sp.Eq, point.items()))) for point in points)
        return SOME_FUNCTION(sp.Dummy(), *(Total(cell, sample.size) for cell in cells), *nodes(node.body))

    return map_nodes(part, counted)


def _written(parts: Parts, e: Experiment, in_order: bool) -> Parts:
    """The parts in the observations, or in the order statistics, which then take the observations' names."""

    def write(node: sp.Expr) -> sp.Basic:
        if not isinstance(node, Aggregate) or not node.size.is_Integer or node.size > _WRITTEN:
            return node
        n, sample = int(node.size), e.samples[sample_number(node, e)]
        values = [observed(node.body, i + 1) for i in range(n)]
        if n == 1:
            return values[0]
        if isinstance(node, (Total, Product)):
            return written_out(node)
        if in_order and len(sample.columns) == 1 and node.body.is_Symbol:
            if isinstance(node, Sorted):
                return sp.Tuple(*values)
            if isinstance(node, Median):
                return (values[n // 2] + values[(n - 1) // 2]) / 2
            return values[int(node.rank) - 1]
        if isinstance(node, Sorted) and not isinstance(node.body, sp.Tuple) and n <= _FEW:
            return sp.Tuple(*(sp.Add(*(v**k for v in values)) for k in range(1, n + 1)))
        if (isinstance(node, Median) and n == 2) or (isinstance(node, (Minimum, Maximum)) and n <= _FEW):
            return written_out(node)
        name = sp.Function(f"{type(node).__name__}{node.args[1:]}", real=True)
        return name(*flattened(sp.Tuple(*values)))

    return tuple(flattened(map_nodes(sp.Tuple(*parts), write)))


def _as_sum(node: sp.Expr, e: Experiment) -> sp.Expr:
    """The only observation of a sample is its sum, and shares the linear relations among sums."""
    only = isinstance(node, Observation) and is_random(node) and e.sample_of(node.body).size == 1
    return Total(node.body, 1) if only else node
