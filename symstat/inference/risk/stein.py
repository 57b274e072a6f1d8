"""Many normal means at once, by Stein's identity.

The coordinates are the observations of one sample, whose size is the dimension, and their means are a
covariate. An estimator is a formula in one coordinate and in sums over all of them.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from symstat.algebra.expressions.derivative import JUMPS, derivative
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import (
    ZERO,
    base_and_exponent,
    coefficients,
    depends_on,
    linear,
    symbols,
    terms,
)
from symstat.algebra.limits.asymptotics import leading, limit, towards
from symstat.algebra.signs.conditions import concluded, require, require_nonzero, under
from symstat.algebra.signs.deciding import decide, is_positive
from symstat.algebra.signs.monotone import extent
from symstat.algebra.signs.powers import normal
from symstat.algebra.simplify.tidy import tidy
from symstat.algebra.statistics.sums import expand_sums, total
from symstat.calculus.incomplete import hypergeometric
from symstat.calculus.termwise import unevaluated
from symstat.core.claims.bayes import Ranked
from symstat.core.claims.general import Moment, NotIntegrable
from symstat.core.claims.inference import NotDefined
from symstat.core.derivation import Derivation, Work
from symstat.core.domain import Range
from symstat.core.errors import NotApplicable
from symstat.core.experiment import Experiment
from symstat.core.nodes.functions import Expected
from symstat.core.nodes.samples import Mean, SampleVariance, Total, columns, is_random, nodes
from symstat.core.outcomes import answer_or_refusal
from symstat.core.steps import Chain, Named
from symstat.inference.risk.dominance import is_below, verdict
from symstat.inference.risk.extremes import large_samples
from symstat.probability.families.additive import Normal, recognise
from symstat.probability.laws.finishing import simplified

_Q, _SHIFT = sp.Dummy("Q", positive=True), sp.Dummy("lambda", nonnegative=True)


@dataclass(frozen=True)
class Means:
    """Independent normal coordinates `x`, of one known `variance`, with the means `target`."""

    e: Experiment
    x: sp.Symbol
    size: sp.Expr
    target: sp.Expr
    variance: sp.Expr

    @staticmethod
    def of(e: Experiment, target: sp.Expr | None, work: Work) -> Means:
        sample, *others = e.samples
        placed = (
            not others and len(sample.support) == 1 and recognise(sample.density, sample.support[0], e.domain)
        )
        law = placed and placed.family
        if not isinstance(law, Normal) or columns(law.variance) or depends_on(*e.theta)(law.variance):
            raise work.stuck("Stein's identity needs independent normal coordinates with one known variance.")
        if not columns(law.mean) or (target is not None and factor(target - law.mean) != 0):
            raise work.stuck(
                "The target must be the mean {} of each coordinate, and vary with a covariate.", law.mean
            )
        return Means(e, sample.variables[0], sample.size, law.mean, law.variance)

    def loss(self, w: sp.Expr) -> sp.Expr:
        return Total((w - self.target) ** 2, self.size)


@dataclass(frozen=True)
class Unbiased:
    """An estimate of risk, in Q: the sum of squares about `centre`, with `df` degrees of freedom."""

    value: sp.Expr
    centre: sp.Expr
    df: sp.Expr


def unbiased_risk(m: Means, w: sp.Expr, work: Work) -> Unbiased:
    """For X + g(X) it is the sum of v + g^2 + 2 v dg/dx."""
    x, domain = m.x, m.e.full_domain
    g = expand_sums(w - x, domain)
    sums = {node: sp.Dummy(real=True) for node in nodes(g) if is_random(node)}
    if not all(isinstance(node, Total) for node in sums) or calls(g, JUMPS) or m.target in symbols(g):
        raise work.stuck(
            "Stein's identity needs an estimator that is continuous in one coordinate and in sums."
        )
    g = g.xreplace(sums)
    slope = derivative(g, x) + sp.Add(
        *(derivative(g, s) * derivative(node.body, x) for node, s in sums.items())
    )
    back = {s: node for node, s in sums.items()}
    parts = [total(part, m.size) for part in (g**2, slope)]
    centre, (length, divergence) = _in_one_square(m, w, [part.xreplace(back) for part in parts], work)
    df = m.size - (1 if is_random(centre) else 0)
    if not _has_mean(m, length, df, work):
        text = "In this dimension {} has no mean, so the risk is not finite."
        raise work.refuse(NotIntegrable(Expected(m.loss(w)), sp.oo), text, length)
    _require_no_jump(m, g.xreplace(back), length, df, work)
    if not _has_mean(m, divergence, df, work):
        raise work.stuck("In this dimension {} has no mean, so Stein's identity does not apply.", divergence)
    here = under(m.e.domain, work)
    value = simplified(m.size * m.variance + length + 2 * m.variance * divergence, here)
    if g == 0:
        work.note("Risk", "Each coordinate has the variance {}, so {} has the risk {}.", m.variance, w, value)
    else:
        work.note(
            "Stein's identity",
            "Write the estimator {} as the coordinate plus g. Integrating by parts, the mean of g times "
            "the error of a coordinate is {} times the mean of its derivative. With {}, the squares of g "
            "add to {} and its derivatives to {}. So the risk is the mean of",
            w,
            m.variance,
            Chain(_Q, Total((x - centre) ** 2, m.size)),
            simplified(length, here),
            simplified(divergence, here),
            display=value,
        )
    return Unbiased(value, centre, df)


def _in_one_square(m: Means, w: sp.Expr, parts: list[sp.Expr], work: Work) -> tuple[sp.Expr, list[sp.Expr]]:
    """Write sums in Q, about a centre that the estimator's own squares suggest."""
    x, domain = m.x, m.e.full_domain
    centres = [Mean(x, m.size)] if w.has(SampleVariance) else []
    for node in calls(w, (Total, Mean)):
        hidden = {inner: sp.Dummy() for inner in nodes(node.body)}
        if len(found := coefficients(node.body.xreplace(hidden), x) or []) == 3:
            centres.append(factor(-found[1] / (2 * found[2])).xreplace({v: k for k, v in hidden.items()}))
    own = linear(w, x) if not nodes(w) else None
    centres += [ZERO, Mean(x, m.size), *([factor(own[1] / (1 - own[0]))] if own and own[0] != 1 else [])]
    squares = Total(x**2, m.size)
    for centre in centres:
        if is_random(centre) and factor(expand_sums(centre - Mean(x, m.size), domain)) != 0:
            continue
        rest = expand_sums(Total((x - centre) ** 2, m.size), domain) - squares
        found = [normal(factor(part.xreplace({squares: _Q - rest})), m.e.domain) for part in parts]
        if not any(map(is_random, found)):
            return centre, found
    raise work.stuck("The estimate of the risk is not a function of one sum of squares.")


def _has_mean(m: Means, part: sp.Expr, df: sp.Expr, work: Work) -> bool:
    """Q has a density like Q^(df/2 - 1) near 0, and a tail that outweighs every power."""
    poles = [p.base for p in calls(part, sp.Pow) if not p.exp.is_positive and depends_on(_Q)(p.base)]
    for needs, where in large_samples(m.e.sizes, under(m.e.domain, work)):
        pieces = terms(part, depends_on(_Q))
        near, far = (
            [leading(key.xreplace(towards(_Q, end, side)), where) for key in pieces]
            for end, side in ((ZERO, 1), (sp.oo, -1))
        )
        if all(end and end.growth == 0 for end in near + far) and all(is_positive(b, where) for b in poles):
            domain = require(work, sp.And(*needs), m.e.domain, "for the comparison of its terms")
            break
    else:
        raise work.stuck("We could not show that {} has a mean.", part)
    for power in (end.power for end in near if end and end.coefficient != 0):
        if decide(df > 2 * power, domain) is not False:
            require(work, df > 2 * power, domain, "for a finite risk")
        elif len(pieces) == 1:
            (coefficient,) = pieces.values()
            require_nonzero(work, coefficient, domain, "or the term is absent")
            return False
        else:
            raise work.stuck("A term of {} has no mean in this dimension.", part)
    return True


def _require_no_jump(m: Means, g: sp.Expr, length: sp.Expr, df: sp.Expr, work: Work) -> None:
    """On a line, a move that does not fade at the centre may jump there, as X/sqrt(Q) does."""
    domain = under(m.e.domain, work)
    divides = any(is_random(p.base) and not p.exp.is_positive for p in calls(g, sp.Pow))
    if divides and not decide(df > 1, domain) and limit(length, _Q, ZERO, 1, domain) != 0:
        if decide(df > 1, domain) is False:
            raise work.stuck("In this dimension the estimator may jump, so Stein's identity does not apply.")
        require(work, df > 1, domain, "so that the estimator does not jump")


def _mean(m: Means, found: Unbiased, work: Work) -> sp.Expr:
    """In the noncentrality. Q/v is a Poisson mixture of chi-squares, so the mean of a power is a 1F1."""
    v, half, value = m.variance, found.df / 2, ZERO
    for key, c in terms(found.value, depends_on(_Q)).items():
        base, k = base_and_exponent(key)
        if key == 1:
            value += c
        elif base == _Q:
            value += (
                c
                * (2 * v) ** k
                * sp.gamma(half + k)
                / sp.gamma(half)
                * hypergeometric([-k], [half], -_SHIFT / 2)
            )
        else:
            density = _Q ** (half - 1) * sp.exp(-(_SHIFT + _Q / v) / 2) / ((2 * v) ** half * sp.gamma(half))
            return unevaluated(
                found.value * density * sp.hyper([], [half], _SHIFT * _Q / (4 * v)), Range(_Q, ZERO)
            )
    return simplified(value, under(m.e.domain, work))


def _noncentrality(m: Means, found: Unbiased) -> sp.Expr:
    centre = Mean(m.target, m.size) if is_random(found.centre) else found.centre
    return Total((m.target - centre) ** 2, m.size) / m.variance


def risk(e: Experiment, w: sp.Expr, target: sp.Expr | None) -> Derivation[sp.Expr]:
    """The mean of the squared errors added over the coordinates."""
    work = Work()
    m = Means.of(e, target, work)
    value = _stated_risk(m, unbiased_risk(m, w, work), work)
    return concluded(work, value, e.domain, Moment(Expected(m.loss(w))))


def _stated_risk(m: Means, found: Unbiased, work: Work) -> sp.Expr:
    value = _mean(m, found, work).xreplace({_SHIFT: _noncentrality(m, found)})
    if _Q in symbols(found.value):
        work.note(
            "Noncentral chi-square",
            "{} has {} degrees of freedom and the noncentrality {}. Averaging over that law gives",
            _Q / m.variance,
            found.df,
            _noncentrality(m, found),
            display=Chain(Named("R"), value),
        )
    return value


def _fills_the_line(m: Means) -> bool:
    return extent(m.target, m.e.samples[0].covariates, m.e.full_domain) == (-sp.oo, sp.oo)


def _unless_infinite(m: Means, w: sp.Expr, work: Work) -> Unbiased | None:
    found = answer_or_refusal(lambda: unbiased_risk(m, w, work), NotIntegrable)
    if not isinstance(found, NotApplicable):
        return found
    work.note("Risk", "The move away from {} has no mean square, so the risk of {} is infinite.", m.x, w)
    return None


def dominates(e: Experiment, w: sp.Expr, v: sp.Expr, target: sp.Expr | None) -> Derivation[bool]:
    work = Work()
    m = Means.of(e, target, work)
    first, second = (_unless_infinite(m, estimator, work) for estimator in (w, v))
    if first is None or second is None:
        return concluded(work, verdict(w, v, first is not None, work), e.domain)
    found = [first, second]
    varying = [one for one in found if _Q in symbols(one.value)]
    if len({one.centre for one in varying}) > 1:
        raise work.stuck("The two estimators shrink towards different points.")
    domain, scratch = under(e.domain, work), Work()
    mine, theirs = (one.value for one in found)
    answer = is_below(mine, theirs, [Range(_Q, ZERO)], e.sizes, domain.over(Range(_Q, ZERO)), scratch)
    if (
        answer
        or mine == theirs
        or is_below(theirs, mine, [Range(_Q, ZERO)], (), domain.over(Range(_Q, ZERO)), trial := Work())
        and not trial.conditions
    ):
        work.use(scratch.done(None))
        work.note(
            "Means",
            "The risks, as the means of these, compare likewise: each interval of {} is possible.",
            _Q,
        )
    else:
        span = Range(_SHIFT, ZERO, lower_closed=True)
        mine, theirs = (_mean(m, one, work) for one in found)
        work.note(
            "Risks",
            "In the noncentrality {} of {}, the risks are {} and {}.",
            _SHIFT,
            _Q / m.variance,
            mine,
            theirs,
        )
        answer = is_below(mine, theirs, [span], e.sizes, domain.over(span), work)
        if not answer and varying and not _fills_the_line(m):
            raise work.stuck("The means are restricted, so not every noncentrality is possible.")
    if answer is None:
        raise work.stuck("We could not settle the sign of the difference of the risks.")
    verdict(w, v, answer, work)
    risks = tuple((m.loss(u), _stated_risk(m, one, Work())) for u, one in zip((w, v), found, strict=True))
    return concluded(work, answer, e.domain, Ranked(risks, answer))


def james_stein(e: Experiment, aim: sp.Expr | None) -> Derivation[sp.Expr]:
    """The best move of each coordinate by a multiple of 1/Q, towards `aim` or else their mean."""
    work, c = (
        Work(),
        sp.Symbol("c'" if any(r.symbol.name == "c" for r in e.domain.ranges) else "c", positive=True),
    )
    m = Means.of(replace(e, known=(*e.known, Range(c, ZERO))), None, work)
    centre = Mean(m.x, m.size) if aim is None else aim
    w = centre + (1 - c / Total((m.x - centre) ** 2, m.size)) * (m.x - centre)
    if (found := _unless_infinite(m, w, work)) is None:
        raise work.refuse(NotDefined(), "In this dimension every such shrinkage has an infinite risk.")
    slope = derivative(found.value, c)
    best = tidy(-slope.xreplace({c: ZERO}) / derivative(slope, c), e.domain)
    work.note(
        "Best constant",
        "That is a quadratic in {}, least at {} whatever {} is. There it is {}, which is below {}, the "
        "risk of {} itself.",
        c,
        best,
        _Q,
        simplified(found.value.xreplace({c: best}), under(e.domain, work)),
        m.size * m.variance,
        m.x,
    )
    w = w.xreplace({c: best})
    risks = ((m.loss(w), risk(e, w, None).value), (m.loss(m.x), m.size * m.variance))
    return concluded(work, w, e.domain, Ranked(risks, True))
