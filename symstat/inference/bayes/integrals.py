"""Integrals over the ranges of parameters: worked out, left standing, or worked out in part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import (
    ONE,
    ZERO,
    base_and_exponent,
    depends_on,
    split,
    substituted,
)
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import is_positive
from symstat.algebra.statistics.support import interior
from symstat.calculus.integration import iterated, total
from symstat.calculus.termwise import unevaluated
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.nodes.implicit import is_closed_form
from symstat.core.nodes.samples import nodes
from symstat.core.steps import mapped


def over_ranges(
    g: sp.Expr, kernel: sp.Expr, ranges: Sequence[Range], domain: Domain, prove: bool = False
) -> Derivation[sp.Expr]:
    """As `iterated`, or with `prove` as `total`, where a real parameter may run over the whole numbers."""
    integrate = total if prove else iterated
    whole = {
        r.symbol: sp.Dummy(r.symbol.name, integer=True, nonnegative=r.lower.is_nonnegative or None)
        for r in ranges
        if r.integer and not r.symbol.is_integer
    }
    ranges, work = [interior(r.xreplace(whole)) for r in ranges], Work()
    g, kernel = g.xreplace(whole), kernel.xreplace(whole)
    found = (
        integrate(g, ranges, domain, [kernel]) if len(ranges) == 1 else integrate(g * kernel, ranges, domain)
    )
    if len(ranges) > 1 and not is_closed_form(found.value) and under(domain, found) != domain:
        work.use(found, steps=False)
        found = integrate(g * kernel, ranges, under(domain, found))
    return work.done(work.use(found))


def as_integral(f: sp.Expr, ranges: Sequence[Range]) -> sp.Expr:
    for r in reversed(ranges):
        if r.values is not None:
            f = sp.Add(*(substituted(f, {r.symbol: value}) for value in r.values))
        else:
            constant, f = split(f, depends_on(r.symbol))
            f = constant * unevaluated(f, r)
    return f


def with_statistics(
    f: sp.Expr, ranges: Sequence[Range], domain: Domain, e: Experiment
) -> Derivation[sp.Expr]:
    """A parameter that is in no statistic may still be integrated out, as the scale of a Weibull law."""
    plain = Derivation(as_integral(f, ranges))
    if not ranges or any(map(depends_on(ranges[-1].symbol), nodes(f))):
        return plain
    *outer, last = ranges
    hidden = {
        node: sp.Dummy("T", **{"positive" if is_positive(node, e.full_domain) else "real": True})
        for node in nodes(f)
    }
    spans = [Range(t, ZERO) if t.is_positive else Range(t) for t in hidden.values()]
    inside = reduce(Domain.over, map(interior, (*outer, *spans)), domain)
    found = over_ranges(ONE, f.xreplace(hidden), [last], inside)
    varies = depends_on(*(r.symbol for r in (*outer, *spans)))
    if not is_closed_form(found.value) or any(varies(c.relation) for c in found.conditions):
        return plain
    back = {t: node for node, t in hidden.items()}
    steps = tuple(mapped(step, lambda part: part.xreplace(back)) for step in found.steps)
    powers = map(base_and_exponent, sp.Mul.make_args(joined(found.value)))
    value = sp.Mul(*(base ** factor(k) for base, k in powers)).xreplace(back)
    return replace(found, value=as_integral(value, outer), steps=steps)


def joined(kernel: sp.Expr) -> sp.Expr:
    """With one power of each base, so that a factor of the prior is not multiplied out."""
    exponents: dict[sp.Expr, sp.Expr] = {}
    for base, k in map(base_and_exponent, sp.Mul.make_args(kernel)):
        exponents[base] = exponents.get(base, ZERO) + k
    return sp.Mul(*(base**k for base, k in exponents.items()))
