"""A formula near an end of its range, written so that its large terms cancel exactly.

With T for the unknown's size, or the inverse of its distance from a finite end, a formula becomes a sum of
coefficients times T^j log(T)^k. This is an identity, with no remainder: the coefficients may still depend
on T, but stay bounded where they can. Interval arithmetic can then bound the formula all the way to the end.
"""

from __future__ import annotations

import functools
import itertools
import operator
from typing import Any

import sympy as sp

from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Maximum, Mean, Product, Total, columns
from symstat.numeric.evaluate.compiler import varying
from symstat.numeric.optimize.separation import GAMMAS, log_gammas

Order = tuple[Any, Any]  # (j, k)
Series = dict[Order, sp.Expr]

_LEVEL: Order = (0, 0)
_MOST_TERMS = 12


class Magnitude(sp.Function):
    """T^j log(T)^k, of j and k."""


class LogRatio(sp.Function):
    """log(1 + u)/u."""


class StirlingError(sp.Function):
    """log Gamma(z) less Stirling's formula. It is below 1/(12 z), by less than 1/(360 z^3)."""


class IfZero(sp.Function):
    """Of c, a and b: a where c is 0, and b elsewhere."""


@functools.lru_cache(maxsize=256)
def near_end(expr: sp.Expr, unknown: sp.Symbol, end: sp.Expr | None, side: int) -> sp.Expr:
    """`expr` in `Magnitude`s, near the lower (-1) or upper (1) end. That is None if it is infinite."""
    place: Series = {(1, 0): sp.Integer(side)} if end is None else {_LEVEL: end, (-1, 0): sp.Integer(-side)}
    return _joined(_Expansion(unknown, _sum(place)).of(expr))


def _sum(*parts: Series) -> Series:
    found: Series = {}
    for order, c in itertools.chain.from_iterable(part.items() for part in parts):
        found[order] = found.get(order, sp.S.Zero) + c
    return {order: c for order, c in found.items() if c != 0}


def _product(a: Series, b: Series) -> Series:
    if len(a) * len(b) > _MOST_TERMS:
        a, b = dict([_factored(a)]), dict([_factored(b)])
    return _sum(*({(j + m, k + n): c * d} for (j, k), c in a.items() for (m, n), d in b.items()))


def _magnitude(order: Order, over: Order = _LEVEL) -> sp.Expr:
    return sp.S.One if order == over else Magnitude(order[0] - over[0], order[1] - over[1])


def _factored(a: Series) -> tuple[Order, sp.Expr]:
    """The leading order, and the sum divided by it."""
    lead = max(a, default=_LEVEL)
    return lead, sp.Add(*(c * _magnitude(order, lead) for order, c in a.items()))


def _joined(a: Series) -> sp.Expr:
    """One formula. The growing terms are nested as in Horner's rule, so that the leading one decides."""
    growing = sorted((order for order in a if order > _LEVEL), reverse=True)
    nested = sp.S.Zero
    for order, lower in itertools.pairwise([*growing, _LEVEL]):
        nested = (nested + a[order]) * _magnitude(order, lower)
    return nested + sp.Add(*(c * _magnitude(order) for order, c in a.items() if order <= _LEVEL))


def _log_size(c: sp.Expr) -> sp.Expr:
    return sp.log(abs(c)) if c.is_Number else sp.log(sp.Abs(c, evaluate=False), evaluate=False)


def _log(a: Series) -> Series:
    """log |c + m r| = log |c| + m (r/c) LogRatio(m r/c), for a small m; the data may make c zero."""
    (j, k), whole = _factored(a)
    if k or not a:
        return {_LEVEL: _log_size(_joined(a))}
    c, (order, r) = a[j, k], _factored({order: d for order, d in a.items() if order != (j, k)})
    if len(a) == 1 or order[1] or c.has(Magnitude):
        return _sum({(0, 1): sp.S(j), _LEVEL: _log_size(whole)})
    small = (order[0] - j, 0)
    usual = {(0, 1): sp.S(j), _LEVEL: _log_size(c), small: r / c * LogRatio(_magnitude(small) * r / c)}
    if c.is_Number:
        return _sum(usual)
    vanishing = {(0, 1): order[0], _LEVEL: _log_size(r), small: 0}
    return {key: IfZero(c, vanishing[key], usual[key]) for key in usual}


class _Expansion:
    def __init__(self, unknown: sp.Symbol, place: Series) -> None:
        self.unknown, self.place = unknown, place

    def of(self, expr: sp.Expr) -> Series:
        if self.unknown not in varying(expr):
            return {_LEVEL: expr}
        if expr.is_Symbol:
            return self.place
        if expr.is_Add:
            return _sum(*map(self.of, expr.args))
        if expr.is_Mul:
            return functools.reduce(_product, map(self.of, expr.args))
        if isinstance(expr, (Total, Mean)):
            count = expr.size if isinstance(expr, Total) else 1
            parts = self.of(expr.body).items()
            return {order: expr.func(c, expr.size) if columns(c) else count * c for order, c in parts}
        if expr.is_Pow and expr.exp.is_Rational:
            (j, k), rest = _factored(self.of(expr.base))
            return {(j * expr.exp, k * expr.exp): rest**expr.exp}
        if expr.is_Pow and (expr.base.is_positive or not expr.exp.is_integer):
            return {
                _LEVEL: sp.exp(_joined(_product(self.of(expr.exp), self._log(expr.base))), evaluate=False)
            }
        if isinstance(expr, sp.log):
            return self._log(expr.args[0])
        if isinstance(expr, sp.Abs):
            order, rest = _factored(self.of(expr.args[0]))
            return {order: sp.Abs(rest, evaluate=False)}
        if isinstance(expr, sp.loggamma):
            return self._log_gamma(expr.args[0])
        if isinstance(expr, sp.Function) and all(isinstance(arg, sp.Expr) for arg in expr.args):
            return {_LEVEL: expr.func(*(_joined(self.of(arg)) for arg in expr.args), evaluate=False)}
        return {_LEVEL: expr}

    def _log(self, expr: sp.Expr) -> Series:
        if expr.is_Mul:
            return _sum(*map(self._log, expr.args))
        if expr.is_Pow:
            return _product(self.of(expr.exp), self._log(expr.base))
        if isinstance(expr, (sp.exp, sp.Abs)):
            return (self.of if isinstance(expr, sp.exp) else self._log)(expr.args[0])
        if isinstance(expr, GAMMAS):
            return self.of(log_gammas(expr))
        if isinstance(expr, Product):
            return self.of(Total(sp.log(expr.body, evaluate=False), expr.size))
        if isinstance(expr, Indicator):
            return {_LEVEL: sp.log(expr, evaluate=False)}
        return self._log_of_exponentials(expr) or _log(self.of(expr))

    def _log_of_exponentials(self, expr: sp.Expr) -> Series | None:
        """In a sum of exponentials, over terms or over rows, the fastest rate is taken out."""
        body = expr.body if isinstance(expr, (Total, Mean)) else expr
        weights, terms = zip(*(term.as_coeff_Mul() for term in sp.Add.make_args(body)), strict=True)
        if not (expr.is_Add or body is not expr) or not all(term.is_positive for term in terms):
            return None
        logs = [*map(self._log, terms)]
        order = max(max(log, default=_LEVEL) for log in logs)
        rates = [log.get(order, sp.S.Zero) for log in logs]
        if order[0] <= 0 or any(rate.has(Magnitude) for rate in rates):
            return None
        fastest = sp.Max(*rates, evaluate=False)
        if isinstance(expr, (Total, Mean)) and columns(fastest):
            fastest = Maximum(fastest, expr.size)
        slower = (sp.exp(_joined(_sum(log, {order: -fastest})), evaluate=False) for log in logs)
        rest = sp.Add(*map(operator.mul, weights, slower))
        if isinstance(expr, (Total, Mean)):
            rest = expr.func(rest, expr.size)
        return _sum({order: fastest, _LEVEL: _log_size(rest)})

    def _log_gamma(self, argument: sp.Expr) -> Series:
        z = self.of(argument)
        if max(z, default=_LEVEL) <= _LEVEL:  # the pole at 0 is taken out
            shifted = sp.loggamma(_joined(z) + 1, evaluate=False)
            return _sum({_LEVEL: shifted}, _product({_LEVEL: sp.S.NegativeOne}, _log(z)))
        rest = StirlingError(_joined(z)) + sp.log(2 * sp.pi) / 2
        leading = _product(_sum(z, {_LEVEL: -sp.S.Half}), _log(z))
        return _sum(leading, {order: -c for order, c in z.items()}, {_LEVEL: rest})
