"""Numbers for the quantiles and noncentral laws of `core.quantiles`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from symstat.core.budget import spend
from symstat.core.errors import Undecided
from symstat.core.nodes import quantiles
from symstat.numeric.errors import Undefined
from symstat.numeric.evaluate.compiler import Bound, build, compiled
from symstat.numeric.evaluate.scope import ONE, ZERO, Compiled, Number, Scope, accurately
from symstat.numeric.evaluate.special import (
    Rule,
    beta_cdf,
    gamma_cdf,
    normal_cdf,
    regularised_beta,
    regularised_gamma,
)
from symstat.numeric.roots.line import Chart, Function, bracket_of_rising, sign_change

_LARGEST_MEAN = 10**8


@build.register(quantiles.Tabled)
def _tabled(expr: quantiles.Tabled, bound: Bound) -> Compiled:
    definition = expr.definition()
    parts = [compiled(arg, bound) for arg in (expr.args if definition is None else [definition])]
    allowed = [compiled(relation, bound) for relation in expr.requirements()]

    def value(s: Scope) -> Number:
        if not all(is_true(s) for is_true in allowed):
            raise Undefined(f"{type(expr).__name__} is not defined for these parameters.")
        values = [s.real(part(s)) for part in parts]
        return _RULES[type(expr)](s, *values) if definition is None else values[0]

    return value


def _inverse(s: Scope, cdf: Rule, shapes: tuple[Number, ...], p: Number, top: Number, start: Any) -> Number:
    """The point of (0, top) where the cdf is p. The search runs on the chart's line, from `start`."""
    if min(s.compare(v, ZERO) for v in (*shapes, p, s.add((ONE, -p)))) < 0:
        raise Undefined("A quantile needs a probability between 0 and 1, and shapes that are not negative.")
    if not p or not shapes[0]:
        return ZERO
    if p == ONE or not shapes[-1]:
        return top
    chart, lost, vanished = Chart(s, ZERO, top), s.watch.lost, s.watch.vanished

    def excess(x: Number) -> Number:
        return s.rounded(accurately(lambda s: s.add((cdf(s, *shapes, x), -p)), s, s.ctx.prec + 64))

    step = s.ctx.sqrt(sum(1 / s.rounded(shape) for shape in shapes))
    root = sign_change(s, excess, *bracket_of_rising(excess, chart, start, step, s.ctx.inf))
    s.watch.lost, s.watch.vanished = lost, vanished
    s.amplified(-s.ctx.mag(s.rounded(s.add((ONE, -p)))))  # near 1 the cdf is flat
    return root


def _gamma_quantile(s: Scope, a: Number, p: Number) -> Number:
    return _inverse(s, gamma_cdf, (a,), p, s.ctx.inf, s.ctx.ln(abs(s.rounded(a)) or 1))


def _beta_quantile(s: Scope, a: Number, b: Number, p: Number) -> Number:
    return _inverse(s, beta_cdf, (a, b), p, ONE, s.ctx.ln(abs(s.rounded(a) or 1) / abs(s.rounded(b) or 1)))


def _mixture(ctx: Any, mean: Any, shift: Any, cdf: Function, gain: Function, ratio: Function) -> Any:
    """The sum over j = shift, shift + 1, ... of Poisson weights times cdf(j), from the top down.

    `gain(j)` is cdf(j - 1) - cdf(j), so every term is positive, and `ratio(j)` is gain(j)/gain(j + 1).
    """
    if mean > _LARGEST_MEAN:
        raise Undecided("The noncentrality is too large for its series to be summed.")
    j = ctx.floor(mean + ctx.sqrt(2 * mean * ctx.prec) + ctx.prec) + shift
    weight, value, whole = ctx.exp(j * ctx.ln(mean) - mean - ctx.loggamma(j + 1)), cdf(j), ctx.zero
    step = gain(j + 1)
    while True:
        spend(3)
        whole += weight * value
        if j < 1 or (j < mean and weight * j < whole * ctx.eps):
            return whole
        step *= ratio(j)
        weight, value, j = weight * j / mean, value + step, j - 1


def _beta_mixture(ctx: Any, mean: Any, shift: Any, a: Any, b: Any, z: Any) -> Any:
    def gain(j: Any) -> Any:
        return z ** (a + j - 1) * (1 - z) ** b / ((a + j - 1) * ctx.beta(a + j - 1, b))

    def cdf(j: Any) -> Any:
        return regularised_beta(ctx, a + j, b, z)

    return _mixture(ctx, mean, shift, cdf, gain, lambda j: (a + j) / (z * (a + j - 1 + b)))


def _noncentral_chi_squared(s: Scope, k: Number, lam: Number, t: Number) -> Number:
    ctx, (a, mean, z) = s.ctx, (s.rounded(v) / 2 for v in (k, lam, t))
    if z <= 0 or not mean or ctx.isinf(z):
        return regularised_gamma(ctx, a, max(z, ctx.zero))

    def gain(j: Any) -> Any:
        return ctx.exp((a + j - 1) * ctx.ln(z) - z - ctx.loggamma(a + j))

    with ctx.extraprec(30):
        return _mixture(ctx, mean, 0, lambda j: regularised_gamma(ctx, a + j, z), gain, lambda j: (a + j) / z)


def _noncentral_f(s: Scope, *args: Number) -> Number:
    ctx, (a, b, lam, t) = s.ctx, map(s.rounded, args)
    with ctx.extraprec(30):
        z = 1 - b / (a * max(t, 0) + b)
        if z in (0, 1) or not lam:
            return regularised_beta(ctx, a / 2, b / 2, z)
        return _beta_mixture(ctx, lam / 2, 0, a / 2, b / 2, z)


def _noncentral_t(s: Scope, k: Number, delta: Number, t: Number) -> Number:
    """Phi(-delta) and two mixtures of beta laws, over the whole numbers and the halves."""
    if s.compare(t, ZERO) < 0:
        return s.add((ONE, -_noncentral_t(s, k, -delta, -t)))
    ctx, (df, d, x) = s.ctx, map(s.rounded, (k, delta, t))
    if not x or ctx.isinf(x):
        return ONE if x else normal_cdf(s, -delta)
    with ctx.extraprec(30):
        half, z = ctx.mpf(0.5), x * x / (x * x + df)
        if not d:
            return (1 + regularised_beta(ctx, half, df / 2, z)) / 2
        even, odd = (_beta_mixture(ctx, d * d / 2, shift, half, df / 2, z) / 2 for shift in (0, half))
    return s.add((normal_cdf(s, -delta), even, ctx.sign(d) * odd))


_RULES: dict[type, Callable[..., Number]] = {
    quantiles.GammaQuantile: _gamma_quantile,
    quantiles.BetaQuantile: _beta_quantile,
    quantiles.NoncentralChiSquaredCDF: _noncentral_chi_squared,
    quantiles.NoncentralFCDF: _noncentral_f,
    quantiles.NoncentralTCDF: _noncentral_t,
}
