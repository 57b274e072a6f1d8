"""A complex formula as two real ones, since everything else here works on real numbers."""

from __future__ import annotations

import sympy as sp

from symstat.core.errors import Undecided
from symstat.core.nodes.functions import Indicator

Pair = tuple[sp.Expr, sp.Expr]
_ZERO, _ONE = sp.S.Zero, sp.S.One


class GammaModulus(sp.Function):
    """`GammaModulus(a, b)` is |Gamma(a + i b)|."""

    is_positive = True


class GammaPhase(sp.Function):
    """`GammaPhase(a, b)` is the argument of Gamma(a + i b)."""

    is_real = True


def real_and_imaginary(z: sp.Expr) -> Pair:
    """Every symbol is real, and powers and logarithms take their principal values."""
    if z == sp.I:
        return _ZERO, _ONE
    if not z.has(sp.I):
        return z, _ZERO
    if z.is_Add:
        real, imaginary = zip(*map(real_and_imaginary, z.args), strict=True)
        return sp.Add(*real), sp.Add(*imaginary)
    if z.is_Mul:
        scale = sp.Mul(*(factor for factor in z.args if not factor.has(sp.I)))
        product: Pair = (_ONE, _ZERO)
        for factor in (factor for factor in z.args if factor.has(sp.I)):
            product = _times(product, real_and_imaginary(factor))
        return scale * product[0], scale * product[1]
    if isinstance(z, sp.Piecewise | Indicator) or not z.args:
        raise Undecided("{} has no real and imaginary parts that we can find.", z)
    a, b = real_and_imaginary(z.args[0])
    if isinstance(z, sp.Pow):
        return _power(a, b, z.exp)
    if isinstance(z, sp.exp):
        return _polar(sp.exp(a), b)
    if isinstance(z, sp.log):
        return _logarithm(a, b)
    if isinstance(z, (sp.gamma, sp.factorial)):
        a += 1 if isinstance(z, sp.factorial) else 0
        return _polar(GammaModulus(a, b), GammaPhase(a, b))
    if isinstance(z, sp.beta):
        p, q = z.args
        return real_and_imaginary(sp.gamma(p) * sp.gamma(q) / sp.gamma(p + q))
    if isinstance(z, (sp.sin, sp.cos, sp.sinh, sp.cosh)):
        return real_and_imaginary(z.rewrite(sp.exp))
    raise Undecided("{} has no real and imaginary parts that we can find.", z)


def _times(one: Pair, other: Pair) -> Pair:
    (a, b), (c, d) = one, other
    return a * c - b * d, a * d + b * c


def _polar(modulus: sp.Expr, angle: sp.Expr) -> Pair:
    return modulus * sp.cos(angle), modulus * sp.sin(angle)


def _logarithm(a: sp.Expr, b: sp.Expr) -> Pair:
    return sp.log(a**2 + b**2) / 2, sp.atan(b / a) if a.is_positive else sp.atan2(b, a)


def _power(a: sp.Expr, b: sp.Expr, exponent: sp.Expr) -> Pair:
    if exponent.is_Integer and abs(exponent) <= 4:
        base = (a, b) if exponent > 0 else (a / (a**2 + b**2), -b / (a**2 + b**2))
        return base if abs(exponent) == 1 else _times(base, _power(*base, abs(exponent) - 1))
    if exponent.has(sp.I):
        size, angle = _times(real_and_imaginary(exponent), _logarithm(a, b) if b != 0 else (sp.log(a), b))
        return _polar(sp.exp(size), angle)
    return _polar((a**2 + b**2) ** (exponent / 2), exponent * _logarithm(a, b)[1])
