"""Terms that contain estimates: that they have an integrable bound, and the slope of their mean."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, KINKS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ZERO, base_and_exponent, depends_on, terms
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import under
from symstat.algebra.signs.deciding import decide, is_nonzero
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.algebra.solve.equations import solutions
from symstat.calculus.pieces import with_sign
from symstat.core.experiment import Sample
from symstat.core.nodes.implicit import is_closed_form
from symstat.estimation.information.differentiability import switches
from symstat.estimation.large_samples.domination import Centre, is_dominated
from symstat.estimation.large_samples.pieces import Pieces


def require_dominated(x: Pieces, g: sp.Expr, centre: Centre, sample: Sample) -> None:
    """Without a bound one term can outweigh the rest, as in 1/(X - min(X)) or cosh(median(X)*X)."""
    if not is_dominated(x.work, g, centre, sample, x.domain):
        raise x.work.stuck("We cannot find an integrable bound on {} near the limit of the estimate.", g)
    x.domain = under(x.domain, x.work)


def with_signs(g: sp.Expr) -> sp.Expr:
    """With h/|h| as a sign."""
    return g.replace(lambda part: part.is_Mul, _with_signs)


def _with_signs(product: sp.Expr) -> sp.Expr:
    for part in product.args:
        base, k = base_and_exponent(part)
        if isinstance(base, sp.Abs) and not k.is_nonnegative:
            h = base.args[0]
            for other in product.args:
                if (ratio := factor(other / h)).is_number:
                    rest = (arg for arg in product.args if arg not in (part, other))
                    return sp.Mul(*rest, ratio, sp.sign(h), base ** (k + 1))
    return product


def continuous_value(x: Pieces, f: sp.Expr, y: sp.Symbol, point: sp.Expr) -> sp.Expr:
    """A density at a point where it is shown to be finite and continuous."""
    left: sp.Expr | None
    right: sp.Expr | None
    if not any(map(depends_on(y), calls(f, JUMPS))):
        left = right = normal(f.xreplace({y: point}), x.domain)
    elif is_closed_form(point):
        left, right = (limit(f, y, point, side, x.domain) for side in (1, -1))
    else:
        raise x.work.stuck("We cannot tell on which piece of the density {} lies.", point)
    if (
        left is None
        or right is None
        or not is_zero(left - right, x.domain)
        or any(p.base == 0 for p in left.atoms(sp.Pow))
    ):
        raise x.work.stuck("The density is not known to be finite and continuous at {}.", point)
    return left


def mean_slope(x: Pieces, g: sp.Expr, u: sp.Symbol, centre: Centre, sample: Sample) -> sp.Expr:
    """The derivative of E g(X, u) at the centre: the mean derivative, and the mass that crosses each jump."""
    turns = list(switches(g, u))
    if calls(g, (sp.floor, sp.ceiling)) or (turns and any(r.discrete for r in sample.support)):
        raise x.work.stuck("{} has a kink or jump that may fall on a value of positive probability.", g)
    if any(not depends_on(*sample.variables)(turn) for _, turn in turns):
        raise x.work.stuck("{} may not be smooth at the limit.", g)
    for _, turn in turns:  # a switch that turns for every observation at once is a kink of the mean too
        weights = terms(turn.xreplace(centre), depends_on(*sample.variables)).values()
        if all(is_zero(c, x.domain) for c in weights):
            raise x.work.stuck("{} is not smooth at the limit.", g)
        if not any(is_nonzero(c, x.domain) for c in weights):
            x.require_nonzero(sp.Add(*(c**2 for c in weights)), "so that the terms are smooth at the limit")
    for h in (g, derivative(g, u)):
        require_dominated(x, h, centre, sample)
    value = x.mean(derivative(g, u).xreplace(centre), sample)
    if all(isinstance(switch, KINKS) for switch, _ in turns):
        return value
    if len(sample.support) > 1:
        raise x.work.stuck("We cannot follow the jumps of {} in several variables.", g)
    (r,), domain, crossed = sample.support, x.domain.with_ranges(*sample.support), ZERO
    while turns:
        turn, y = turns[0][1], r.symbol
        same = [(s, way) for s, h in turns for way in (1, -1) if is_zero(turn - way * h, domain)]
        turns = [(s, h) for s, h in turns if s not in dict(same)]
        above = below = g
        for switch, way in same:
            above, below = with_sign(above, switch, way), with_sign(below, switch, -way)
        points = solutions(turn.xreplace(centre), y, domain)
        if points is None:
            raise x.work.stuck("We cannot find where {} jumps.", g)
        flow = (above - below) * derivative(turn, u) / abs(derivative(turn, y))
        for point in points:
            if not decide(sp.Or(point < r.lower, point > r.upper), x.domain):
                x.require(sp.And(point > r.lower, point < r.upper), "so that the jump is inside the support")
                at = normal(flow.xreplace(centre).xreplace({y: point}), x.domain)
                if at.has(sp.nan, sp.zoo):
                    raise x.work.stuck("We cannot tell how much mass crosses the jump at {}.", point)
                crossed += at * continuous_value(x, sample.density, y, point)
    return factor(value + x.averaged(crossed, sample))
