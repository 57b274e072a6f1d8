"""Sample nodes on data, in time linear in the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import fmpq

from symstat.core import samples
from symstat.core.budget import spend
from symstat.core.errors import InputError
from symstat.core.samples import Aggregate, Observation, SampleNode, columns
from symstat.numeric.balls import ball_total, is_elementary
from symstat.numeric.compiler import Bound, build, compiled, is_gate, remembered, unmoved, varying
from symstat.numeric.errors import Singular, Undefined
from symstat.numeric.limits import continuous
from symstat.numeric.scope import ONE, ZERO, Compiled, Number, Scope, whole

_SHORT, _LONG = 4, 200
_REMEMBERED_ROWS = 4096  # enough for counts, and no burden on data with no ties


@build.register(SampleNode)
def _node(node: SampleNode, bound: Bound) -> Compiled:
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


def _counted(body: sp.Basic, size: sp.Expr) -> Compiled:
    """The number of observations that a node spans: its size if that is known, else all."""
    used, length = columns(body), unmoved(size)

    def count(s: Scope) -> int:
        most = min(len(_column(s, column)) for column in used)
        return _count(length, s, most, "observation") if varying(size) <= s.values.keys() else most

    return count


def rows(body: sp.Basic, size: sp.Expr) -> Compiled:
    """The closure that lists `body` at each observation."""
    used = tuple(columns(body))
    work, counted = continuous(compiled(body, frozenset(used)), body), _counted(body, size)

    def listed(s: Scope) -> Sequence[Any]:
        count, data = counted(s), [s.data[column] for column in used]
        if body in used:
            return data[0] if count == len(data[0]) else data[0][:count]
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
        listed = rows(node.body, node.size)
        return lambda s: _variance(s, listed(s))
    if isinstance(node, (samples.Total, samples.Mean)):
        return _total(node.body, node.size, isinstance(node, samples.Mean))
    if isinstance(node, samples.Product):
        return _product(node)
    listed = rows(node.body, node.size)
    if isinstance(node, samples.Sorted):
        return lambda s: tuple(_ordered(s, listed(s)))
    if isinstance(node, (samples.Minimum, samples.Maximum)):
        pick = min if isinstance(node, samples.Minimum) else max
        return lambda s: pick(_comparable(s, listed(s)))
    rank = unmoved(node.rank) if isinstance(node, samples.OrderStatistic) else None

    def ranked(s: Scope) -> Number:
        values = _ordered(s, listed(s))
        if rank:
            return values[_count(rank, s, len(values), "order statistic") - 1]
        half = len(values) // 2
        return s.multiply((s.add((values[half], values[~half])), ONE / 2))

    return ranked


def _total(body: sp.Expr, size: sp.Expr, averaged: bool) -> Compiled:
    listed, counted = rows(body, size), _counted(body, size)
    used = columns(body)
    # A polynomial stays exact, and counts repeat themselves; neither is left to the balls.
    rounded = is_elementary(body) and not body.is_polynomial(*used)
    rounded = rounded and not (len(used) == 1 and all(column.is_integer for column in used))

    def total(s: Scope) -> Number:
        count = counted(s)
        long = count > _LONG or (count > _SHORT and _is_rounded(body, s))
        value = ball_total(body, count, s) if rounded and long and not s.still else None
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
    counted = _counted(node.body, node.size)
    rounded = is_elementary(node.body)

    def product(s: Scope) -> Number:
        if opened and not all(opened(s)):
            return ZERO
        fast = rounded and not s.still and _is_rounded(node.body, s)
        value = ball_total(node.body, counted(s), s, math.prod) if fast else None
        return _paired_product(s, listed(s)) if value is None else value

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
