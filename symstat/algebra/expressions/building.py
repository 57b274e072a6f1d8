"""SymPy's own products, powers and logarithms, built without its questions where nothing could simplify.

Its constructors ask the assumption system about every exponent, which costs more than most of our rules.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.mul import _mulsort

from symstat.core.formulas import Formula

_SPECIAL = (sp.I, sp.zoo, sp.nan, sp.oo, -sp.oo)


@lru_cache(maxsize=65536)
def _kinds(expr: sp.Basic) -> int:
    """Bit 1 is set if it holds a symbol, 2 a logarithm, and 4 something that SymPy would rewrite.

    That is a float, an infinity, i, a matrix, or an exponent such as (n - 1)/2 that was not multiplied out.
    """
    if not expr.args:
        return 1 if expr.is_Symbol else 4 * (expr.is_Float or any(expr is s for s in _SPECIAL))
    found = 2 * isinstance(expr, sp.log) + 4 * (expr.is_Matrix or isinstance(expr, sp.AccumBounds))
    exponent = expr.args[-1] if expr.is_Pow or isinstance(expr, sp.exp) else sp.S.One
    if exponent.is_Mul and len(exponent.args) == 2 and exponent.args[0].is_Number and exponent.args[1].is_Add:
        found |= 4
    for arg in expr.args:
        found |= _kinds(arg)
    return found


def multiply(*factors: sp.Expr) -> sp.Expr:
    """`sp.Mul(*factors)`."""
    number, parts, bases = sp.S.One, [], set()
    for factor in factors:
        for part in factor.args if factor.is_Mul else (factor,):
            if part.is_Rational:
                number = part if number is sp.S.One else number * part
                continue
            base = part.args[0] if part.is_Pow else sp.E if isinstance(part, sp.exp) else part
            if base.is_Number and not (base.is_Integer and base.p > 1):
                return sp.Mul(*factors)
            base = sp.S.One if base.is_Number else base  # powers of numbers may combine, whatever they are
            if base in bases or base.is_Mul or base.is_Pow or _kinds(part) & 4:
                return sp.Mul(*factors)
            bases.add(base)
            parts.append(part)
    if number is sp.S.Zero or (len(parts) == 1 and parts[0].is_Add):
        return sp.Mul(*factors)
    _mulsort(parts)
    return sp.Mul._from_args(parts if number is sp.S.One else [number, *parts], True)


@lru_cache(maxsize=65536)
def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base**exponent`."""
    if exponent is sp.S.One:
        return base
    plain = exponent.is_Rational and exponent.p or _kinds(exponent) == 1
    if base is sp.E:
        return sp.exp(exponent, evaluate=not plain)
    if plain and (base.is_Symbol or (base.is_Add and _kinds(base) in (1, 3))):
        return sp.Pow(base, exponent, evaluate=False)
    return base**exponent


def logarithm(argument: sp.Expr) -> sp.Expr:
    """`sp.log(argument)`."""
    return sp.log(
        argument, evaluate=not ((argument.is_Symbol or argument.is_Add) and _kinds(argument) in (1, 3))
    )


def rebuilt(expr: sp.Basic, args: Sequence[Any]) -> Any:
    """`expr.func(*args)`."""
    kind = type(expr)
    if kind is sp.Mul:
        return multiply(*args)
    if kind is sp.Pow or kind is sp.exp:
        return power(*args) if kind is sp.Pow else power(sp.E, *args)
    return logarithm(*args) if kind is sp.log else expr.func(*args)


def replaced(expr: Formula, rule: Mapping[Any, Any]) -> Formula:
    """`expr.xreplace(rule)`."""
    if expr in rule or not expr.args:
        return rule.get(expr, expr)
    args = tuple(replaced(arg, rule) for arg in expr.args)
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else rebuilt(expr, args)
