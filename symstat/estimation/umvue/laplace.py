"""A gamma variable G with shape k and rate b: E W(G)/b^k is a Laplace transform in b, which we invert."""

from __future__ import annotations

import sympy as sp

from symstat.algebra.expressions.derivative import derivative
from symstat.algebra.expressions.partial_fractions import apart
from symstat.algebra.expressions.rational import factor
from symstat.algebra.expressions.special import calls
from symstat.algebra.expressions.terms import ONE, ZERO, depends_on, linear, terms
from symstat.algebra.limits.asymptotics import limit
from symstat.algebra.signs.conditions import require
from symstat.algebra.signs.deciding import assuming, decide, is_nonzero, is_positive
from symstat.algebra.signs.powers import normal
from symstat.calculus.incomplete import beta, beta_cdf, hypergeometric
from symstat.calculus.shape import Shape, shape_of
from symstat.calculus.termwise import unevaluated
from symstat.core.domain import Domain, Range
from symstat.core.nodes.functions import Indicator, NormalCDF
from symstat.core.steps import Chain, Named, substituted
from symstat.estimation.umvue.mean_equation import FINITE_MEAN, MeanEquation
from symstat.probability.families.additive import Gamma

RATE = Range(sp.Dummy("b", positive=True), ZERO)

_R = sp.Dummy("r", real=True)


def invert_laplace(p: MeanEquation) -> sp.Expr | None:
    law, b = p.coordinate.family, RATE.symbol
    if not isinstance(law, Gamma) or depends_on(p.parameter.symbol)(law.shape):
        return None
    rewrite = p.in_terms_of(law.rate, RATE)
    if rewrite is None:
        return None
    target = rewrite(p.target)
    t = p.coordinate.variable
    weighted = sp.Function("W")(t) * t ** (law.shape - 1) * sp.exp(-b * t) / sp.gamma(law.shape)
    text = "With {}, the target is {}. It is the mean of {} if and only if"
    shown = Chain(unevaluated(weighted, Range(t, ZERO), fresh=False), sp.powsimp(target * b**-law.shape))
    if law.rate.is_Symbol:  # it needs no second name
        text, shown = "The mean of {} is the target if and only if", substituted(shown, {b: law.rate})
        p.work.note("Laplace transform", text, Named("W", t), display=shown)
    else:
        p.work.note("Laplace transform", text, Chain(b, law.rate), target, Named("W", t), display=shown)
    tail = (
        limit(target / b**law.shape, b, sp.oo, -1, p.domain)
        if p.alone and p.is_analytic(target, RATE)
        else None
    )
    if tail is not None and is_nonzero(tail, p.domain):
        p.work.note(
            "Laplace transform",
            "A transform tends to 0 as {} grows, but this tends to {}.",
            law.rate if law.rate.is_Symbol else b,
            tail,
        )
        raise p.no_solution()
    value = ZERO
    for key, weight in terms(apart(target, b), depends_on(b)).items():
        for cases, c in terms(weight, lambda e: bool(calls(e, Indicator))).items():
            domain = assuming(
                p.domain, *(s.condition for s in sp.Mul.make_args(cases) if isinstance(s, Indicator))
            )
            found = _inverse(shape_of(key, RATE, domain), law, p, domain)
            if found is None:
                return None
            value += cases * c * found
    return value


def _inverse(f: Shape, law: Gamma, p: MeanEquation, domain: Domain) -> sp.Expr | None:
    """b^-s exp(-c b) is the transform of (t - c)^(s - 1)/Gamma(s) beyond c; other factors give series."""
    b, t, k = RATE.symbol, p.coordinate.variable, law.shape
    others = [base for base in f.powers if base != b]
    if any(map(depends_on(b), f.powers.values())) or not f.within((b, *others), (b, 1 / b), (b,)):
        return None
    if len(others) + (1 / b in f.rates) + bool(f.logs) > 1:
        return None
    if others and isinstance(others[0], NormalCDF):
        return _tail_probability(f, others[0], k, p, domain)
    if others and isinstance(others[0], sp.hyper):
        return _mixed_delays(f, others[0], k, p, domain)
    r, delay, series, scale = f.power(b), factor(-f.rate(b)), ONE, f.constant
    y = t - delay
    if others:
        line, s = linear(others[0], b), -f.power(others[0])
        if (
            not line
            or not is_positive(line[0], domain)
            or not is_positive(others[0].xreplace({b: law.rate}), domain)
        ):
            return None
        r, scale = r - s, scale / line[0] ** s
        series = hypergeometric([s], [k - r], -line[1] / line[0] * y)
    elif 1 / b in f.rates:
        series = hypergeometric([], [k - r], factor(f.rate(1 / b)) * y)
    for needed in (k > r, delay >= 0):
        if decide(needed, domain) is False or not decide(needed, domain) and needed.has(sp.Dummy):
            return None
        require(p.work, needed, domain, FINITE_MEAN)
    core = sp.gamma(k) * y ** (k - _R - 1) / (sp.gamma(k - _R) * t ** (k - 1))
    for _ in range(f.log(b)):
        core = derivative(core, _R)
    return scale * series * core.xreplace({_R: r}) * Indicator(t > delay)


def _mixed_delays(f: Shape, call: sp.Expr, k: sp.Expr, p: MeanEquation, domain: Domain) -> sp.Expr | None:
    """1F1(s; v; -c b) is the mean of exp(-c U b) for U ~ Beta(s, v - s), so average the delayed inverses.

    It is what a power of a + b leaves, once another rate a has been removed.
    """
    b, t = RATE.symbol, p.coordinate.variable
    if (len(call.ap), len(call.bq), f.power(call)) != (1, 1, 1) or f.rates:
        return None
    (s,), (v,), c, h = call.ap, call.bq, factor(-call.argument / b), k - f.power(b)
    needs = (s > 0, v > s, h > 0)
    if depends_on(b)(c) or not is_positive(c, domain) or any(decide(need, domain) is False for need in needs):
        return None
    for need in needs:
        require(p.work, need, domain, FINITE_MEAN)
    beyond = hypergeometric([1 - h, s], [v], c / t)
    within = (t / c) ** s * beta(s, h) / beta(s, v - s) * hypergeometric([1 + s - v, s], [s + h], t / c)
    scale = f.constant * sp.gamma(k) / sp.gamma(h) * t ** (h - k)
    return scale * (beyond * Indicator(t > c) + within * Indicator(t <= c))


def _tail_probability(f: Shape, call: sp.Expr, k: sp.Expr, p: MeanEquation, domain: Domain) -> sp.Expr | None:
    """Phi(a sqrt(b)) is P(Z <= a sqrt(b)), and Z/sqrt(2 b G) is symmetric beta, independent of G."""
    b = RATE.symbol
    a = factor(normal(call.args[0] / sp.sqrt(b), domain))
    if f.powers != {call: 1} or f.rates or depends_on(b)(a) or decide(k > sp.S.Half, domain) is False:
        return None
    require(p.work, k > sp.S.Half, domain, FINITE_MEAN)
    z = (1 + a / sp.sqrt(2 * p.coordinate.variable)) / 2
    return f.constant * beta_cdf(k - sp.S.Half, k - sp.S.Half, sp.Max(0, sp.Min(1, z)))
