"""A density q(a) w(t) whose range ends at the parameter a: differentiate the mean in that end."""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, depends_on, from_terms, product, terms
from symstat.algebra.limits.asymptotics import leading, limit, limits, towards, trend
from symstat.algebra.signs.conditions import require
from symstat.algebra.signs.deciding import decide, is_continuous, is_nonzero
from symstat.algebra.signs.powers import factors, normal
from symstat.algebra.signs.zero import is_zero
from symstat.calculus.termwise import unevaluated
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.growth import TendsToZero
from symstat.core.nodes.unknown import UnknownFunction
from symstat.core.steps import Chain, Named
from symstat.estimation.information.differentiability import jumps, switches
from symstat.estimation.umvue.mean_equation import FINITE_MEAN, MeanEquation
from symstat.probability.laws.coordinates import over


def _separated(
    density: sp.Expr, params: list[sp.Symbol], variables: list[sp.Symbol], domain: Domain
) -> tuple[sp.Expr, sp.Expr] | None:
    """q, a function of the parameters, and w, a function of the variables."""
    unknown, random = depends_on(*params), depends_on(*variables)
    q, w = list[tuple[sp.Expr, sp.Expr]](), list[tuple[sp.Expr, sp.Expr]]()
    for base, k in factors(density, domain).items():
        if not unknown(base) and not random(base):
            parts = terms(k, unknown)
            w.append((base, parts.pop(ONE, sp.S.Zero)))
            k = from_terms(parts)
        (q if unknown(base) or unknown(k) else w).append((base, k))
    return None if random(product(q)) else (product(q), product(w))


def differentiate_in_the_end(p: MeanEquation) -> sp.Expr | None:
    r, theta, t = p.coordinate.support, p.parameter.symbol, p.coordinate.variable
    moving = [depends_on(theta)(end) for end in (r.lower, r.upper)]
    parts = (
        _separated(p.coordinate.density, [theta], [t], p.domain.over(r))
        if sum(moving) == 1 and not r.values
        else None
    )
    if parts is None or r.discrete != p.parameter.discrete:
        return None
    (q, w), side = parts, 1 if moving[1] else -1
    end, fixed = (r.upper, r.lower) if side == 1 else (r.lower, r.upper)
    a = sp.Dummy("a", **t.assumptions0)
    far = _far_end(end, fixed, p)
    if far is None:
        return None
    reach = Range(a, fixed if side == 1 else far, far if side == 1 else fixed, integer=r.integer)
    rewrite = p.in_terms_of(end, reach)
    if rewrite is None:
        return None
    whole, domain = rewrite(p.target / q), p.domain.over(reach)
    covered = replace(r, upper=a) if side == 1 else replace(r, lower=a)
    shown = Chain(unevaluated(sp.Function("W")(t) * w, covered, fresh=False), sp.powsimp(whole))
    text = "With {}, the mean of {} is the target if and only if"
    p.work.note("Truncation", text, Chain(a, end), Named("W", t), display=shown)
    if r.discrete:
        before = whole.xreplace({a: t - side})
        if not is_zero(whole.xreplace({a: fixed - side}), p.domain):
            before *= Indicator(side * (t - fixed) > 0)
        p.work.note("Truncation", "Take the difference at {} and the value next to it.", a)
        return (whole.xreplace({a: t}) - before) / w
    target = rewrite(p.target)
    if not _is_continuous(target, a, domain) or not _vanishes(whole, a, fixed, side, p.domain, p.work):
        gap = limit(whole, a, fixed, side, p.domain)
        if p.alone and gap is not None and is_nonzero(gap, p.domain):
            p.work.note(
                "Truncation", "An integral over a range that shrinks tends to 0, but this tends to {}.", gap
            )
            raise p.no_solution()
        return None
    p.work.note("Truncation", "That tends to 0 as the range shrinks, so differentiate it in {}.", a)
    return side * derivative(whole, a).xreplace({a: t}) / w


def _far_end(end: sp.Expr, fixed: sp.Expr, p: MeanEquation) -> sp.Expr | None:
    """How far the moving end goes, provided that it also comes as near as we like to the fixed one."""
    r = p.parameter
    ends = (
        [end.xreplace({r.symbol: v}) for v in (r.lower, r.upper)] if r.discrete else limits(end, r, p.domain)
    )
    for near, far in permutations(ends) if ends else ():
        if near == fixed or is_zero(near - fixed, p.domain):
            return far
    return None


def _is_continuous(f: sp.Expr, a: sp.Symbol, domain: Domain) -> bool:
    arms = f.xreplace({switch: sp.Dummy(real=True) for switch in calls(f, (Indicator, sp.sign))})
    return jumps(f, a, list(switches(f, a)), domain) == [] and is_continuous(arms, a, domain)


def _vanishes(f: sp.Expr, a: sp.Symbol, end: sp.Expr, side: int, domain: Domain, work: Work) -> bool:
    """Whether f tends to 0 at the end, under a condition if need be."""
    term = leading(f.xreplace(towards(a, end, side)), domain)
    if term is None and f.has(UnknownFunction):
        work.require(TendsToZero(f, a, end, sp.S(side)), FINITE_MEAN)
        return True
    if term is None:
        return False
    if term.coefficient == 0 or (way := trend(term, domain)) is not None:
        return bool(term.coefficient == 0 or way == -1)
    rate = leading(term.growth, domain) if term.growth != 0 else None
    needed = (rate.coefficient if rate else term.power) < 0
    if decide(needed, domain) is False or (term.growth != 0 and rate is None):
        return False
    require(work, needed, domain, FINITE_MEAN)
    return True


def differentiate_in_both_ends(
    target: sp.Expr, low: Law, high: Law, params: tuple[Range, ...], domain: Domain, work: Work
) -> sp.Expr | None:
    """For the two extremes: the target over q is a double integral over a < m < v < b."""
    theta = [r.symbol for r in params]
    a, b = (sp.Dummy(name, **c.variable.assumptions0) for name, c in (("a", low), ("b", high)))
    parts = _separated(
        low.density * high.density, theta, [low.variable, high.variable], over(domain, [low, high])
    )
    if parts is None or len(theta) != 2 or low.support.discrete or high.support.lower != low.variable:
        return None
    ends = sp.ImmutableMatrix([low.support.lower, high.support.upper])
    jacobian = ends.jacobian(theta).as_immutable()
    if depends_on(*theta)(jacobian) or factor(jacobian.det()) == 0:
        return None
    solved = jacobian.solve(sp.ImmutableMatrix([a, b]) - ends + jacobian * sp.ImmutableMatrix(theta))
    rule = dict(zip(theta, solved, strict=True))
    outer = domain.over(Range(a, sp.S.Zero if a.is_positive else -sp.oo))
    both = outer.over(Range(b, a))
    whole = normal((target / parts[0]).xreplace(rule), both)
    slope = derivative(whole, a)
    smooth = not any(switches(whole, a, b)) and all(is_continuous(whole, x, both) for x in (a, b))
    if not smooth or not all(_vanishes(f, b, a, 1, outer, work) for f in (whole, slope)):
        return None
    text = (
        "With {} and {}, the integral of W times {} over the triangle between them is {}. "
        "Differentiate in both ends."
    )
    work.note("Truncation", text, Chain(a, ends[0]), Chain(b, ends[1]), parts[1], whole)
    return -derivative(slope, b).xreplace({a: low.variable, b: high.variable}) / parts[1]
