"""Recovering the parameters from functions of them, as the method of moments and moment matching need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.enclosure import sign_at
from symstat.algebra.points import draw
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.signs import is_positive
from symstat.algebra.size import size
from symstat.algebra.solving import roots
from symstat.algebra.special import aligned, calls
from symstat.algebra.terms import linear, symbols
from symstat.core.domain import Domain

_NO_INVERSE = (sp.gamma, sp.polygamma, sp.beta, sp.zeta, sp.besseli, sp.besselk, sp.Integral, sp.Sum)


def is_buried(theta: sp.Symbol, expr: sp.Basic) -> bool:
    """Whether the symbol stands in a function that no formula undoes, so that it is no use to try."""
    return any(theta in symbols(call) for call in calls(expr, _NO_INVERSE))


@dataclass(frozen=True)
class Inversion:
    """The equations `function = level`, solved as far as formulas go.

    `solved` is in the order of solving, and each value may hold any other parameter. The parameters that
    are not there solve `left = 0`. `needs` says when the roots taken are real. `chose` is whether some
    root was passed over because it does not always give back the parameter.
    """

    levels: tuple[sp.Symbol, ...]
    solved: dict[sp.Symbol, sp.Expr]
    left: tuple[sp.Expr, ...]
    needs: tuple[sp.Basic, ...]
    chose: bool

    def at(self, expr: sp.Basic) -> sp.Basic:
        """`expr` in the levels and the unsolved parameters."""
        for _ in self.solved:
            expr = expr.xreplace(self.solved)
        return expr


def invert(functions: Sequence[sp.Expr], theta: Sequence[sp.Symbol], domain: Domain) -> Inversion | None:
    """Solve by elimination. None if no one root always gives back the parameters."""
    levels = tuple(
        sp.Dummy("m", **{"positive" if is_positive(f, domain) else "real": True}) for f in functions
    )
    truth = dict(zip(levels, functions, strict=True))
    equations = [normal(aligned(f), domain) - level for level, f in truth.items()]
    unknown, solved, needs, chose = list(theta), {}, [], False
    while found := _easiest(equations, unknown, domain):
        equation, symbol, options = found
        if len(options) > 1:
            options, chose = [p for p in options if _returns(p[0].xreplace(truth), symbol, domain)], True
        if len(options) != 1:
            return None
        ((value, exists),) = options
        unknown.remove(symbol)
        equations.remove(equation)
        solved[symbol] = value
        needs.append(exists)
        if symbols(value) & set(unknown):  # otherwise it is known, and is best kept as a letter
            equations = [normal(aligned(q.xreplace({symbol: value})), domain) for q in equations]
    return Inversion(levels, solved, tuple(equations), tuple(needs), chose)


def _easiest(
    equations: list[sp.Expr], unknown: list[sp.Symbol], domain: Domain
) -> tuple[sp.Expr, sp.Symbol, list[tuple[sp.Expr, sp.Basic]]] | None:
    """The equation in the fewest unknowns that can be solved for one, and its roots."""
    for equation in sorted(equations, key=lambda q: (len(symbols(q) & set(unknown)), size(q))):
        options = []
        lowest = factor(equation)
        present = [
            symbol for symbol in unknown if symbol in symbols(lowest) and not is_buried(symbol, lowest)
        ]
        for symbol in [s for s in present if linear(equation, s)] or present:
            if found := roots(equation, symbol, domain):
                options.append((equation, symbol, found))
        if options:
            return min(options, key=lambda option: (len(option[2]), size(option[2][0][0])))
    return None


def _returns(value: sp.Expr, symbol: sp.Symbol, domain: Domain) -> bool:
    """Whether no point that we try shows the value to differ from the symbol."""
    return not any(sign_at(value - symbol, point) for point in draw(domain, 12, also=symbols(value)))
