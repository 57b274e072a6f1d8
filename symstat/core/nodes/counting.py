"""Closed forms of sums and products over i = 1, ..., n."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from symstat.core.nodes.functions import Indicator

_HIGHEST_POWER, _MOST_TERMS = 12, 30


@lru_cache(maxsize=512)
def sum_to(term: sp.Expr, i: sp.Symbol, n: sp.Expr) -> sp.Expr | None:
    """The sum of powers of i and of geometric terms, each perhaps cut off at some i. None for any other."""
    if n.is_Integer and n <= _MOST_TERMS:
        return sp.Add(*(term.xreplace({i: sp.Integer(k + 1)}) for k in range(int(n))))
    constant, rest = term.as_independent(i, as_Add=False)
    for gate in (f for f in sp.Mul.make_args(rest) if isinstance(f, Indicator)):
        head = _head(gate.condition, i)
        first = None if head is None else sum_to(term.xreplace({gate: sp.S.One}), i, sp.Min(head[0], n))
        whole = sum_to(term.xreplace({gate: sp.S.One}), i, n)
        return None if head is None or first is None or whole is None else first if head[1] else whole - first
    base, power = rest.as_base_exp()
    if rest == 1:
        return constant * n
    if base == i and power.is_Integer and 0 < power <= _HIGHEST_POWER:
        m = sp.Dummy()
        formula = (sp.bernoulli(power + 1, m + 1) - sp.bernoulli(power + 1, 1)) / (power + 1)
        return constant * sp.factor(formula).xreplace({m: n})
    if base == i and power.is_Integer and power < 0:
        return constant * sp.harmonic(n, -power)
    if rest == sp.log(i):
        return constant * sp.log(sp.factorial(n))
    if not base.has(i) and not (slope := power.diff(i)).has(i) and (base**slope - 1).is_nonzero:
        return constant * (rest.xreplace({i: n + 1}) - rest.xreplace({i: sp.S.One})) / (base**slope - 1)
    if any(abs(p.exp) > _HIGHEST_POWER for p in rest.atoms(sp.Pow) if p.exp.is_Integer):
        return None
    spread = rest if rest.is_Add else sp.expand(rest, power_exp=False, log=False)
    parts = [sum_to(part, i, n) for part in spread.args] if spread.is_Add else [None]
    closed = [part for part in parts if part is not None]
    return constant * sp.Add(*closed) if len(closed) == len(parts) else None


def _head(condition: sp.Basic, i: sp.Symbol) -> tuple[sp.Expr, bool] | None:
    """k, and whether the condition is i <= k or its opposite, for a whole k that is not negative."""
    if not isinstance(condition, (sp.Le, sp.Lt, sp.Ge, sp.Gt)):
        return None
    side = condition if condition.lhs == i else condition.reversed
    k = side.rhs - int(isinstance(side, (sp.Lt, sp.Ge)))
    plain = side.lhs == i and not k.has(i) and k.is_integer and k.is_nonnegative
    return (k, isinstance(side, (sp.Le, sp.Lt))) if plain else None


def product_to(term: sp.Expr, i: sp.Symbol, n: sp.Expr) -> sp.Expr | None:
    """The product of powers of i, and of constants to powers that can be summed."""
    factors = []
    for base, power in (f.as_base_exp() for f in sp.Mul.make_args(term)):
        if base == i and not power.has(i):
            factors.append(sp.factorial(n) ** power)
        elif not base.has(i) and (base.is_positive or power.is_integer) and (whole := sum_to(power, i, n)):
            factors.append(base**whole)
        else:
            return None
    return sp.Mul(*factors)
