"""Whether a weight times the likelihood has an integral over one parameter, for almost every sample.

The likelihood has total 1 over the data. So, by Tonelli's theorem, the product can diverge only where the
weight does: at an end of the range or at a pole. There the observations' tails are multiplied, each according
to the part of the support that the observation lies in.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, order_key, substituted
from symstat.algebra.limits.asymptotics import (
    Leading,
    S,
    dominating,
    integrable,
    leading,
    limit,
    towards,
    trend,
)
from symstat.algebra.signs.conditions import plainly, require_nonzero
from symstat.algebra.signs.deciding import assuming, decide, is_continuous, is_nonzero
from symstat.algebra.solve.equations import solutions
from symstat.algebra.statistics.sums import total
from symstat.algebra.statistics.support import data_domain, interior, possible, separates
from symstat.core.claims.general import NotIntegrable
from symstat.core.derivation import Work
from symstat.core.domain import Domain, Range
from symstat.core.experiment import Experiment, Sample
from symstat.core.nodes.functions import Indicator, NormalCDF, NormalPDF
from symstat.core.nodes.samples import columns
from symstat.estimation.large_samples.domination import without_absolute_values
from symstat.estimation.plug_in import definedness

_WITHOUT_POLES = (Indicator, NormalCDF, NormalPDF, sp.exp, sp.sin, sp.cos, sp.atan, sp.Abs, sp.sign, sp.floor)
_MOST_VALUES = 8  # of a column that is taken value by value

Split = Sequence[sp.Basic]  # statements on one observation, of which just one is true


@dataclass(frozen=True)
class _Cell:
    """The leading term of the density, for an observation that meets `statement`."""

    statement: sp.Basic
    tail: Leading
    domain: Domain


@dataclass(frozen=True)
class _Verdict:
    """The integral converges if `need` is true. It `diverges` only if that is proved for all data."""

    need: sp.Basic
    diverges: bool = False


def require_integrable(
    work: Work, e: Experiment, weight: sp.Expr, whole: Range, allowed: Range, reason: str
) -> None:
    """Require what the integral over `whole` needs, or refuse with `NotIntegrable`, or raise `Undecided`.

    The likelihood is 0 outside `allowed`, whose ends may be statistics.
    """
    theta, domain, doubts = whole.symbol, data_domain(e), []
    inner = poles(weight, whole, domain)
    if inner is None:
        raise work.stuck("We could not find the poles of {}.", weight)
    for pole in (pole for pole in inner if pole.has(sp.I)):
        require_nonzero(work, sp.im(pole), domain, reason)
    inner = [pole for pole in inner if not pole.has(sp.I)]
    ends = [(whole.lower, 1), (whole.upper, -1)]
    ends = [(end, side) for end, side in ends if end.is_infinite or not whole.discrete]
    for point, side in (*ends, *((pole, side) for pole in inner for side in (1, -1))):
        reached = _is_reached(point, side, allowed, domain)
        if reached is False:
            continue
        verdict = _near(e, weight, towards(theta, point, side), domain)
        if verdict.diverges and reached and all(separates(need, e) for need in possible(e)):
            text = "As {} tends to {}, the likelihood does not fall fast enough to offset {}."
            work.note("Comparison test", text, theta, point, weight)
            claim = NotIntegrable(
                sp.Integral(weight * sp.Function("L")(theta), (theta, whole.lower, whole.upper))
            )
            raise work.refuse(claim, "The integral diverges at {}.", point)
        if verdict.need is sp.false:
            doubts.append(point)
        for need in sp.And.make_args(verdict.need):
            work.require(need, reason)
    if doubts:
        text = "We could not show that {} times the likelihood has an integral near {}."
        raise work.stuck(text, weight, doubts[0])
    text = "For almost every sample, {} times the likelihood is integrable at each end and at any pole."
    work.note("Comparison test", text, weight, routine=True)


def poles(weight: sp.Expr, r: Range, domain: Domain) -> list[sp.Expr] | None:
    """Every point inside the range near which the weight may be unbounded, and some complex ones."""
    if r.discrete:
        return []
    theta, inside, found = r.symbol, domain.with_ranges(interior(r)), []
    for call in filter(depends_on(theta), calls(weight, sp.Function)):
        if not isinstance(call, (*_WITHOUT_POLES, sp.log)) and not is_continuous(call, theta, inside):
            return None
    for need in filter(depends_on(theta), definedness(weight, inside)):
        if need.rel_op == ">=" or decide(need, inside):  # a root is bounded
            continue
        base = need.lhs - need.rhs
        points = solutions(base.args[0] if isinstance(base, sp.Abs) else base, theta, domain)
        if points is None:
            return None
        found += [p for p in points if p.has(sp.I) or decide(interior(r).relation(p), domain) is not False]
    return list(dict.fromkeys(found))


def _is_reached(point: sp.Expr, side: int, allowed: Range, domain: Domain) -> bool | None:
    """Whether the values just to this side of the point are allowed, whatever the data."""
    near, far = (allowed.lower, allowed.upper) if side == 1 else (allowed.upper, allowed.lower)
    if point == near:
        return True
    if point.is_infinite:
        return False
    if not all(decide(need, domain) for need in definedness(point, domain)):
        return None  # for some constants it may be no real number
    gaps = [side * gap for gap, end in ((point - near, near), (far - point, far)) if not end.is_infinite]
    if any(decide(gap < 0, domain) for gap in gaps):
        return False
    return all(decide(gap > 0, domain) for gap in gaps) or None


def _near(e: Experiment, weight: sp.Expr, path: dict[sp.Symbol, sp.Expr], domain: Domain) -> _Verdict:
    """Convergence along one path to an end or a pole."""
    jacobian = derivative(path[e.theta[0]], S)
    along = weight.xreplace(path) * jacobian
    exact = leading(along, domain)
    if (own := exact or dominating(along, domain)) is None:
        return _Verdict(sp.false)
    enough = integrable(own, domain)
    alone = sp.false if enough is None else plainly(enough, domain)
    if alone is sp.true:
        return _Verdict(sp.true)
    samples = []
    for sample in e.samples:
        if (
            cells := _cells(sample.density.xreplace(path), list(_splits(sample, e)), sp.true, domain)
        ) is None:
            return _Verdict(alone)
        samples.append((sample, cells))
    both = _product(own, samples, domain)
    if both is None:
        return _Verdict(alone)
    need = alone if both.need is sp.false else both.need
    return _Verdict(need, both.diverges and exact is not None and is_nonzero(own.coefficient, domain))


def _splits(sample: Sample, e: Experiment) -> Iterator[Split]:
    """Ways to divide the observations, so that the tail may have one form in each part."""
    for gate in sorted(calls(sample.density, Indicator), key=order_key):
        if not depends_on(*e.theta)(gate):
            yield gate.condition, sp.Not(gate.condition).to_nnf()
    ranges = (*sample.covariates, *sample.support)
    listed = {
        r: values
        for r in ranges
        if not depends_on(*e.theta)(r.packed()) and (values := r.points(_MOST_VALUES))
    }
    yield from ([sp.Eq(r.symbol, value) for value in values] for r, values in listed.items())
    unlisted = [r for r in ranges if r not in listed]
    ends = [(r, end) for r in unlisted if r.discrete for end in (r.lower, r.upper) if end.is_finite]
    unbounded = [r for r in unlisted if not (r.discrete and r.lower.is_finite)]
    for r, cut in (*((r, ZERO) for r in unbounded), *ends, *((r, ONE) for r in unbounded)):
        if not depends_on(*e.theta)(cut):
            on_it = [sp.Eq(r.symbol, cut)] if r.discrete or r in sample.covariates else []  # else no mass
            yield r.symbol < cut, *on_it, r.symbol > cut


def _cells(density: sp.Expr, splits: list[Split], statement: sp.Basic, domain: Domain) -> list[_Cell] | None:
    """Divide until each part has a leading term that is not 0, and whose growth has one sign."""
    tail = leading(density := without_absolute_values(density, domain), domain)
    if tail is not None and tail.growth != 0 and trend(replace(tail, power=ZERO, logs=ZERO), domain) != -1:
        tail = None
    if tail is not None and (tail.coefficient == 0 or is_nonzero(tail.coefficient, domain)):
        return [_Cell(statement, tail, domain)]
    splits = [parts for parts in splits if columns(sp.Tuple(*parts)) & columns(density)]
    if not splits:
        return None if tail is None else [_Cell(statement, tail, domain)]
    found: list[_Cell] = []
    for part in splits[0]:
        if (verdict := decide(part, domain)) is False:
            continue
        pinned = isinstance(part, sp.Eq) and part.lhs.is_Symbol
        rule = {part.lhs: part.rhs} if pinned else {}
        inner = domain if pinned else assuming(domain, part)
        decided = {
            g: sp.S(int(v))
            for g in calls(density, Indicator)
            if (v := decide(g.condition, inner)) is not None
        }
        there = substituted(density.xreplace(decided), rule)
        more = _cells(there, splits[1:], statement if verdict else sp.And(statement, part), inner)
        if more is None:
            return None
        found += more
    return found


def _product(own: Leading, samples: list[tuple[Sample, list[_Cell]]], domain: Domain) -> _Verdict | None:
    """Add up the rates of the weight and the observations, on the scale of the weight's own tail.

    One observation that falls on a faster scale is enough.
    """
    growth = None if own.growth == 0 else leading(own.growth, domain)
    if own.growth != 0 and growth is None:
        return None
    rate, logs, fast, exact = growth.coefficient if growth else own.power + 1, own.logs, [], True
    for sample, cells in samples:
        rates = {cell: found for cell in cells if (found := _rate(cell, growth)) is not None}
        if set(cells) - rates.keys():
            return None
        slow = [cell for cell in cells if rates[cell] != -sp.oo]
        if not slow:
            return _Verdict(sp.true)
        fast += [total(Indicator(cell.statement), sample.size) for cell in cells if cell not in slow]
        rate += _added([(cell, rates[cell]) for cell in slow], sample)
        logs += _added([(cell, cell.tail.logs) for cell in slow], sample)
        exact &= all(is_nonzero(cell.tail.coefficient, cell.domain) for cell in slow)
    rate = factor(rate)
    if rate == 0 and not growth:
        rate = logs + 1
    need = sp.Or(plainly(rate < 0, domain), plainly(sp.Add(*fast) > 0, domain))
    diverges = decide(rate > 0 if growth else sp.Or(rate > 0, sp.And(rate >= 0, logs >= -1)), domain)
    return _Verdict(need, exact and not fast and bool(diverges))


def _rate(cell: _Cell, growth: Leading | None) -> sp.Expr | None:
    """The limit of the log-density over the scale of the weight's growth, or else over log(S)."""
    if cell.tail.coefficient == 0:
        return -sp.oo
    if growth is None:
        return cell.tail.power if cell.tail.growth == 0 else -sp.oo
    return limit(cell.tail.growth / growth.scale(), S, sp.oo, -1, cell.domain)


def _added(values: list[tuple[_Cell, sp.Expr]], sample: Sample) -> sp.Expr:
    """The sum over a sample that lies in these cells."""
    first = values[0][1]
    if not columns(first) and all(value == first for _, value in values):
        return sample.size * first
    return total(sp.Add(*(Indicator(cell.statement) * value for cell, value in values)), sample.size)
