"""The series of an order statistic: Bahadur's representation in the middle, and the tail at the ends."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import (
    ONE,
    ZERO,
    base_and_exponent,
    coefficients,
    depends_on,
    symbols,
    terms,
)
from symstat.algebra.limits.asymptotics import S, leading, towards
from symstat.algebra.signs.deciding import is_positive
from symstat.algebra.signs.powers import normal
from symstat.algebra.signs.zero import is_zero
from symstat.core.derivation import Derivation
from symstat.core.experiment import Sample
from symstat.core.law import Law
from symstat.core.nodes.functions import Indicator
from symstat.core.nodes.implicit import Root
from symstat.core.nodes.samples import Maximum, Median, Minimum
from symstat.core.steps import Chain, Named
from symstat.estimation.large_samples.domination import without_absolute_values
from symstat.estimation.large_samples.expansion import LOG, LOGLOG, Expansion
from symstat.estimation.large_samples.means import plug_in_form
from symstat.estimation.large_samples.pieces import Tail
from symstat.estimation.large_samples.roots import only_root
from symstat.estimation.large_samples.series import CONSTANT, ROOT, Series, order, up_to_vanishing
from symstat.estimation.large_samples.smoothness import continuous_value, mean_slope
from symstat.probability.laws import questions as law_questions
from symstat.probability.laws.coordinates import Pool
from symstat.probability.sampling.convolution import law_of_term

_MOST_SUBSTITUTIONS = 2  # in a tail: a logarithm and a shift, as for the log-normal
_MOST_COUNTED, _MOST_SPLIT = 100, 3  # values, and values where the answer turns on the parameters
_UNIQUE = "so that the quantile is unique"


def of_ranked(x: Expansion, node: sp.Expr, sample: Sample) -> Series:
    n, (moving, centre, errors) = sample.size, plug_in_form(x, node.body)
    body = moving.xreplace(centre)
    law = None if sample.covariates else law_of_term(body, Pool(sample), x.domain, x.work)
    if law is None or (errors and law.discrete):
        raise x.work.stuck("The limit law of {} is not known.", node)
    rank = {Minimum: ONE, Maximum: n, Median: n / 2}.get(type(node)) or node.rank
    for side, from_end in ((1, rank), (-1, factor(n + 1 - rank))):
        if not x.varies_with_n(from_end):
            if errors:
                raise x.work.stuck("The limit law of {} is not known.", node)
            return _extreme(x, node, law, Tail(sample, body, side, from_end))
    p, drift = x.about_limit(x.of(rank / n))
    if x.is_random(p):
        raise x.work.stuck("The rank of {} is random.", node)
    if p in (0, 1) and not errors:
        return _limit_at_end(x, node, law, law.support.upper if p == 1 else law.support.lower)
    x.require(sp.And(p > 0, p < 1), "so that the rank is away from the ends")
    points = law.support.points(_MOST_COUNTED) if law.discrete else None
    if points and (len(points) <= _MOST_SPLIT or symbols(sp.Tuple(law.density, p)) <= {law.variable}):
        return _by_counting(x, node, law, points, p, drift, sample)
    point = _quantile(x, law, p)
    if law.discrete:
        if isinstance(point, Root):  # nothing can be decided of it, so the condition is stated as it stands
            excess = point.equations[0].xreplace({point.unknowns[0]: point})
            x.work.require(sp.Gt(excess, 0, evaluate=False), _UNIQUE)
        else:
            x.require(x.use(law_questions.cdf(Derivation(law), point), steps=False) > p, _UNIQUE)
        return _discrete_quantile(x, node, p, point)
    height = continuous_value(x, law.density, law.variable, point)
    if is_zero(height, x.domain):
        raise x.work.stuck("The density is 0 at the quantile {}, so the usual rate does not hold.", point)
    x.require_nonzero(height, "so that the density is positive at the quantile")
    z, ratio = x.standardised(((sample, Indicator(body <= point)),)), x.ratios.get(n, ONE)
    x.levels[z] = body, p
    for other, q in ((other, q) for other, (h, q) in x.levels.items() if h == body):
        x.covariances[frozenset((z, other))] = ratio * (p * (1 - q) if x.sign(q - p) > 0 else q * (1 - p))
    step = x.add(drift, Series.of(-z / ratio, ROOT), Series((), drift.size), Series((), ROOT))
    for u, error in errors.items():  # an estimate inside moves mass across the quantile
        slope = mean_slope(x, Indicator(moving <= point), u, centre, sample)
        step = x.add(step, error.scaled(-slope), Series((), error.size))
    found = x.add(Series.of(point), step.scaled(1 / height))
    x.work.note(
        "Bahadur's representation",
        "The quantile of level {} is {}, where the density is {}. With {} the standardised count of the "
        "values below it,",
        *(p, point, factor(height), z),
        display=Chain(node, x.written(found)),
    )
    return found


def _by_counting(
    x: Expansion,
    node: sp.Expr,
    law: Law,
    points: Sequence[sp.Expr],
    p: sp.Expr,
    drift: Series,
    sample: Sample,
) -> Series:
    """A quantile among few values. Where the cdf is flat at its level, it wavers between two of them."""
    masses = [normal(law.density.xreplace({law.variable: v}), x.domain) for v in points]
    for i, (point, below) in enumerate(zip(points, accumulate(masses), strict=True)):
        if (side := x.sign(factor(below - p))) > 0:
            return _discrete_quantile(x, node, p, point)
        if side == 0:
            if not is_positive(masses[i + 1], x.domain) or drift.size and x.compare(drift.size, ROOT) >= 0:
                break
            z = x.standardised(((sample, Indicator(node.body <= point)),))
            found = point + (points[i + 1] - point) * Indicator(z < 0)
            text = "The cdf equals {} at {}. With {} the standardised count of the values up to there, {} is"
            x.work.note("Sample quantile", text, p, point, z, node, display=up_to_vanishing(found))
            return Series.of(found)
    raise x.work.stuck("The limit law of {} is not known.", node)


def _discrete_quantile(x: Expansion, node: sp.Expr, p: sp.Expr, point: sp.Expr) -> Series:
    x.work.note("Sample quantile", "The cdf jumps over {} at {}, so {} is there in the end.", p, point, node)
    return Series.of(point)


def _quantile(x: Expansion, law: Law, p: sp.Expr) -> sp.Expr:
    y, r = law.variable, law.support
    if p == sp.S.Half and not law.discrete:
        bounded = r.lower.is_finite and r.upper.is_finite
        for centre in (
            [(r.lower + r.upper) / 2] if bounded else (*x.e.theta, ZERO) if r.lower == -r.upper else ()
        ):
            if is_zero(law.density - law.density.xreplace({y: 2 * centre - y}), x.domain.over(r)):
                x.work.note("Symmetry", "The density is symmetric about {}, which is its median.", centre)
                return centre
    named = Law.on(
        r, law.density, x.domain, off_integers=law.discrete and not r.discrete, statistic=y, source=law.source
    )
    point = x.use(law_questions.quantile(Derivation(named), p))
    if isinstance(point, Root) and not law.discrete:  # a cdf in pieces may be solved piece by piece
        (q,) = point.ranges
        solved = only_root(point.equations[0], q, x.domain.over(q), x.domain)
        return point if solved is None else solved
    return point


def _limit_at_end(x: Expansion, node: sp.Expr, law: Law, end: sp.Expr) -> Series:
    """With no rate: all but a vanishing share of the sample lies to one side of the statistic."""
    y, r = law.variable, law.support
    if end.is_infinite:
        raise x.work.stuck("We cannot tell how fast {} tends to {}.", node, end)
    if law.discrete and r.discrete:
        x.require(normal(law.density.xreplace({y: end}), x.domain) > 0, "so that the end value can occur")
        x.work.note("Extreme value", "The end {} has positive probability, so {} reaches it.", end, node)
        return Series.of(end)
    if law.discrete or not is_positive(law.density, x.domain.over(r)):
        raise x.work.stuck("We cannot tell how the density falls towards the end {}.", end)
    text = "Every interval at the end {} contains a fixed share of the sample, so {} tends to it."
    x.work.note("Extreme value", text, end, node)
    return Series.tending_to(end)


def _extreme(x: Expansion, node: sp.Expr, law: Law, tail: Tail) -> Series:
    y, r = law.variable, law.support
    end = r.lower if tail.side == 1 else r.upper
    if law.discrete:
        return _limit_at_end(x, node, law, end)
    e = next((e for e, old in x.tails.items() if old == tail), None) or x.new("E", positive=True)
    x.tails[e] = tail
    place = towards(y, end, tail.side)[y]
    far = _extreme_quantile(
        x, law.density.xreplace({y: place}) * abs(derivative(place, S)), e, _MOST_SUBSTITUTIONS
    )
    if far is None:
        return _limit_at_end(x, node, law, end)
    if end.is_infinite:
        found = far.scaled(sp.S(-tail.side))
    else:
        found = x.add(Series.of(end), x.power(far, -ONE).scaled(sp.S(tail.side)))
    if tail.sample.size != x.n:
        found = Series(
            tuple((at, c.xreplace({e: e / x.ratios[tail.sample.size]})) for at, c in found.terms), found.error
        )
    x.work.note(
        "Extreme value",
        "Let {} be {} times the probability beyond {}; it tends to {}. Invert the leading term of that "
        "probability towards {}.",
        e,
        tail.sample.size,
        node,
        Named("Exponential", ONE) if tail.rank == 1 else Named("Gamma", tail.rank, ONE),
        end,
        display=Chain(node, x.written(found)),
    )
    return found


def _extreme_quantile(x: Expansion, density: sp.Expr, e: sp.Symbol, changes: int) -> Series | None:
    """The point S beyond which the density leaves the mass e/n."""
    density = without_absolute_values(density, x.domain)
    term = leading(density, x.domain)
    if term is None or term.coefficient == 0:
        return None
    c, power = term.coefficient, term.power + 1
    x.require(c > 0, "so that the tail has this leading term")
    if term.growth == 0:
        if term.logs != 0:
            return None
        x.require(power < 0, "so that the tail has this leading term")
        at = order(factor(-1 / power))
        return Series(((at, normal(factor(-power * e / c) ** (1 / power), x.domain)),), at)
    parts = terms(term.growth, depends_on(S))
    (key, rate), *more = parts.items()
    base, q = base_and_exponent(key)
    if not more and base == S and not depends_on(S)(q) and term.logs == 0 and is_positive(q, x.domain):
        shape = factor(power / q - 1)  # the mass beyond S is c/(-rate q) S^(q shape) exp(rate S^q)
        level = normal(sp.log(c / (-rate * q * e)) - shape * sp.log(-rate), x.domain)
        exponent = x.collected([(LOG, ONE), (LOGLOG, shape), (CONSTANT, level)], [CONSTANT])
        return x.power(exponent.scaled(-1 / rate), 1 / q)
    if not changes:
        return None
    if (square := coefficients(term.growth, S)) and len(square) == 3:
        shift = factor(-square[1] / (2 * square[2]))
        found = _extreme_quantile(x, density.xreplace({S: S + shift}), e, changes - 1)
        return found and x.add(found, Series.of(shift))
    if any(map(depends_on(S), calls(term.growth, sp.exp))):
        found = _extreme_quantile(x, density.xreplace({S: sp.log(S)}) / S, e, changes - 1)
        return found and x.logarithm(found)
    return None
