"""Samples that are written down, and the exact values of statistics on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symstat.algebra.expressions.derivative import KINKS, SWITCHES
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import substituted
from symstat.algebra.signs.enclosure import enclose, is_true_at, sign_at
from symstat.algebra.signs.points import Point, draw, plain_points
from symstat.algebra.signs.zero import branches
from symstat.core.domain import Domain
from symstat.core.experiment import Experiment, Sample
from symstat.core.formulas import Formula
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
    Variable,
    at_columns,
    columns,
    map_nodes,
    nodes,
)

Parts = tuple[sp.Expr, ...]  # of a statistic
ENOUGH = "so that the sample is large enough"


@dataclass(frozen=True)
class Listed:
    """The first observations of a sample, and the one value that any others have."""

    rows: tuple[Point, ...]
    filler: Point | None = None


def sample_number(node: sp.Expr, e: Experiment) -> int:
    """Which of the experiment's samples a node runs over."""
    found = columns(node.body)
    wanted = {c for c in found if isinstance(c, Variable)} or found
    return next(i for i, s in enumerate(e.samples) if wanted & set(s.columns))


def at_size(e: Experiment, size: int, stagger: int = 0) -> tuple[Experiment, Point]:
    """The experiment with its symbolic sample sizes fixed, `stagger` apart, and that substitution."""
    rule = {n: sp.Integer(size + i * stagger) for i, n in enumerate(e.sizes)}
    return specialised(e, rule), rule


def specialised(e: Experiment, rule: Point) -> Experiment:
    """The experiment with values for some sizes, constants or parameters."""
    params, known = (tuple(r for r in ranges if r.symbol not in rule) for ranges in (e.params, e.known))
    return replace(e, params=params, known=known).xreplace(rule)


def value_on(expr: Formula, data: Sequence[Listed], e: Experiment, point: Point) -> Formula:
    """A statistic in `expand_sums` form on listed samples. Values are put in order as they are at `point`.

    It is nan where a rank or an index is not a whole number within the sample.
    """

    def place(value: sp.Basic) -> tuple[float, ...]:
        return tuple(float(enclose(v, point)) for v in (value if isinstance(value, sp.Tuple) else (value,)))

    def of(node: sp.Expr) -> sp.Basic:
        listed = data[sample_number(node, e)]
        values = [at_columns(node.body, row) for row in listed.rows]
        spare = [] if listed.filler is None else [at_columns(node.body, listed.filler)]
        if isinstance(node, Observation):
            i = node.index.xreplace(point)
            exists = i.is_Integer and (spare or i <= len(values))
            return (values + spare)[min(int(i) - 1, len(values))] if exists else sp.nan
        copies = node.size - len(values)
        if isinstance(node, Total):
            return sp.Add(*values, *(copies * v for v in spare))
        if isinstance(node, Product):
            return sp.Mul(*values, *(v**copies for v in spare))
        if isinstance(node, (Minimum, Maximum)):
            return (min if isinstance(node, Minimum) else max)(values + spare, key=place)
        ordered = sorted(values + spare * int(copies.xreplace(point)), key=place)
        if isinstance(node, Sorted):
            return sp.Tuple(*ordered)
        if isinstance(node, Median):
            return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
        k = node.rank.xreplace(point) if isinstance(node, OrderStatistic) else sp.nan
        return ordered[k - 1] if k.is_Integer and 0 < k <= len(ordered) else sp.nan

    return substituted(expr, {node: map_nodes(node, of) for node in nodes(expr)})


def flattened(value: Any) -> list[sp.Expr]:
    """The entries of nested vectors."""
    if isinstance(value, (sp.Tuple, sp.MatrixBase)):
        return [entry for part in value for entry in flattened(part)]
    return [value]


def near(expr: sp.Expr, point: Point) -> sp.Expr:
    """The smooth expression that `expr` is around the point; nan on a kink or a jump that moves with it."""
    while switches := calls(expr, SWITCHES):
        rule: dict[sp.Expr, sp.Expr] = {}
        for switch in switches:
            edges = [r.lhs - r.rhs for r in switch.atoms(sp.Rel)] or [switch.args[0]]
            if isinstance(switch, (sp.floor, sp.ceiling)):
                edges = [switch.args[0] - switch]
            on_edge = any(edge.free_symbols and not sign_at(edge, point) for edge in edges)
            if on_edge and not isinstance(switch, (sp.Min, sp.Max)):
                return sp.nan
            if isinstance(switch, (*KINKS, Indicator)):
                rule[switch] = next((v for case, v in branches(switch) if is_true_at(case, point)), sp.nan)
            else:
                rule[switch] = switch.xreplace(point)
            if rule[switch].has(sp.nan) or rule[switch] == switch:
                return sp.nan
        expr = expr.xreplace(rule)
    return expr


def possible_rows(sample: Sample, point: Point, most: int, also: Sequence[sp.Expr] = ()) -> list[Point]:
    """Plain values of one observation that have positive density at the point."""
    found = (p for p in plain_points(sample.support, point, most, also) if sign_at(sample.positivity, p) == 1)
    return [{x: p[x] for x in sample.variables} for p in found]


def drawn_rows(sample: Sample, point: Point, count: int, seed: int) -> list[Point]:
    """Observations in general position, with their covariates, that are possible at the point."""
    fixed = {s: v for s, v in point.items() if s not in sample.columns}
    ranges = tuple(r.xreplace(fixed) for r in sample.covariates + sample.support)
    if (i := sample.numbering) is None:
        rows = draw(Domain(ranges), count, seed)
    else:
        rows = []
        for k in range(1, count + 1):
            others = tuple(r.xreplace({i: sp.Integer(k)}) for r in ranges if r.symbol != i)
            rows += ({**row, i: sp.Integer(k)} for row in draw(Domain(others), 1, seed * count + k))
    if not calls(sample.positivity, SWITCHES):
        return rows
    return [row for row in rows if sign_at(sample.positivity, {**fixed, **row}) == 1]


def shown(data: Sequence[Listed], e: Experiment) -> sp.Basic:
    """The listed observations, for a step."""

    def one(row: Mapping[sp.Symbol, sp.Expr], sample: Sample) -> sp.Basic:
        values = [row[x] for x in sample.variables]
        return sp.Tuple(*values) if len(values) > 1 else values[0]

    lists = [
        sp.Tuple(*(one(row, s) for row in listed.rows)) for listed, s in zip(data, e.samples, strict=True)
    ]
    lists = [entries[0] if len(entries) == 1 else entries for entries in lists]
    return sp.Tuple(*lists) if len(lists) > 1 else lists[0]


def whole(parts: Sequence[sp.Basic]) -> sp.Basic:
    """One part as itself, several as a vector, and none as a constant."""
    return sp.S.Zero if not parts else parts[0] if len(parts) == 1 else sp.Tuple(*parts)


def least_size(parts: Sequence[sp.Expr]) -> int:
    """The least n for which every index and rank exists."""
    found = calls(sp.Tuple(*parts), (Observation, OrderStatistic))
    offsets = [node.args[1].as_coeff_Add()[0] for node in found]
    return max((int(k) if k > 0 else 1 - int(k) for k in offsets), default=1)
