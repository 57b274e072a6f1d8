"""Unbiased estimators where the mass of an atom is a parameter of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ZERO, coefficients, depends_on, linear
from symstat.algebra.signs.deciding import assuming, decide
from symstat.algebra.statistics.support import interior
from symstat.core.derivation import Derivation, Work
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import Mean, Total, map_nodes, nodes
from symstat.core.outcomes import answer_or_none
from symstat.core.steps import Chain


def given_the_count(
    e: Experiment, target: sp.Expr, umvue: Callable[[Experiment, sp.Expr], Derivation[sp.Basic]], work: Work
) -> sp.Expr | None:
    """The M observations off the atom are a sample of the rest of the law, and M is Binomial(n, q).

    So q^k g has the estimator M(M - 1).../(n(n - 1)...), with k factors, times that of g from the M.
    """
    sample, *others = e.samples
    if others or len(sample.atoms) != 1 or sample.covariates:
        return None
    ((point, mass),), (x,), n = sample.atoms, sample.variables, sample.size
    own = [p for p in e.theta if mass.has(p)]
    line = linear(1 - mass, own[0]) if len(own) == 1 else None
    rest = factor(sample.law.density / (1 - mass))
    q, m = sp.Dummy("q", positive=True), sp.Dummy("m", integer=True, positive=True)
    parts = line and coefficients(sp.expand(target.xreplace({own[0]: (q - line[1]) / line[0]})), q)
    params = tuple(r for r in e.params if r.symbol not in own)
    if not parts or rest.has(*own) or any(r.bound_symbols & {*own} for r in params):
        return None
    y = type(x)(x.name, **({"positive": True} if x.is_nonnegative else {"real": True}))
    spread = sample.with_density(rest.xreplace({x: y}), (replace(interior(sample.support[0]), symbol=y),))
    off, smaller = Indicator(sp.Eq(x, point)), replace(e, samples=(replace(spread, size=m),), params=params)
    count, value = n - Total(off, n), ZERO

    def in_data(node: sp.Expr) -> sp.Expr:
        body = node.args[0].xreplace({y: x})
        there = body.xreplace({x: point})
        finite = there.is_finite and there.is_real
        whole = (
            Total(body, n) - there * Total(off, n) if finite else Total(body * Indicator(sp.Ne(x, point)), n)
        )
        return whole / m if isinstance(node, Mean) else whole

    for k, g in enumerate(parts):
        if depends_on(*e.theta)(g):
            found = answer_or_none(partial(umvue, smaller, g)) if k else None
            enough = assuming(smaller.domain, m >= k)
            if not found or not all(decide(c.relation, enough) for c in found.conditions):
                return None
            if not isinstance(found.value, sp.Expr) or not all(
                isinstance(s, (Total, Mean)) for s in nodes(found.value)
            ):
                return None
            text = "The {} observations off the atom have the density {}. From them, {} is estimated by {}."
            work.note("Conditioning", text, m, rest, g, found.value)
            g = map_nodes(found.value, in_data).xreplace({m: count}) * Indicator(count >= k)
        if g != 0:
            work.require(n >= k)
            value += g * sp.Mul(*((count - j) / (n - j) for j in range(k)))
    text = "The number off the atom, {}, is binomial, and its factorial moments give the powers of {}."
    work.note("Binomial count", text, Chain(m, count), 1 - mass)
    return factor(value) if value.is_Add else value
