"""Stating estimates, and the conditions on the data that their formulas need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp

from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import symbols
from symstat.algebra.signs.deciding import assuming, decide, is_nonnegative
from symstat.algebra.signs.enclosure import SIGNS_OF_RELATION
from symstat.algebra.signs.powers import OPAQUE, factors
from symstat.algebra.statistics.stand_ins import StandIns
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.nodes.functions import NormalQuantile
from symstat.core.nodes.samples import SampleNode
from symstat.core.steps import Chain, Named

_PLAIN = 12  # a longer statement costs the sign prover much, and seldom implies another


def hat(theta: sp.Symbol) -> Named:
    return Named(f"{theta.name}_hat")


def stated(point: Mapping[sp.Symbol, sp.Expr]) -> tuple[Chain, ...] | Chain:
    """The estimates as equations, to display."""
    lines = tuple(Chain(hat(theta), value) for theta, value in point.items())
    return lines if len(lines) > 1 else lines[0]


def definedness(expr: sp.Basic, domain: Domain) -> Iterator[sp.Basic]:
    """What each division, root and logarithm outside the statistics needs, innermost first."""
    if not symbols(expr) or isinstance(expr, (SampleNode, *OPAQUE)):
        return
    for arg in expr.args:
        yield from definedness(arg, domain)
    if isinstance(expr, sp.log):
        yield expr.args[0] > 0
    elif isinstance(expr, NormalQuantile):
        yield from (expr.args[0] > 0, expr.args[0] < 1)
    elif isinstance(expr, sp.atanh):
        yield expr.args[0] ** 2 < 1
    elif expr.is_Pow and not expr.exp.is_integer:
        yield expr.base >= 0 if decide(expr.exp > 0, domain) else expr.base > 0
    elif expr.is_Pow and expr.exp.is_negative:
        for base in filter(symbols, factors(expr.base, domain)):
            yield base > 0 if is_nonnegative(base, domain) else sp.Ne(base, 0)


def require_of_data(work: Work, summary: StandIns, relations: Iterable[sp.Basic], reason: str) -> None:
    """Make conditions of the statements about stand-ins that neither the model nor the others imply."""
    kept = [relation for relation in dict.fromkeys(relations) if relation is not sp.true]
    for relation in reversed(list(kept)):
        others = [other for other in kept if other != relation]
        if _follows(relation, summary, assuming(summary.domain, *(c for c in others if size(c) <= _PLAIN))):
            kept = others
    for relation in kept:
        work.require(summary.statement(relation), reason)


def _follows(relation: sp.Basic, summary: StandIns, domain: Domain) -> bool:
    if not relation.is_Relational:
        return bool(decide(relation, domain))
    return summary.signs(relation.lhs - relation.rhs, domain) <= SIGNS_OF_RELATION[relation.rel_op]
