"""An observation with atoms, as an increasing function of a continuous one: each atom is a flat stretch."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symstat.algebra.signs.powers import normal
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment
from symstat.core.formulas import Formula
from symstat.core.fresh import fresh_name
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.samples import (
    Maximum,
    Minimum,
    Observation,
    OrderStatistic,
    Variable,
    at_columns,
    columns,
    map_nodes,
)
from symstat.core.steps import Chain, Named


def without_atoms(e: Experiment, w: Formula, work: Work) -> tuple[Experiment, Formula]:
    """Continuous observations, and the function of them that has the law of `w`."""
    samples, values = list(e.samples), {}
    for place, sample in enumerate(e.samples):
        if sample.atoms:
            u = Variable(fresh_name("uvw", e.full_domain.with_ranges(*samples[place - 1].support)), real=True)
            (x,), (law, value) = sample.variables, _stretched(sample.law, u, e.domain)
            samples[place], values[x] = sample.with_density(law.density, law.ranges), (u, value)
            text = "Spread each atom over an interval of length 1. Then {} = {}, where on {} the density is"
            work.note("Atoms", text, x, value, law.support, display=Chain(Named("f", u), law.density))

    def moved(node: sp.Expr) -> sp.Expr:
        body, *rest = node.args
        if body in values and isinstance(node, (Observation, Minimum, Maximum, OrderStatistic)):
            u, value = values[body]
            return value.xreplace({u: node.func(u, *rest)})
        return node.func(at_columns(body, {x: values[x][1] for x in columns(body) & values.keys()}), *rest)

    return replace(e, samples=tuple(samples)), map_nodes(w, moved) if values else w


def _stretched(law: Law, u: sp.Symbol, domain: Domain) -> tuple[Law, sp.Expr]:
    r, parts = law.support, []
    shift = -sp.Integer(law.atoms[0][0] == r.lower)  # so that the values just above that end keep their place
    start, lower, value = r.lower, r.lower + shift, u - shift
    for point, mass in (*law.atoms, (r.upper, sp.S.Zero)):
        if point != start:
            parts.append((law.density.xreplace({r.symbol: u - shift}), start + shift, point + shift))
        if mass != 0:
            parts.append((mass, point + shift, point + shift + 1))
            if point == r.lower:
                value = sp.Max(u, point)
            elif point == r.upper:
                value = sp.Min(value, point)
            else:
                value -= sp.Min(sp.Max(u - point - shift, 0), 1)
            start, shift = point, shift + 1
    upper = r.upper + shift
    density = sp.Add(*(f * Indicator(sp.And(a == lower or u > a, b == upper or u <= b)) for f, a, b in parts))
    span = Range(u, lower, upper)
    return Law.on(span, normal(density, domain.over(span))), value
