"""The number of an observation, i, and the covariates that are defined by it, as in `t = i/n`."""

from __future__ import annotations

import re
from typing import Any

import sympy as sp

from symstat.building.declaring import Declarations
from symstat.core.domain import Range
from symstat.core.errors import InputError
from symstat.core.experiment import index_range
from symstat.notation.reading import read
from symstat.notation.scope import Scope
from symstat.notation.tokens import key

_DEFINITION = re.compile(r"\s*\\?([A-Za-z]\w*?)(?:_i|_\{i\})?\s*=([^=]*(?<![A-Za-z_])i(?![A-Za-z])[^=]*)")


def definitions(covariates: Any) -> tuple[dict[str, str], list[Any]]:
    """The formula of each covariate that has one, and the declarations of the others."""
    defined: dict[str, str] = {}
    others: list[Any] = []
    for source in covariates if isinstance(covariates, (list, tuple)) else [covariates]:
        for clause in source.split(";") if isinstance(source, str) else [source]:
            if isinstance(clause, str) and "..." not in clause and (found := _DEFINITION.fullmatch(clause)):
                defined[key(found[1])] = found[2]
            else:
                others.append(clause)
    return defined, others


def declare_index(declared: Declarations, size: sp.Expr, needed: bool) -> tuple[Range, ...]:
    """The range of i, if it is `needed` or some range uses it, and no argument declares it."""
    symbol = declared.stand_ins.get("i")
    every = [clause for clauses in declared.clauses.values() for clause in clauses]
    if not (needed or symbol) or any(c.subjects == (symbol,) for c in every) or "i" in declared.names:
        return ()
    if any(symbol in c.symbols for role in ("params", "known") for c in declared.clauses[role]):
        return ()
    span = index_range(size)
    declared.names["i"], declared.domain = span.symbol, declared.domain.with_ranges(span)
    return (span,)


def defined_values(
    defined: dict[str, str], declared: Declarations, theta: set[sp.Symbol]
) -> dict[str, sp.Expr]:
    values = {}
    for name, formula in defined.items():
        value = read(formula, Scope(declared.names))
        if not isinstance(value, sp.Expr) or value.free_symbols & theta:
            raise InputError(f"In covariates: {name} must be a formula in i, n and known constants.")
        values[name] = declared.names[name] = value
    return values
