"""The shape of a posterior density: where it rises and falls, and its mode."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import depends_on, linear, product, split
from symstat.algebra.signs.conditions import require, require_nonzero
from symstat.algebra.signs.deciding import (
    NONNEGATIVE,
    NONPOSITIVE,
    decide,
    is_continuous,
    is_nonpositive,
    signs,
)
from symstat.algebra.signs.powers import factors, normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import roots
from symstat.calculus.pieces import at_most
from symstat.core.claims.bayes import NoMode
from symstat.core.derivation import Work
from symstat.core.domain import Range
from symstat.core.law import Law
from symstat.core.nodes.implicit import Argmax
from symstat.core.steps import Chain, Named, mapped
from symstat.estimation.mle.problem import extreme
from symstat.inference.bayes.laws import is_numeric
from symstat.inference.bayes.posterior import Posterior


@dataclass(frozen=True)
class Profile:
    """The slope of the log-density has the sign of `rise`.

    `way` is 1 or -1 when that never changes, and `falls` says that `rise` does not increase, so that there
    is one peak at most.
    """

    slope: sp.Expr
    rise: sp.Expr
    way: int
    falls: bool


def kernel_of(law: Law) -> sp.Expr:
    return split(law.density, depends_on(law.variable))[1]


def profile(law: Law) -> Profile | None:
    """None unless the density is positive and smooth on its range."""
    t, inside = law.variable, law.domain.over(law.support)
    if (
        law.discrete
        or law.atoms
        or is_numeric(law)
        or any(map(depends_on(t), calls(law.density, JUMPS + KINKS)))
    ):
        return None
    logarithm = normal(sp.log(kernel_of(law)), inside)
    if not is_continuous(logarithm, t, inside):
        return None
    slope = derivative(logarithm, t)
    rise = product((b, k) for b, k in factors(slope, inside).items() if not decide(b > 0, inside))
    rise = rise if slope != 0 else slope
    found = signs(rise, inside)
    way = -1 if found <= NONPOSITIVE else 1 if found <= NONNEGATIVE else 0
    falls = is_continuous(rise, t, inside) and is_nonpositive(derivative(rise, t), inside)
    return Profile(slope, rise, way, falls or is_nonpositive(derivative(slope, t), inside))


def centre_of(law: Law, shape: Profile) -> sp.Expr | None:
    """The point about which the density is symmetric, if that is its one peak."""
    t, r, inside = law.variable, law.support, law.domain.over(law.support)
    found = roots(shape.rise, t, inside) if shape.falls and shape.slope != 0 else None
    if not found or len(found) != 1 or r.lower.is_infinite != r.upper.is_infinite:
        return None
    centre = found[0][0]
    if not r.lower.is_infinite and not is_zero(r.lower + r.upper - 2 * centre, law.domain):
        return None
    return centre if is_zero(shape.slope + shape.slope.xreplace({t: 2 * centre - t}), inside) else None


def mode(law: Law, work: Work) -> sp.Expr:
    """Where the density, or the probability, is greatest."""
    r, shape = law.support, profile(law)
    if law.atoms:
        raise work.stuck("A law with both atoms and a density has no mode in one sense.")
    if shape and shape.slope == 0:
        raise work.refuse(NoMode(), "The density is constant on {}, so no point is its mode.", r)
    value = _closed_form(law, shape, work) if shape else None
    if value is None:
        work.note("Mode", "No formula gives the highest point of the density, so it is found numerically.")
        objective = kernel_of(law)
        value = Argmax.over(objective if r.values else sp.log(objective), [_closure(r)])[0]
    work.note("Mode", "", display=Chain(Named("mode"), value))
    return value


def _closed_form(law: Law, shape: Profile, work: Work) -> sp.Expr | None:
    t, r = law.variable, law.support
    if shape.way:
        constant = split(factor(shape.slope), depends_on(t))[0]
        require_nonzero(work, sp.numer(constant), law.domain, "or the density is constant")
        work.note("Mode", "The slope of the log-density, {}, keeps its sign on {}.", shape.slope, r)
        return r.upper if shape.way > 0 else r.lower
    if not shape.falls and (line := linear(shape.rise, t)) and decide(line[0] < 0, law.domain) is None:
        law = replace(law, domain=require(work, line[0] < 0, law.domain, "for one peak"))
    elif not shape.falls:
        return None
    found = roots(shape.rise, t, law.domain.over(r))
    if not found or len(found) != 1 or found[0][1] is not sp.true:
        return None
    value = found[0][0]
    for base, k in factors(value, law.domain).items():
        if k.is_negative and not decide(sp.Ne(base, 0), law.domain):
            work.require(sp.Ne(base, 0), "or the density has no peak")
    text = "The slope of the log-density is {}, which changes sign from positive to negative at {} only."
    work.note("Mode", text, shape.slope, value)
    if not decide(at_most(r.lower, value), law.domain):
        value = extreme(sp.Max, [r.lower, value])
    return value if decide(at_most(found[0][0], r.upper), law.domain) else extreme(sp.Min, [r.upper, value])


def joint_mode(found: Posterior, targets: Sequence[sp.Expr], work: Work) -> sp.Tuple:
    """Where the joint density of the parameters is greatest."""
    measure = found.measure
    if set(targets) != set(measure.theta) or measure.atoms:
        raise work.stuck("A joint mode is available for all the parameters, under a prior with no masses.")
    region = measure.region()
    objective = measure.stand_ins.spelled_out(sp.log(measure.kernel * region.gate))
    ranges = [_closure(mapped(r, measure.stand_ins.spelled_out)) for r in region.ranges]
    point = dict(zip((r.symbol for r in ranges), Argmax.over(objective, ranges), strict=True))
    value = sp.Tuple(*targets).xreplace(point)
    work.note("Mode", "The highest point of the joint density is found numerically.", display=value)
    return value


def _closure(r: Range) -> Range:
    if r.discrete:
        return r
    return replace(r, lower_closed=not r.lower.is_infinite, upper_closed=not r.upper.is_infinite)
