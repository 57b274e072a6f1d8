"""The chi-square, t, F, gamma and beta laws in ball arithmetic, at the caller's precision."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb

from symstat.core import quantiles as named
from symstat.core.budget import spend

_HALVINGS = 64  # of the bracket: about 19 digits
_DOUBLINGS = 64  # a quantile beyond 2^64 is out of reach


def _gamma(a: arb, t: arb) -> arb:
    return t.gamma_lower(a, regularized=1)


def _beta(a: arb, b: arb, t: arb) -> arb:
    return t.min(arb(1)).beta_lower(a, b, regularized=1)


def _chi_squared(k: arb, t: arb) -> arb:
    return _gamma(k / 2, t / 2) if t >= 0 else arb.nan()


def _f(a: arb, b: arb, t: arb) -> arb:
    return _beta(a / 2, b / 2, a * t / (a * t + b)) if t >= 0 else arb.nan()


def _student(k: arb, t: arb) -> arb:
    return (1 + t.sgn() * _f(arb(1), k, t * t)) / 2


def _quantile(cdf: Callable[..., arb]) -> Callable[..., arb]:
    """Invert the cdf of a positive variable, by a bracket whose ends are proved to lie on either side."""

    def inverse(*arguments: arb) -> arb:
        *shapes, p = arguments
        if not (all(shape > 0 for shape in shapes) and 0 < p < 1):
            return arb.nan()
        spend(_HALVINGS)
        low, tops = arb(0), (arb(2) ** k for k in range(_DOUBLINGS))
        if (high := next((top for top in tops if cdf(*shapes, top) > p), None)) is None:
            return arb.nan()
        for _ in range(_HALVINGS):
            middle = ((low + high) / 2).mid()
            if (below := cdf(*shapes, middle)) < p:
                low = middle
            elif below > p:
                high = middle
            else:
                break
        return low.union(high)

    return inverse


def _student_quantile(k: arb, p: arb) -> arb:
    return (2 * p - 1).sgn() * _quantile(_f)(arb(1), k, abs(2 * p - 1)).sqrt()


TABLED_LAWS: dict[type, Callable[..., arb]] = {
    named.ChiSquaredCDF: _chi_squared,
    named.FCDF: _f,
    named.TCDF: _student,
    named.GammaQuantile: _quantile(_gamma),
    named.BetaQuantile: _quantile(_beta),
    named.ChiSquaredQuantile: _quantile(_chi_squared),
    named.FQuantile: _quantile(_f),
    named.TQuantile: _student_quantile,
}
