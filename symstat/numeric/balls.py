"""Long sums of elementary functions in FLINT's ball arithmetic, some twenty times faster than mpmath.

A ball carries its own error bound, so the sum is used only when it is proved to have the bits asked.
Otherwise the general route runs, which also names any fault.
"""

from __future__ import annotations

import functools
import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq

from symstat.core.samples import columns
from symstat.numeric.compiler import compiled
from symstat.numeric.scope import Number, Scope, accurately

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
_turn = threading.Lock()  # FLINT's precision is global; it is put back before anybody else's turn


def is_elementary(body: sp.Basic) -> bool:
    """Whether `body` has a ball form."""
    if isinstance(body, sp.Symbol) or not columns(body):
        return True
    return (type(body) in _METHODS or type(body) in _OPERATIONS) and all(map(is_elementary, body.args))


def ball_total(body: sp.Expr, count: int, s: Scope) -> Number | None:
    """The sum of `body` over the first `count` observations, or None if the balls cannot vouch for it."""
    ctx, prec = s.ctx, s.ctx.prec
    for bits in (prec + 56, 2 * prec + 128):
        with ctx.workprec(bits):
            work = _listed(body, s)
        if work is None:
            return None
        with _turn, flint.ctx.workprec(bits):
            total: Any = sum(
                (sum(work(slice(i, min(i + _BLOCK, count)))) for i in range(0, count, _BLOCK)), arb(0)
            )
        if not total.is_finite():
            return None
        if total.rel_accuracy_bits() >= prec:
            return ctx.mpf(tuple(map(int, total.mid().man_exp())))
    return None


def _ball(x: Number, s: Scope) -> Any:
    if type(x) is fmpq:
        return int(x.p) if x.q == 1 else x
    if type(x) is not s.ctx.mpf or not s.ctx.isfinite(x):
        return None
    sign, mantissa, exponent, _ = x._mpf_
    return arb((-int(mantissa) if sign else int(mantissa), exponent))


def _listed(expr: sp.Basic, s: Scope) -> Callable[[slice], Sequence[Any]] | None:
    """The function from a block of rows to the balls there."""
    if not columns(expr):
        constant = _ball(accurately(compiled(expr), s), s)
        if constant is None:
            return None
        return lambda rows: [arb(constant) if type(constant) is fmpq else constant] * (rows.stop - rows.start)
    if isinstance(expr, sp.Symbol):
        data = s.data[expr]
        exact = all(type(v) is fmpq for v in data)
        return (lambda rows: list(map(arb, data[rows]))) if exact else None
    parts = [part for arg in expr.args if (part := _listed(arg, s))]
    if len(parts) < len(expr.args):
        return None
    if type(expr) in _METHODS:
        method = getattr(arb, _METHODS[type(expr)])
        return lambda rows: list(map(method, parts[0](rows)))
    operation = _OPERATIONS[type(expr)]
    return lambda rows: functools.reduce(
        lambda a, b: list(map(operation, a, b)), (part(rows) for part in parts)
    )
