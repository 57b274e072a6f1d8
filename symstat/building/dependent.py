"""A joint density that does not factor: that of a chain, or a function of sums over the sample."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.terms import ONE, terms
from symstat.algebra.signs.deciding import decide, is_nonnegative
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.statistics.sums import expand_sums
from symstat.building.factoring import powers_in
from symstat.building.supports import narrowed
from symstat.building.validity import checked
from symstat.calculus.integration import total
from symstat.core.chains import Markov
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.errors import InputError, Undecided
from symstat.core.exchangeable import Exchangeable, ranges_of_sums
from symstat.core.experiment import INDEX
from symstat.core.law import Law
from symstat.core.nodes.neighbours import has_neighbours
from symstat.core.nodes.samples import Observation, Product, Total, columns, nodes
from symstat.core.outcomes import answer_or_none
from symstat.notation.lags import ChainScope
from symstat.notation.reading import read
from symstat.notation.scope import Scope

_NEIGHBOUR = re.compile(r"[A-Za-z]_?[{\[]\s*[a-z]\s*[-+−]\s*1\s*[}\]]")
_START = re.compile(r"(?:^|[;,])\s*[A-Za-z]+(?:_0|_\{0\}|\[0\])\s*=\s*([^;,]+)")


def reads_neighbours(source: object) -> bool:
    if isinstance(source, sp.Basic):
        places = {k.indices[0] for k in source.atoms(sp.Indexed)}
        return any(not k.is_number and k + 1 in places for k in places)
    return isinstance(source, str) and bool(_NEIGHBOUR.search(source))


def without_start(support: object) -> tuple[object, str | None]:
    """The support, and the value in its clause `x_0 = ...`."""
    if isinstance(support, str) and (found := _START.search(support)):
        return (support[: found.start()] + support[found.end() :]).strip(";, "), found[1]
    return support, None


def chain_from_joint(
    formula: Callable[[Scope], list[sp.Expr]],
    scope: Scope,
    ranges: tuple[Range, ...],
    size: sp.Expr,
    start: str | None,
    outer: Domain,
    theta: set[sp.Symbol],
) -> Markov:
    """The transition is the joint density of n observations over that of n - 1."""
    states, *others = ranges
    if others or states.bound_symbols & theta or not size.is_Symbol:
        raise Undecided(
            "A dependent joint density needs one variable, a fixed support, and a size such as n."
        )
    blank = Law.on(states, ONE)
    value = None if start is None else read(start, scope)
    if value is not None and (
        not isinstance(value, sp.Expr)
        or value.free_symbols & theta
        or not decide(states.relation(value), outer)
    ):
        raise InputError("x_0 must be a known point of the support. Otherwise write the factor of x_1 apart.")
    chain = Markov(size=size, states=states, start=blank if value is None else value, transition=blank)
    joint = formula(ChainScope(scope.names, (chain,)))[0]
    step, first, constant = _factors(joint, chain)
    growth = sp.powsimp(factor(normal(constant.xreplace({size: size + 1}) / constant, outer)))
    if growth.has(size):
        raise Undecided("The joint density {} was not found to be that of a chain.", joint)
    transition = _law(step * growth, states, outer.with_ranges(replace(states, symbol=chain.before)))
    if chain.first:
        opening = _law(first * constant.xreplace({size: ONE}), states, outer)
        return replace(chain, transition=transition, start=opening)
    _law(
        chain.at(step, 1).xreplace({Observation(chain.x, 1): chain.x}) * constant.xreplace({size: ONE}),
        states,
        outer,
    )
    return replace(chain, transition=transition)


def exchangeable_from_joint(
    joint: sp.Expr, ranges: tuple[Range, ...], size: sp.Expr, outer: Domain, theta: set[sp.Symbol]
) -> Exchangeable:
    """It is a density by induction, if it is for n = 1 and integrating out one observation lowers n."""
    states, *others = ranges
    joint = expand_sums(joint, outer.with_ranges(*ranges))
    plain = all(
        isinstance(k, Total) and not nodes(k.body) and not k.body.has(size, INDEX, *theta)
        for k in nodes(joint)
    )
    doubt = Undecided("The joint density {} is not of a kind that we can prove to be a density.", joint)
    if others or not plain or states.bound_symbols & {size, *theta} or not size.is_Symbol:
        raise doubt
    sums = ranges_of_sums(joint, sp.Dummy)
    _law(joint.xreplace({k: k.body for k in sums} | {size: ONE}), states, outer)
    now = joint.xreplace({k: r.symbol for k, r in sums.items()})
    then = joint.xreplace({k: r.symbol + k.body for k, r in sums.items()} | {size: size + 1})
    domain = outer.with_ranges(*sums.values())
    mass = answer_or_none(lambda: total(then, [states], domain))
    if mass is None or mass.conditions or not is_zero(mass.value - now, domain):
        raise doubt
    if not is_nonnegative(now, domain):
        raise doubt
    return Exchangeable(size=size, states=states, joint=joint)


def _law(density: sp.Expr, states: Range, outer: Domain) -> Law:
    work = Work()
    density, ranges = narrowed(sp.powsimp(density), (states,), outer)
    density = checked(density, ranges, outer, False, work)
    if work.conditions:
        raise Undecided("We cannot prove that the factor {} of the joint density is a density.", density)
    return Law(ranges, density)


def _factors(joint: sp.Expr, chain: Markov) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """The factor of each transition, that of the first observation, and the constant."""
    if columns(joint):
        raise InputError("In a joint density each observation has its number, inside a sum or a product.")
    x, running, single = chain.x, [], []
    for base, power in powers_in(joint, ONE):
        if isinstance(base, Product) and not nodes(power):
            running.append((base.body**power, base.body))
        elif nodes(base):
            single.append(base**power)
        else:
            for key, c in terms(power, lambda part: bool(nodes(part))).items():
                if isinstance(key, Total):
                    running.append((base ** (c * key.body), key.body))
                else:
                    single.append(base ** (c * key))
    step = sp.Mul(*(part for part, _ in running))
    first, constant = sp.Mul(*(part for part, body in running if not has_neighbours(body))), ONE
    for part in single:
        if nodes(part) == [last := Observation(x, chain.size)]:  # it telescopes over the transitions
            g = part.xreplace({last: x})
            step, first = step * g / g.xreplace({x: chain.before}), first * g
            constant *= g.xreplace({x: chain.start}) if isinstance(chain.start, sp.Expr) else ONE
        elif chain.first and nodes(part) == [Observation(x, 1)]:
            first *= part.xreplace({Observation(x, 1): x})
        else:
            constant *= part
    if nodes(sp.Tuple(step, first, constant)) or step.has(chain.size) or first.has(chain.size):
        raise Undecided("The joint density {} was not found to be that of a chain.", joint)
    return step, first, constant
