"""Sample nodes on data, in time linear in the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import sympy as sp
from flint import fmpq

from symstat.core.budget import spend
from symstat.core.errors import InputError
from symstat.core.nodes import samples
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Aggregate, Observation, SampleNode, columns
from symstat.numeric.data.observations import Observations
from symstat.numeric.errors import Singular, Undefined
from symstat.numeric.evaluate.compiler import (
    Bound,
    at_point,
    build,
    compiled,
    is_gate,
    remembered,
    unmoved,
    varying,
)
from symstat.numeric.evaluate.extended import estimated_total
from symstat.numeric.evaluate.limits import continuous
from symstat.numeric.evaluate.long_sums import ball_total, has_ball_form, monomials, polynomial_total
from symstat.numeric.evaluate.scope import ONE, ZERO, Compiled, Number, Scope, whole

_SHORT, _LONG = 4, 200  # the rows beyond which balls pay: where values are rounded anyway, and elsewhere
_REMEMBERED_ROWS = 4096  # enough for counts, and no burden on data with no ties


@build.register(SampleNode)
def _node(node: Observation | Aggregate, bound: Bound) -> Compiled:
    work = _observation(node) if isinstance(node, Observation) else _aggregate(node)
    reads = tuple(varying(node))
    if reads and not isinstance(node, Observation) and varying(node.body):
        # One value is kept, so that a search over a parameter does not hoard them.
        def latest(s: Scope) -> Any:
            key = [(type(v), v) for v in map(s.values.get, reads)]
            if s.cache.get(node, (None,))[0] != key:
                s.cache[node] = key, {}
            return remembered(s.cache[node][1], None, work, s)

        return latest
    return lambda s: remembered(s.cache, (node, *map(s.values.get, reads)), work, s)


@build.register(samples.MostTied)
def _most_tied(node: samples.MostTied, bound: Bound) -> Compiled:
    ordered = compiled(node.args[0])
    return lambda s: fmpq(max(len(list(run)) for _, run in groupby(ordered(s))))


def _column(s: Scope, column: sp.Symbol) -> Sequence[Number]:
    if column not in s.data:
        raise InputError(f"This answer needs data for {column.name}.")
    return s.data[column]


def _count(place: Compiled, s: Scope, most: int, what: str) -> int:
    k = whole(value := place(s))
    if k is None or not 1 <= k <= most:
        raise Undefined(f"There is no {what} {value}: the data have {most} observations.")
    return k


def _observation(node: Observation) -> Compiled:
    index, body, used = unmoved(node.index), compiled(node.body), tuple(columns(node.body))

    def observation(s: Scope) -> Number:
        inner = s.inner()
        for column in used:
            i = _count(index, s, len(_column(s, column)), "observation") - 1
            inner.values[column] = s.data[column][i]
            if inner.still:
                inner.still.values[column] = inner.still.data[column][i]
        return body(inner)

    return observation


def row_count(body: sp.Basic, size: sp.Expr) -> Compiled:
    """The number of observations that a node spans: its size if that is known, else all."""
    used, length = columns(body), unmoved(size)

    def count(s: Scope) -> int:
        most = min(len(_column(s, column)) for column in used)
        return _count(length, s, most, "observation") if varying(size) <= s.values.keys() else most

    return count


def rows(body: sp.Basic, size: sp.Expr) -> Compiled:
    """The closure that lists `body` at each observation."""
    used = tuple(columns(body))
    work, counted = continuous(compiled(body, frozenset(used)), body), row_count(body, size)

    def listed(s: Scope) -> Sequence[Any]:
        count = counted(s)
        data = [s.data[column][:count] for column in used]
        if body in used:
            return data[0]
        inner, values = s.inner(), []
        seen: dict[int, Any] = {}
        recurring = not s.still and len(used) == 1 and used[0].is_integer
        for i in range(count):
            spend(0.2)
            key = whole(data[0][i]) if recurring else None
            if key is None or key not in seen:
                for column, entries in zip(used, data, strict=True):
                    inner.values[column] = entries[i]
                    if inner.still:
                        inner.still.values[column] = inner.still.data[column][i]
                value = work(inner)
                if key is not None and len(seen) < _REMEMBERED_ROWS:
                    seen[key] = value
            else:
                value = seen[key]
            values.append(value)
        return values

    return listed


def _aggregate(node: Aggregate) -> Compiled:
    if isinstance(node, samples.SampleVariance):
        listed, long = rows(node.body, node.size), compiled(node.definition())
        return lambda s: long(s) if _is_long(node.body, s) else _variance(s, listed(s))
    if isinstance(node, (samples.Total, samples.Mean)):
        return _total(node.body, node.size, isinstance(node, samples.Mean))
    if isinstance(node, samples.Product):
        return _product(node)
    listed = rows(node.body, node.size)
    if isinstance(node, samples.Sorted):
        return lambda s: tuple(_ordered(s, listed(s)))
    return _ranked(node, listed)


def _is_long(body: sp.Basic, s: Scope) -> bool:
    return all(isinstance(s.data.get(column), Observations) for column in columns(body))


def _ranked(node: Aggregate, listed: Compiled) -> Compiled:
    """An extreme, a median or another order statistic."""
    counted = row_count(node.body, node.size)
    rank = unmoved(node.rank) if isinstance(node, samples.OrderStatistic) else None
    pick = {samples.Minimum: min, samples.Maximum: max}.get(type(node))

    def ranked(s: Scope) -> Number:
        count = counted(s)
        if rank:
            ranks = [_count(rank, s, count, "order statistic")]
        else:
            ranks = [pick(1, count)] if pick else [(count + 1) // 2, count // 2 + 1]
        column = s.data[node.body] if isinstance(node.body, sp.Symbol) else None
        if isinstance(column, Observations) and count == len(column):
            values = [*map(column.order_statistic, ranks)]
        elif pick:
            return pick(_comparable(s, listed(s)))
        else:
            ordered = _ordered(s, listed(s))
            values = [ordered[k - 1] for k in ranks]
        return values[0] if len(values) == 1 else s.multiply((s.add(values), ONE / 2))

    return ranked


def _tally(body: sp.Expr, count: int, s: Scope) -> list[tuple[Number, Number]] | None:
    """The few values of the one long column that the body reads, with their frequencies."""
    column, *others = (s.data[column] for column in columns(body))
    return column.tally if isinstance(column, Observations) and not others and count == len(column) else None


def is_summed_in_balls(body: sp.Expr, count: int, s: Scope) -> bool:
    """A polynomial stays exact, and counts repeat themselves; neither is left to the balls."""
    if s.still or not has_ball_form(body) or _tally(body, count, s):
        return False
    if _is_long(body, s):
        return monomials(body) is None
    return _is_transcendental(body) and (count > _LONG or (count > _SHORT and _is_rounded(body, s)))


@lru_cache(maxsize=1024)
def _is_transcendental(body: sp.Expr) -> bool:
    used = columns(body)
    counts = len(used) == 1 and all(column.is_integer for column in used)
    return not (counts or body.is_polynomial(*used) or body.has(Indicator))


def _total(body: sp.Expr, size: sp.Expr, averaged: bool) -> Compiled:
    listed, counted = rows(body, size), row_count(body, size)
    term = continuous(compiled(body, frozenset(columns(body))), body)

    def total(s: Scope) -> Number:
        count = counted(s)
        if tally := _tally(body, count, s):
            at = at_point(term, s, *columns(body))
            value = s.add([s.multiply((at(x), frequency)) for x, frequency in tally])
        elif _is_long(body, s) and monomials(body):
            value = polynomial_total(body, count, s)
        else:
            value = estimated_total(body, count, s) if s.estimates else None
            if value is None and is_summed_in_balls(body, count, s):
                value = ball_total(body, count, s)
        if value is None:
            value = s.add(listed(s))
        return s.multiply((value, fmpq(1, count))) if averaged else value

    return total


def _paired_product(s: Scope, values: Sequence[Number]) -> Number:
    """The product, in blocks short enough that no exact fraction grows long."""
    block = 32
    while len(values) > block:
        values = [s.rounded(s.multiply(values[i : i + block])) for i in range(0, len(values), block)]
    return s.multiply(values)


def _product(node: Aggregate) -> Compiled:
    listed = rows(node.body, node.size)
    gates = sp.Mul(*filter(is_gate, sp.Mul.make_args(node.body)))
    opened = rows(gates, node.size) if columns(gates) and gates != node.body else None
    counted = row_count(node.body, node.size)
    term = continuous(compiled(node.body, frozenset(columns(node.body))), node.body)

    def product(s: Scope) -> Number:
        count = counted(s)
        if tally := _tally(node.body, count, s):
            at = at_point(term, s, *columns(node.body))
            return s.multiply([s.power(at(x), frequency) for x, frequency in tally])
        quick = has_ball_form(node.body) and (_is_long(node.body, s) or _is_rounded(node.body, s))
        if quick and not s.still and (value := ball_total(node.body, count, s, math.prod)) is not None:
            return value
        return ZERO if opened and not all(opened(s)) else _paired_product(s, listed(s))

    return product


def _is_rounded(body: sp.Expr, s: Scope) -> bool:
    """Whether the body reads a point of a quadrature or a search, so that no short exact value is lost."""
    values = (s.values.get(symbol, ZERO) for symbol in varying(body))
    return any(type(value) is not fmpq or value.height_bits() > 64 for value in values)


def _variance(s: Scope, values: Sequence[Number]) -> Number:
    if len(values) < 2:
        raise Undefined("A sample variance needs at least two observations.")
    mean = s.multiply((s.add(values), fmpq(-1, len(values))))
    if type(mean) is fmpq and all(type(v) is fmpq for v in values):
        squares = s.add((v + mean) ** 2 for v in values)
    else:
        squares = s.add(s.add((v, mean)) ** 2 for v in values)
    return s.multiply((squares, fmpq(1, len(values) - 1)))


def _comparable(s: Scope, values: Sequence[Any]) -> Sequence[Any]:
    if all(type(v) is fmpq for v in values):
        return values
    if type(values[0]) is tuple:
        return list(zip(*(_comparable(s, part) for part in zip(*values, strict=True)), strict=True))
    if any(type(v) is not fmpq and s.ctx.isnan(v) for v in values):
        raise Singular("an indeterminate form")
    return [s.rounded(s.real(v)) for v in values]


def _ordered(s: Scope, values: Sequence[Any]) -> list[Any]:
    return sorted(_comparable(s, values))
