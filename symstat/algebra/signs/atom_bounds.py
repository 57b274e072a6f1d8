"""Intervals that hold a symbol, a power, a special function or a statistic."""

from __future__ import annotations

import math
from collections.abc import Iterator

import sympy as sp

from symstat.algebra.expressions.terms import ONE, ZERO, base_and_exponent, symbols
from symstat.algebra.signs.function_facts import facts_of
from symstat.algebra.signs.points import interval, range_of
from symstat.algebra.signs.rules import Judge
from symstat.core.domain import Domain, Range
from symstat.core.nodes import samples
from symstat.core.nodes.functions import Indicator

_WIDTH = sp.Rational(1, 10**9)  # of the interval round a constant such as pi


def bounds_of(atom: sp.Expr, domain: Domain, sign: Judge) -> Iterator[Range]:
    """Intervals that hold the atom. `sign` gives the possible signs of its parts."""
    base, exponent = base_and_exponent(atom)
    args = atom.args
    if isinstance(atom, sp.Symbol):
        yield (r := range_of(atom, domain))
        is_bounded = not (r.lower.is_infinite or r.upper.is_infinite)
        if r.bound_symbols and is_bounded:  # the order of its ends may not be provable
            yield interval(r.lower, sp.oo, r.lower_closed)
            yield interval(-sp.oo, r.upper, False, r.upper_closed)
    elif base is not atom and -1 not in sign(base):
        growth = {a * b for a in sign(base - 1) for b in sign(exponent)}
        touches = 0 in sign(atom)
        yield (
            interval(ONE, sp.oo, 0 in growth)
            if -1 not in growth
            else interval(ZERO, ONE if 1 not in growth else sp.oo, touches, 0 in growth)
        )
    elif (facts := facts_of(atom)).bounded:
        yield interval(*facts.image, not facts.open_image, not facts.open_image)
    elif isinstance(atom, (sp.Abs, sp.Max)):
        yield from (interval(a, sp.oo, True) for a in (args if len(args) > 1 else (args[0], -args[0])))
    elif isinstance(atom, sp.Min):
        yield from (interval(-sp.oo, a, False, True) for a in args)
    elif isinstance(atom, sp.floor):
        yield interval(args[0] - 1, args[0], False, True)
    elif isinstance(atom, sp.ceiling):
        yield interval(args[0], args[0] + 1, True)
    elif isinstance(atom, sp.polygamma) and args[0] in (0, 1) and sign(args[1]) == {1}:
        z = args[1]
        if args[0] == 0:
            yield interval(sp.log(z) - 1 / z, sp.log(z) - 1 / (2 * z))
        else:
            yield interval(1 / z + 1 / (2 * z**2), 1 / z + 1 / z**2)
    elif isinstance(atom, samples.SampleNode):
        yield from _sample_bounds(atom, domain, sign)
    elif not symbols(atom) and atom.is_NumberSymbol:
        lower = math.floor(float(atom) * _WIDTH.q) * _WIDTH
        yield interval(lower, lower + _WIDTH)


def _sample_bounds(node: sp.Expr, domain: Domain, sign: Judge) -> Iterator[Range]:
    if isinstance(node, (samples.Product, samples.SampleVariance, samples.Sorted)):
        return
    scale = node.size if isinstance(node, samples.Total) else ONE
    body = node.body
    if isinstance(body, Indicator):
        yield interval(ZERO, scale, True, True)
    elif isinstance(body, sp.Symbol) and not any(
        map(samples.columns, (r := range_of(body, domain)).bound_symbols)
    ):
        lower, upper = (end if end.is_infinite else end * scale for end in (r.lower, r.upper))
        empty = 0 in sign(scale)  # a sum of no terms is at both ends
        yield interval(lower, upper, r.lower_closed or empty, r.upper_closed or empty)
    if isinstance(node, samples.Aggregate):
        least, most = samples.Minimum(body, node.size), samples.Maximum(body, node.size)
        if node != least:
            yield interval(scale * least, sp.oo, True)
        if node not in (least, most):
            yield interval(-sp.oo, scale * most, False, True)
    if isinstance(node, (samples.Total, samples.Mean)) and body.is_Pow and body.exp == 2:  # Cauchy-Schwarz
        yield interval(node.func(body.base, node.size) ** 2 / scale, sp.oo, True)
