"""Where a slope changes sign from plus to minus, with the proof that it does so once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.size import size
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, product, symbols, terms, times
from symstat.algebra.signs.deciding import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, is_continuous
from symstat.algebra.signs.powers import factors
from symstat.core.nodes.samples import nodes
from symstat.estimation.mle.problem import Constraint, Maximisation, Section, extreme
from symstat.estimation.systems import is_buried


@dataclass(frozen=True)
class Crossing:
    """The slope has the sign of `core`, which is positive below `root` and negative above it.

    `room(end)` is positive only if the root is above that end of the section, and negative only if below.
    """

    core: sp.Expr
    root: sp.Expr
    needs: list[sp.Basic]
    room: Callable[[sp.Expr], sp.Expr]
    quadratic: bool = False


def signed_core(
    slope: sp.Expr, theta: sp.Symbol, problem: Maximisation
) -> tuple[sp.Expr, list[sp.Basic]] | None:
    """The factors that decide the sign of the slope, and what the others need in order to be positive."""
    core, needs = [], []
    for base, k in factors(slope, problem.domain).items():
        found = problem.signs(base)
        if found == POSITIVE:
            continue
        if found <= NONNEGATIVE or k.is_even:
            more = problem.needs(base if found <= NONNEGATIVE else base**2)
            isolated = k.is_positive and base.is_polynomial(theta) and symbols(base) == {theta}
            if more is None and not isolated:
                return None
            needs += more or []
        elif k.is_odd and (k > 0 or found == NEGATIVE or not problem.moves(base)):
            core.append((base, ONE))
        else:
            return None
    return product(core), needs


def crossing(core: sp.Expr, section: Section, problem: Maximisation) -> Crossing | None:
    """For a core that is linear or quadratic in a monotone function of the unknown."""
    theta = section.theta
    parts = terms(core, depends_on(theta))
    constant = parts.pop(ONE, ZERO)
    if not parts or any(nodes(key) for key in parts) or is_buried(theta, core):
        return None
    keys = sorted(parts, key=size)
    if len(keys) == 1:
        return _linear(core, keys[0], parts[keys[0]], constant, section, problem)
    if len(keys) == 2:
        for u, square in (keys, keys[::-1]):
            if times(u, u) == square:
                return _quadratic(core, u, (parts[square], parts[u], constant), section, problem)
        if constant == 0 and problem.proves(keys[0], strict=True):
            return _linear(core, keys[1] / keys[0], parts[keys[1]], parts[keys[0]], section, problem)
    weights = {key: factor(c / parts[keys[0]]) for key, c in parts.items()}
    if all(w.is_Rational for w in weights.values()):
        u = sp.Add(*(key * w for key, w in weights.items()))
        return _linear(core, u, parts[keys[0]], constant, section, problem)
    return None


def _direction(u: sp.Expr, theta: sp.Symbol, problem: Maximisation) -> int | None:
    if u == theta:
        return 1
    way = {POSITIVE: 1, NEGATIVE: -1}.get(problem.signs(derivative(u, theta)))
    return way if way and is_continuous(u, theta, problem.domain) else None


def _linear(
    core: sp.Expr, u: sp.Expr, b: sp.Expr, c: sp.Expr, section: Section, problem: Maximisation
) -> Crossing | None:
    """The core is b u + c. If it rises, the maximum can only be at an end, and so at a closed one."""
    way = _direction(u, section.theta, problem)
    if way is None or not (section.is_open or problem.proves(-way * b)):
        return None
    if (needs := problem.needs(-way * b)) is None:
        return None
    problem, level = problem.granting(needs), factor(-c / b)
    found = problem.inverse(u, section.theta, level)
    if (found is None or found[1]) and not section.is_open and not section.integer:
        # u may never take that level, and then the root is as good as at a closed end.
        for ends, side in ((section.lower, way), (section.upper, -way)):
            reached = [u.xreplace({section.theta: end.value}) for end in ends if end.closed]
            if reached := [r for r in reached if r.is_real and not problem.proves(side * (level - r))]:
                level = extreme(sp.Max if side > 0 else sp.Min, [level, *reached])
        nearer = problem.inverse(u, section.theta, level)
        found = nearer if nearer and (found is None or len(nearer[1]) < len(found[1])) else found
    if found is None:
        return None
    root, more = found
    return Crossing(core, root, needs + more, lambda end: root - end)


def _quadratic(
    core: sp.Expr, u: sp.Expr, coefficients: tuple[sp.Expr, ...], section: Section, problem: Maximisation
) -> Crossing | None:
    """A quadratic that is at least 0 below the section and at most 0 above it falls through 0 once."""
    theta, (a, b, c) = section.theta, coefficients
    way = _direction(u, theta, problem)
    if way is None or any(map(problem.moves, coefficients)):
        return None
    u, b = way * u, way * b

    def at(end: sp.Expr) -> sp.Expr | None:
        level = u.xreplace({theta: end})
        return None if level.has(sp.oo, -sp.oo, sp.zoo, sp.nan) else factor(a * level**2 + b * level + c)

    def anchored(ends: tuple[Constraint, ...], side: int) -> bool:
        values = [at(end.value) for end in ends]
        if problem.proves(side * u):
            values.append(c)  # the value at u = 0, which is beyond the section on this side
        return any(value is not None and problem.proves(side * value) for value in values)

    lead = problem.signs(a)
    below, above = (anchored(section.lower, 1), anchored(section.upper, -1))
    if not ((below or lead <= NONNEGATIVE) and (above or lead <= NONPOSITIVE) and (below or above)):
        return None
    needs = problem.needs(a if lead <= NONNEGATIVE else -a if lead <= NONPOSITIVE else a**2)
    if needs is None:
        return None
    level = (-b - sp.sqrt(factor(b**2 - 4 * a * c))) / (2 * a)
    if (found := problem.granting(needs).inverse(u, theta, level)) is None:
        return None
    root, more = found

    def room(end: sp.Expr) -> sp.Expr:
        value = at(end)
        return root - end if value is None or value == 0 else value

    return Crossing(core, root, needs + more, room, quadratic=True)
