"""Recovering the parameters from functions of them, as the method of moments and moment matching need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.special import aligned, calls
from symstat.algebra.expressions.terms import linear, symbols
from symstat.algebra.signs.deciding import is_continuous, is_nonzero, is_positive
from symstat.algebra.signs.enclosure import sign_at
from symstat.algebra.signs.points import draw
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import roots
from symstat.core.domain import Domain
from symstat.core.formulas import Formula

_NO_INVERSE = (sp.gamma, sp.polygamma, sp.beta, sp.zeta, sp.besseli, sp.besselk, sp.Integral, sp.Sum)


def is_buried(theta: sp.Symbol, expr: sp.Basic) -> bool:
    """Whether the symbol stands in a function that no formula undoes, so that it is no use to try."""
    return any(theta in symbols(call) for call in calls(expr, _NO_INVERSE))


@dataclass(frozen=True)
class Inversion:
    """The equations `function = level`, solved as far as formulas go.

    `solved` is in the order of solving, and each value may depend on any other parameter. The parameters that
    are not there solve `left = 0`. `needs` says when the roots taken are real. `chose` is whether some
    root was passed over because it does not always give back the parameter.
    """

    levels: tuple[sp.Symbol, ...]
    solved: dict[sp.Symbol, sp.Expr]
    left: tuple[sp.Expr, ...]
    needs: tuple[sp.Basic, ...]
    chose: bool

    def at(self, expr: Formula) -> Formula:
        """`expr` in the levels and the unsolved parameters."""
        for _ in self.solved:
            expr = expr.xreplace(self.solved)
        return expr


def invert(
    functions: Sequence[sp.Expr], theta: Sequence[sp.Symbol], domain: Domain, signed: Sequence[bool]
) -> Inversion | None:
    """Solve by elimination. None if no one root always gives back the parameters.

    `signed` says which levels the data can make negative, whatever the sign of their function.
    """
    levels = tuple(
        sp.Dummy("m", **{"positive" if not either and is_positive(f, domain) else "real": True})
        for f, either in zip(functions, signed, strict=True)
    )
    truth = dict(zip(levels, functions, strict=True))
    equations = [normal(aligned(f), domain) - level for level, f in truth.items()]
    unknown, solved, needs, chose = list(theta), {}, [], False
    while found := _easiest(equations, unknown, domain):
        equation, symbol, options = found
        if len(options) > 1:
            values = [value.xreplace(truth) for value, _ in options]
            options, chose = [p for i, p in enumerate(options) if _returns(values, i, symbol, domain)], True
        if len(options) != 1:
            return None
        ((value, exists),) = options
        unknown.remove(symbol)
        equations.remove(equation)
        solved[symbol] = value
        needs.append(exists)
        if symbols(value) & set(unknown):  # otherwise it is known, and is best kept as a symbol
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


def _returns(roots: list[sp.Expr], i: int, symbol: sp.Symbol, domain: Domain) -> bool:
    """Whether root i is the symbol everywhere, given that at each point one of the roots is."""
    value, others = roots[i], roots[:i] + roots[i + 1 :]
    points = draw(domain, 3, also=symbols(sp.Tuple(*roots)))
    if not points or any(sign_at(value - symbol, point) for point in points):
        return False
    if is_zero(value - symbol, domain):
        return True
    # On a connected range, the symbol can pass from one root to another only where the two meet.
    return all(
        all(sign_at(other - symbol, point) for point in points)
        and is_nonzero(gap := factor(normal(factor(other - value), domain)), domain)
        and all(is_continuous(gap, s, domain) for s in symbols(gap))
        for other in others
    )
