"""Groups that move the data and the parameters together, and leave the model as it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import sympy as sp

from symstat.algebra.derivative import derivative
from symstat.algebra.powers import normal
from symstat.algebra.rational import factor
from symstat.algebra.special import calls
from symstat.algebra.terms import ONE, ZERO, cached, holding, linear, order_key, symbols
from symstat.algebra.zero import is_zero, witness
from symstat.core.domain import Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.samples import Observation, at_columns, map_nodes, observed

SHIFT, STRETCH = sp.Dummy("c", real=True), sp.Dummy("c", positive=True)
Rule = dict[sp.Symbol, sp.Expr]
_POWERS = (
    ONE,
    sp.S.Half,
    -ONE,
    -sp.S.Half,
)  # beside a location, a scale may be a variance, a rate or a precision


@dataclass(frozen=True)
class Group:
    """If the data have the parameters theta, then `data` of them have `parameters` of theta, for each c."""

    kind: Literal["location", "scale"]
    theta: sp.Symbol
    data: Rule
    parameters: Rule

    def moved(self, statistic: sp.Basic) -> sp.Basic:
        """The statistic of the moved data."""

        def move(node: sp.Expr) -> sp.Expr:
            body = at_columns(node.body, self.data)
            return (
                observed(body, node.index)
                if isinstance(node, Observation)
                else node.func(body, *node.args[1:])
            )

        return map_nodes(statistic, move)


@cached
def groups(e: Experiment) -> tuple[Group, ...]:
    """A group for each parameter proved a location or a scale. A scale may stretch the locations too."""
    if any(r.discrete for s in e.samples for r in s.support):
        return ()
    shifts = [g for r in e.params if _is_line(r) and (g := _group(e, "location", r.symbol, []))]
    found = list(shifts)
    for r in filter(_is_half_line, e.params):
        carried = [g.theta for g in shifts]
        options = (_group(e, "scale", r.symbol, along) for along in ([[], carried] if carried else [[]]))
        found += [g] if (g := next(filter(None, options), None)) else []
    return tuple(found)


def is_proved_neither(e: Experiment) -> bool:
    """Whether the one parameter is proved to be neither a location nor a scale of the data as they stand."""
    (r,) = e.params
    if any(q.discrete for s in e.samples for q in s.support):
        return not r.discrete  # a fixed countable set does not survive every shift or stretch
    tries = [(r.symbol + SHIFT, lambda x: x + SHIFT)] * _is_line(r)
    tries += [(r.symbol * STRETCH, lambda x: x * STRETCH)] * _is_half_line(r)
    return all(
        any(
            witness(gap, e.full_domain)
            for s in e.samples
            for gap in _gaps(s, {x: g(x) for x in s.variables}, {r.symbol: new})
        )
        for new, g in tries
    )


def _is_line(r: Range) -> bool:
    return not r.discrete and (r.lower, r.upper) == (-sp.oo, sp.oo)


def _is_half_line(r: Range) -> bool:
    return not r.discrete and (r.lower, r.upper) == (0, sp.oo) and not r.lower_closed


def _group(
    e: Experiment, kind: Literal["location", "scale"], theta: sp.Symbol, along: list[sp.Symbol]
) -> Group | None:
    new = theta + SHIFT if kind == "location" else theta * STRETCH
    for power in _POWERS if along else (ONE,):
        parameters = {theta: new, **{t: t * STRETCH**power for t in along}}
        data: Rule = {}
        for sample in e.samples:
            rules = (r for r in _candidates(sample, e, kind, parameters) if _keeps(sample, e, r, parameters))
            if (rule := next(rules, None)) is None:
                break
            data |= rule
        else:
            return Group(kind, theta, data, parameters)
    return None


def _candidates(sample: Sample, e: Experiment, kind: str, parameters: Rule) -> Iterator[Rule]:
    """Shifts and stretches of the data, at the speed that a bound or the density calls for."""
    c, unit = (SHIFT, 0) if kind == "location" else (STRETCH, 1)
    xs, fixed = sample.variables, holding(*sample.variables, *e.theta)

    def rate(expr: sp.Expr) -> sp.Expr:
        return derivative(expr.xreplace(parameters), c).xreplace({c: sp.S(unit)})

    def shifted(speed: sp.Expr) -> Rule:
        return {x: x + speed * (c if kind == "location" else sp.log(c)) for x in xs}

    def stretched(speed: sp.Expr, centre: sp.Expr = ZERO) -> Rule:
        return {
            x: centre + (x - centre) * (sp.exp(speed * c) if kind == "location" else c**speed) for x in xs
        }

    if symbols(sample.density).union(*(r.bound_symbols for r in sample.support)).isdisjoint(parameters):
        yield {}
    yield shifted(ONE) if kind == "location" else stretched(ONE)
    f = sample.density
    ends = [
        end for r in sample.support for end in (r.lower, r.upper) if not symbols(end).isdisjoint(parameters)
    ]
    pulls = [(shifted, sp.Add(*(derivative(f, x) for x in xs)), ONE)]
    for centre in _centres(sample, e):
        pull = sp.Add(*((x - centre) * derivative(f, x) + f for x in xs))
        pulls.append((partial(stretched, centre=centre), pull, ends[0] - centre if ends else ONE))
    for action, pull, reach in pulls:
        top, bottom = (rate(ends[0]), reach) if ends else (-rate(f), pull)
        if not is_zero(bottom, e.full_domain):
            speed = factor(normal(top / bottom, e.full_domain))
            if speed.has(sp.sign, sp.Abs):
                speed = factor(speed.replace(sp.sign, lambda z: abs(z) / z))
            if not fixed(speed):
                yield action(speed)


def _centres(sample: Sample, e: Experiment) -> list[sp.Expr]:
    """The known points about which the data might be stretched."""
    r, unknown = sample.support[0], holding(*e.theta, *sample.variables)
    lines = (linear(part, r.symbol) for part in sorted(calls(sample.density, sp.Add), key=order_key))
    points = [ZERO, r.lower, r.upper, *(-line[1] / line[0] for line in lines if line and line[0] != 0)]
    return [
        p for p in dict.fromkeys(map(factor, filter(lambda p: not p.is_infinite, points))) if not unknown(p)
    ]


def _keeps(sample: Sample, e: Experiment, data: Rule, parameters: Rule) -> bool:
    return all(is_zero(gap, e.full_domain) for gap in _gaps(sample, data, parameters))


def _gaps(sample: Sample, data: Rule, parameters: Rule) -> Iterator[sp.Expr]:
    """What is 0 if the moved data have the support and the density of the moved parameters."""
    both = data | parameters
    for r in sample.support:
        for end in (r.lower, r.upper):
            if not end.is_infinite:
                yield r.symbol.xreplace(data).xreplace({r.symbol: end}) - end.xreplace(both)
    jacobian = sp.Mul(*(derivative(new, x) for x, new in data.items()))
    yield sample.density.xreplace(both) * jacobian - sample.density
