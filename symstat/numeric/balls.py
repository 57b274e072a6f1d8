"""Long sums and products of elementary functions in FLINT's ball arithmetic, far faster than mpmath.

A ball carries its own error bound, so the sum is used only when it is proved to have the bits asked.
Otherwise the general route runs, which also names any fault.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq

from symstat.core.budget import spend
from symstat.core.implicit import is_closed_form
from symstat.core.samples import columns
from symstat.numeric.compiler import compiled, varying
from symstat.numeric.precision import ball_precision
from symstat.numeric.scope import Number, Scope, accurately

Block = Callable[[slice, dict[sp.Basic, Any]], Sequence[Any]]
Join = Callable[..., Any]

_METHODS = {
    **{
        getattr(sp, name): name
        for name in [
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "gamma",
            "erf",
            "erfc",
        ]
    },
    sp.loggamma: "lgamma",
    sp.Abs: "__abs__",
}
_OPERATIONS = {sp.Add: operator.add, sp.Mul: operator.mul, sp.Pow: operator.pow}
_BLOCK = 4096


def is_elementary(body: sp.Basic) -> bool:
    """Whether `body` has a ball form."""
    if isinstance(body, sp.Symbol) or not columns(body):
        return True
    return (type(body) in _METHODS or type(body) in _OPERATIONS) and all(map(is_elementary, body.args))


def ball_total(body: sp.Expr, count: int, s: Scope, join: Join = sum) -> Number | None:
    """The sum or product of `body` over the first `count` observations; None if the balls cannot vouch."""
    prec, point = s.ctx.prec, [(type(v), v) for v in map(s.values.get, varying(body) - columns(body))]
    # Bits are cheap here, so there are enough for the passes that are likely to follow,
    # unless the body holds a constant that is costly to refine.
    closed = is_closed_form(body)
    for bits in (0, max(prec + 64, 190), 3 * prec + 300) if closed else (prec + 64, 3 * prec + 300):
        if bits:
            s.cache[body, count, join] = point, _total(body, count, s, bits, bits if closed else prec, join)
        there, total = s.cache.get((body, count, join), (None, None))
        if there == point and (total is None or not total.is_finite()):
            return None
        if there == point and total.rel_accuracy_bits() >= prec:
            return s.ctx.mpf(tuple(map(int, total.mid().man_exp())))
    return None


def _total(body: sp.Expr, count: int, s: Scope, bits: int, constant_bits: int, join: Join) -> Any:
    with s.ctx.workprec(constant_bits):
        work = _listed(body, s)
    if work is None:
        return None
    with ball_precision(bits):
        return join(join(work(slice(i, min(i + _BLOCK, count)), {})) for i in range(0, count, _BLOCK))


def _ball(x: Number, s: Scope) -> Any:
    if type(x) is fmpq:
        return int(x.p) if x.q == 1 else x
    if type(x) is not s.ctx.mpf or not s.ctx.isfinite(x):
        return None
    sign, mantissa, exponent, _ = x._mpf_
    return arb((-int(mantissa) if sign else int(mantissa), exponent))


def _listed(expr: sp.Basic, s: Scope) -> Block | None:
    """The function from a block of rows to the balls there. A repeated part is computed once a block."""
    if (work := _fresh(expr, s)) is None:
        return None

    def once(rows: slice, seen: dict[sp.Basic, Any]) -> Sequence[Any]:
        if expr not in seen:
            spend((rows.stop - rows.start) / 15)
            seen[expr] = work(rows, seen)
        return seen[expr]

    return once


def _column(column: sp.Symbol, s: Scope) -> Block | None:
    """One block of exact data is turned into balls once, for all the points of a quadrature."""
    data, kept = s.data[column], s.cache.setdefault((column, arb), {})
    if not kept and set(map(type, data)) != {fmpq}:
        return None

    def block(rows: slice, seen: object) -> Sequence[Any]:
        if (key := (rows.start, rows.stop, flint.ctx.prec)) not in kept:
            kept.clear()
            kept[key] = list(map(arb, data[rows]))
        return kept[key]

    return block


def _fresh(expr: sp.Basic, s: Scope) -> Block | None:
    if not columns(expr):
        if (constant := _ball(accurately(compiled(expr), s), s)) is None:
            return None
        return lambda rows, seen: (
            [arb(constant) if type(constant) is fmpq else constant] * (rows.stop - rows.start)
        )
    if isinstance(expr, sp.Symbol):
        return _column(expr, s)
    if expr.is_Pow and expr.base.is_positive and not expr.exp.is_Number:  # to share the logarithm
        return _listed(sp.exp(expr.exp * sp.log(expr.base, evaluate=False), evaluate=False), s)
    parts = [part for arg in expr.args if (part := _listed(arg, s))]
    if len(parts) < len(expr.args):
        return None
    if type(expr) in _METHODS:
        method = getattr(arb, _METHODS[type(expr)])
        return lambda rows, seen: list(map(method, parts[0](rows, seen)))
    operation = _OPERATIONS[type(expr)]
    return lambda rows, seen: functools.reduce(
        lambda a, b: list(map(operation, a, b)), (part(rows, seen) for part in parts)
    )
