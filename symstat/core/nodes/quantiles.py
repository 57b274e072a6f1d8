"""The distribution functions and quantiles of statistical tables. The last argument is the point or the
probability below the quantile."""

from __future__ import annotations

from typing import ClassVar

import sympy as sp

from symstat.core.nodes.functions import (
    BetaCDF,
    GammaCDF,
    Indicator,
    NormalCDF,
    NormalQuantile,
    at_the_ends,
    between,
)

_HALF = sp.S.Half


class Tabled(sp.Function):
    """A function of a named law, which `symbol` spells in LaTeX."""

    is_real = True
    symbol: ClassVar[str]
    positive: ClassVar[int] = 0  # so many of the first arguments are degrees of freedom that cannot be 0

    def definition(self) -> sp.Expr | None:
        """The same in more basic functions, if there are any."""
        return None

    def requirements(self) -> list[sp.Basic]:
        """What the parameters must satisfy, beyond what the gamma and beta functions check."""
        return [sp.Gt(df, 0, evaluate=False) for df in self.args[: self.positive]]


class TabledCDF(Tabled):
    is_nonnegative = True
    start: ClassVar[sp.Expr] = sp.S.Zero

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        *shapes, point = args
        if point.func is QUANTILES.get(cls) and list(point.args[:-1]) == shapes:
            return point.args[-1]
        return at_the_ends(point, cls.start, sp.oo)

    def density(self) -> sp.Expr:
        """The formula on the support."""
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        if argindex != len(self.args):
            raise sp.core.function.ArgumentIndexError(self, argindex)
        return self.density() * between(self.args[-1], self.start, sp.oo)


class TabledQuantile(Tabled):
    ends: ClassVar[tuple[sp.Expr, sp.Expr]] = (sp.S.Zero, sp.oo)

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        return cls.ends[args[-1]] if args[-1] in (sp.S.Zero, sp.S.One) else None

    def _eval_is_positive(self) -> bool | None:
        p = self.args[-1]
        return (self.ends[0] == 0 and p.is_positive and all(a.is_positive for a in self.args)) or None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.ends[0] == 0 or None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        if argindex != len(self.args):
            raise sp.core.function.ArgumentIndexError(self, argindex)
        t = sp.Dummy(real=True)
        density = CDFS[type(self)](*self.args[:-1], t).fdiff(argindex)
        on_support = density.xreplace(dict.fromkeys(density.atoms(Indicator), sp.S.One))
        return 1 / on_support.xreplace({t: self})


class GammaQuantile(TabledQuantile):
    """`GammaQuantile(a, p)` inverts `GammaCDF(a, .)`. It is 0 at a = 0."""

    symbol = r"\Gamma"


class BetaQuantile(TabledQuantile):
    """`BetaQuantile(a, b, p)` inverts `BetaCDF(a, b, .)`. It is 0 at a = 0, and 1 at b = 0."""

    symbol = "B"
    ends = (sp.S.Zero, sp.S.One)


class ChiSquaredCDF(TabledCDF):
    symbol = r"\chi^{2}"

    def definition(self) -> sp.Expr:
        return GammaCDF(self.args[0] / 2, self.args[1] / 2)

    def density(self) -> sp.Expr:
        k, t = self.args
        return t ** (k / 2 - 1) * sp.exp(-t / 2) / (2 ** (k / 2) * sp.gamma(k / 2))


class ChiSquaredQuantile(TabledQuantile):
    symbol = r"\chi^{2}"

    def definition(self) -> sp.Expr:
        return 2 * GammaQuantile(self.args[0] / 2, self.args[1])


class TCDF(TabledCDF):
    symbol, positive = "t", 1
    start = -sp.oo

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        return _HALF if args[-1] == 0 else super().eval(*args)

    def definition(self) -> sp.Expr:
        k, t = self.args
        tail = BetaCDF(k / 2, _HALF, k / (k + t**2)) / 2
        return sp.Piecewise((tail, t <= 0), (1 - tail, True))

    def density(self) -> sp.Expr:
        k, t = self.args
        return (
            sp.gamma((k + 1) / 2) / (sp.sqrt(k * sp.pi) * sp.gamma(k / 2)) * (1 + t**2 / k) ** (-(k + 1) / 2)
        )


class TQuantile(TabledQuantile):
    symbol, positive = "t", 1
    ends = (-sp.oo, sp.oo)

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if args[-1] == _HALF else super().eval(*args)

    def _eval_is_positive(self) -> bool | None:
        return (self.args[1] - _HALF).is_positive

    def definition(self) -> sp.Expr:
        k, p = self.args
        return sp.sign(2 * p - 1) * sp.sqrt(FQuantile(1, k, abs(2 * p - 1)))


class FCDF(TabledCDF):
    symbol, positive = "F", 2

    def definition(self) -> sp.Expr:
        a, b, t = self.args
        return BetaCDF(a / 2, b / 2, 1 - b / (a * t + b)) * Indicator(sp.Gt(t, 0, evaluate=False))

    def density(self) -> sp.Expr:
        a, b, t = self.args
        constant = sp.gamma((a + b) / 2) / (sp.gamma(a / 2) * sp.gamma(b / 2)) * (a / b) ** (a / 2)
        return constant * t ** (a / 2 - 1) * (1 + a * t / b) ** (-(a + b) / 2)


class FQuantile(TabledQuantile):
    symbol, positive = "F", 2

    def definition(self) -> sp.Expr:
        a, b, p = self.args
        finite = b / a * (1 / (1 - BetaQuantile(a / 2, b / 2, p)) - 1)
        return sp.Piecewise((sp.oo, sp.Eq(p, 1, evaluate=False)), (finite, True), evaluate=False)


class Noncentral(TabledCDF):
    """The noncentrality is the last argument but one."""

    central: ClassVar[type[TabledCDF]]

    @classmethod
    def eval(cls, *args: sp.Expr) -> sp.Expr | None:
        return cls.central(*args[:-2], args[-1]) if args[-2] == 0 else super().eval(*args)

    def requirements(self) -> list[sp.Basic]:
        needs = [sp.Gt(df, 0, evaluate=False) for df in self.args[:-2]]
        return needs if self.central is TCDF else [*needs, sp.Ge(self.args[-2], 0, evaluate=False)]


class NoncentralTCDF(Noncentral):
    """`NoncentralTCDF(k, delta, t)`, of (Z + delta)/sqrt(chi-square/k)."""

    symbol, start, central = "t", -sp.oo, TCDF

    def density(self) -> sp.Expr:
        k, delta, t = self.args
        return k / t * (NoncentralTCDF(k + 2, delta, t * sp.sqrt(1 + 2 / k)) - self)


class NoncentralChiSquaredCDF(Noncentral):
    """`NoncentralChiSquaredCDF(k, lam, t)`, where the mean is k + lam."""

    symbol, central = r"\chi^{2}", ChiSquaredCDF

    def density(self) -> sp.Expr:
        k, lam, t = self.args
        return ChiSquaredCDF(k, t).density() * sp.exp(-lam / 2) * sp.hyper([], [k / 2], lam * t / 4)


class NoncentralFCDF(Noncentral):
    """`NoncentralFCDF(a, b, lam, t)`, where lam is the noncentrality of the numerator."""

    symbol, central = "F", FCDF

    def density(self) -> sp.Expr:
        a, b, lam, t = self.args
        series = sp.hyper([(a + b) / 2], [a / 2], lam * a * t / (2 * (a * t + b)))
        return FCDF(a, b, t).density() * sp.exp(-lam / 2) * series


QUANTILES: dict[type, type] = {
    NormalCDF: NormalQuantile,
    GammaCDF: GammaQuantile,
    BetaCDF: BetaQuantile,
    ChiSquaredCDF: ChiSquaredQuantile,
    TCDF: TQuantile,
    FCDF: FQuantile,
}
CDFS = {quantile: cdf for cdf, quantile in QUANTILES.items()}
ARITIES: dict[type, int] = {
    **dict.fromkeys((GammaQuantile, ChiSquaredCDF, ChiSquaredQuantile, TCDF, TQuantile), 2),
    **dict.fromkeys((BetaQuantile, FCDF, FQuantile, NoncentralTCDF, NoncentralChiSquaredCDF), 3),
    NoncentralFCDF: 4,
}


def as_decimal(p: sp.Expr) -> str | None:
    """A probability as tables head their columns, if it is a short decimal."""
    if not (p.is_Rational and 0 < p < 1 and (p * 10**8).is_Integer):
        return None
    return f"0.{int(p * 10**8):08}".rstrip("0")


def quantile_of(cdf: type, *args: sp.Expr) -> sp.Expr:
    """The inverse of a cdf as tables have it: chi-square for gamma, and upper points of a symmetric law."""
    *shapes, p = args
    if cdf is GammaCDF and (df := sp.expand(2 * shapes[0])).is_integer:
        return ChiSquaredQuantile(df, p) / 2
    if cdf in (NormalCDF, TCDF) and (p - _HALF).is_negative:
        return -QUANTILES[cdf](*shapes, 1 - p)
    return QUANTILES[cdf](*args)
