"""From estimates of the parameters to the estimate of a target, with the conditions that the formula needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import sympy as sp

from symstat.algebra.conditions import plainly
from symstat.algebra.powers import OPAQUE, factors
from symstat.algebra.signs import decide, is_nonnegative
from symstat.algebra.size import shortest
from symstat.algebra.sums import expand_sums
from symstat.algebra.terms import symbols
from symstat.algebra.tidy import tidy
from symstat.core.derivation import Work
from symstat.core.domain import Domain
from symstat.core.samples import SampleNode, SampleVariance, nodes
from symstat.core.steps import Chain, Named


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
    elif expr.is_Pow and not expr.exp.is_integer:
        yield expr.base >= 0 if decide(expr.exp > 0, domain) else expr.base > 0
    elif expr.is_Pow and expr.exp.is_negative:
        for base in filter(symbols, factors(expr.base, domain)):
            yield base > 0 if is_nonnegative(base, domain) else sp.Ne(base, 0)


def readable(relation: sp.Basic, domain: Domain) -> sp.Basic:
    """A statement about statistics, in its shortest form."""
    plain = plainly(relation, domain)
    if not plain.is_Relational or not nodes(plain) or all(s.is_Atom or s in nodes(s) for s in plain.args):
        return plain
    excess = tidy(plain.lhs - plain.rhs, domain)
    kept = sp.Mul(*(part for part in sp.Mul.make_args(excess) if not decide(part > 0, domain)))
    return shortest([plain, plain.func(kept, 0)])


def require_defined(work: Work, expr: sp.Basic, domain: Domain) -> None:
    for relation in definedness(expr, domain):
        work.require(readable(relation, domain), "the formula needs it")


def textbook(expr: sp.Basic, domain: Domain) -> sp.Basic:
    """`tidy`, but with no S2 unless it is much shorter: these estimators divide by n, and allow n = 1."""
    if isinstance(expr, sp.Tuple):
        return sp.Tuple(*(textbook(part, domain) for part in expr))
    return tidy(expr, domain)
