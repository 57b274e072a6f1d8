"""Special values of known constants, at which a proof for general ones may fail."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import sympy as sp

from symstat.algebra.conditions import require_nonzero, under
from symstat.algebra.signs import decide
from symstat.algebra.special import calls
from symstat.algebra.terms import ONE, ZERO, linear, order_key, symbols
from symstat.algebra.trials import Point
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment

_SMALL = (ZERO, ONE, -ONE, 2 * ONE, ONE / 2)
_NEAR = ONE / 3


def exclude_special(
    work: Work, e: Experiment, shown: sp.Basic, holds: Callable[[Point], bool], reason: str
) -> bool:
    """Repeat a proof at the special values of each constant in `shown`, and exclude those where it fails.

    False if it also fails beside such a value: the answer may then change over a whole interval.
    """
    for r in (r for r in e.known if r.symbol in symbols(shown) and r.symbol not in e.sizes):
        for value in dict.fromkeys(_special(r, shown, e)):
            domain = under(e.domain, work)
            if not _may_take(r, value, domain) or holds({r.symbol: value}):
                continue
            beside = () if r.discrete else (value - _NEAR, value + _NEAR)
            if any(_may_take(r, v, domain) and not holds({r.symbol: v}) for v in beside):
                return False
            require_nonzero(work, r.symbol - value, domain, reason)
    return True


def with_supports(parts: Iterable[sp.Basic], e: Experiment) -> sp.Tuple:
    """The parts and the ends of the continuous supports, which decide where the parts are one to one."""
    ends = (end for s in e.samples for r in s.support if not r.discrete for end in (r.lower, r.upper))
    return sp.Tuple(*parts, *ends)


def _may_take(r: Range, value: sp.Expr, domain: Domain) -> bool:
    excluded = decide(r.relation(value), domain) is False or decide(sp.Ne(r.symbol, value), domain)
    return not excluded and (bool(value.is_integer) or not r.integer)


def _special(r: Range, shown: sp.Basic, e: Experiment) -> Iterator[sp.Expr]:
    """The ends of its range, small numbers, and the values that make two exponents alike."""
    yield from r.values or (end for end in (r.lower, r.upper) if end.is_finite)
    yield from _SMALL
    earlier = {k.symbol for k in e.known[: e.known.index(r)]}
    exponents = sorted({power.exp for power in calls(shown, sp.Pow)}, key=order_key)
    for line in filter(None, (linear(k, r.symbol) for k in exponents if r.symbol in symbols(k))):
        found = ((way * k - line[1]) / line[0] for k in (ZERO, ONE, *exponents) for way in (1, -1))
        yield from (value for value in found if symbols(value) <= earlier)
