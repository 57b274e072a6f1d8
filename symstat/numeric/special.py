"""Functions of numbers: exact where the value is rational, and with their poles named."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import sympy as sp
from flint import fmpq
from mpmath.libmp import NoConvergence

from symstat.core.errors import Undecided
from symstat.core.functions import BetaCDF, GammaCDF, NormalCDF, NormalPDF, NormalQuantile
from symstat.numeric.errors import Singular, Undefined
from symstat.numeric.scope import MOST_BITS, ONE, SLACK, ZERO, Number, Scope, whole

Rule = Callable[..., Number]

_EXACT_UP_TO = 1500  # factorials beyond this are rounded


def rounded_call(name: str, function: Callable[..., Any] | None = None) -> Rule:
    """The rule that rounds its arguments and calls mpmath's `name`, or `function(ctx, ...)`."""

    def rule(s: Scope, *args: Number) -> Number:
        ctx = s.ctx
        s.spend(2 + 4 * len(args) ** 2)  # with parameters, a function is a hypergeometric series
        floats = [[*map(s.rounded, a)] if type(a) is tuple else s.rounded(a) for a in args]
        sizes = [size for x in floats if type(x) is not list and type(size := ctx.mag(x)) is int]
        if sizes and max(sizes) > MOST_BITS:
            raise Undecided("An argument of {} is too large to hold.", name)
        try:
            value = function(ctx, *floats) if function else getattr(ctx, name)(*floats)
        except (NoConvergence, NotImplementedError) as error:
            raise Undecided("{} could not be evaluated at these values.", name) from error
        except (ValueError, ZeroDivisionError) as error:
            if "converge" in str(error):
                raise Undecided("{} could not be evaluated at these values.", name) from error
            raise Singular(f"a pole of {name}") from error
        value = ctx.convert(value)
        if ctx.isinf(value) and all(type(x) is list or ctx.isfinite(x) for x in floats):
            raise Singular(f"a pole of {name}")
        s.watch.depth = max([s.watch.depth, *map(abs, sizes)])
        s.amplified(max(sizes, default=0))
        return s.defined(value)

    return rule


def _saturating(rule: Rule) -> Rule:
    """For a real function that levels off at a whole number, near which rounding hides the remainder."""

    def watched(s: Scope, *args: Number) -> Number:
        args = tuple(map(s.real, args))
        value = rule(s, *args)
        if value and (level := s.ctx.nint(value)) and args[-1] and s.ctx.isfinite(s.rounded(args[-1])):
            s.watch.depth = max(s.watch.depth, min(s.ctx.prec, -s.ctx.mag(value - level)))
        return value

    return watched


def _with_small_part(rule: Rule) -> Rule:
    """For a function such as cosh, which at a large argument holds an exponentially small part."""

    def watched(s: Scope, *args: Number) -> Number:
        size = max(abs(s.rounded(arg)) for arg in args if type(arg) is not tuple)
        if s.ctx.isfinite(size):
            s.watch.depth = max(s.watch.depth, int(min(3 * size, MOST_BITS)))
        return rule(s, *args)

    return watched


def _periodic(name: str) -> Rule:
    call = rounded_call(name)

    def rule(s: Scope, x: Number) -> Number:
        value = call(s, x)
        if value and x and (size := s.ctx.mag(s.rounded(x))) > 0:
            lost = size - s.ctx.mag(value)
            if type(x) is not fmpq and lost > s.ctx.prec - SLACK and size < SLACK:
                s.watch.vanished = True
                return ZERO
            s.amplified(lost)
        return value

    return rule


_sin, _cos = _periodic("sin"), _periodic("cos")
_gamma, _rgamma = rounded_call("gamma"), rounded_call("rgamma")


def _quotient(s: Scope, a: Number, b: Number) -> Number:
    return s.multiply((a, s.power(b, -ONE)))


def log(s: Scope, x: Number) -> Number:
    if not x:
        raise Singular("the logarithm of zero")
    s.spend(2)
    value = s.rounded(x)
    if s.ctx.mag(value) in (0, 1):  # near 1 the logarithm is a difference
        gap = s.add((x, -ONE))
        return s.ctx.log1p(s.rounded(gap)) if gap and type(x) is fmpq else gap and s.ctx.ln(value)
    return s.ctx.ln(value)


def gamma(s: Scope, x: Number) -> Number:
    k = whole(x)
    return fmpq(math.factorial(k - 1)) if k is not None and 0 < k < _EXACT_UP_TO else _gamma(s, x)


def reciprocal_gamma(s: Scope, x: Number) -> Number:
    k = whole(x)
    return 1 / gamma(s, x) if k is not None and 0 < k < _EXACT_UP_TO else _rgamma(s, x)


def _rising(s: Scope, x: Number, k: Number) -> Number:
    count = whole(k)
    if count is not None and 0 <= count < _EXACT_UP_TO:
        return s.multiply(s.add((x, fmpq(i))) for i in range(count))
    return rounded_call("rf")(s, x, k)


def _binomial(s: Scope, a: Number, k: Number) -> Number:
    top, count = whole(a), whole(k)
    if count is not None and (count < 0 or (top is not None and 0 <= top < count)):
        return ZERO
    if top is not None and count is not None:
        if top < 0:
            return s.multiply(((-ONE) ** (count % 2), _binomial(s, k - a - 1, k)))
        if min(count, top - count) < _EXACT_UP_TO:
            return fmpq(math.comb(top, count))
    return _rounded_binomial(s, a, k)


_rounded_binomial = rounded_call("binomial")


def _beta(s: Scope, a: Number, b: Number) -> Number:
    return s.multiply((gamma(s, a), gamma(s, b), reciprocal_gamma(s, s.add((a, b)))))


def _harmonic(s: Scope, n: Number, order: Number = ONE) -> Number:
    count = whole(n)
    if count is not None and 0 <= count < _EXACT_UP_TO:
        return s.add(s.power(fmpq(k), -order) for k in range(1, count + 1))
    if s.compare(order, ONE) == 0:
        return rounded_call("harmonic")(s, n)
    zeta = rounded_call("zeta")
    return s.add((zeta(s, order), -zeta(s, order, s.add((n, ONE)))))


def _normal_quantile(ctx: Any, p: Any) -> Any:
    if not 0 < p < 1:
        raise ValueError(p)
    if abs(p - 0.5) < 0.4:
        return ctx.sqrt(2) * ctx.erfinv(2 * p - 1)
    tail = min(p, 1 - p)
    z = -ctx.sqrt(-2 * ctx.ln(tail))
    for _ in range(100):  # Newton's method on log Phi, which is concave
        mass = ctx.ncdf(z)
        step = ctx.ln(mass / tail) * mass / ctx.npdf(z)
        z -= step
        if abs(step) < abs(z) * ctx.eps * 256:
            return z if p < 0.5 else -z
    raise NoConvergence


def _quantile(s: Scope, p: Number) -> Number:
    if s.compare(p, ZERO) < 0 or s.compare(p, ONE) > 0:
        raise Undefined("A normal quantile needs a probability between 0 and 1.")
    rest = s.add((ONE, -p))
    if not p or not rest:
        return s.ctx.inf if p else s.ctx.ninf
    call = rounded_call("the normal quantile", _normal_quantile)
    return -call(s, rest) if s.compare(rest, p) < 0 else call(s, p)


def gamma_cdf(ctx: Any, a: Any, z: Any) -> Any:
    if not z or not a or ctx.isinf(z):
        return ctx.sign(z)
    if z > a + 20 * ctx.sqrt(abs(a)) + 50:
        return 1 - ctx.gammainc(a, z, regularized=True)
    series = ctx.hyp1f1(1, a + 1, z, maxterms=10**7)  # of positive terms, so safe for large shapes
    return series * z**a * ctx.exp(-z) * ctx.rgamma(a + 1)


def beta_cdf(ctx: Any, a: Any, b: Any, z: Any) -> Any:
    if z in (0, 1) or not a:
        return ctx.sign(z)
    if not b:
        return ctx.zero
    if not (a > 0 and b > 0 and 0 < z < 1):
        return ctx.betainc(a, b, 0, z, regularized=True)
    if z > (a + 1) / (a + b + 2) and (z > 0.5 or (a + b) * z - a > 200):  # where this series is the shorter
        with ctx.extraprec(max(0, -ctx.mag(b)) + 10):
            return 1 - _beta_series(ctx, b, a, 1 - z)
    return _beta_series(ctx, a, b, z)


def _beta_series(ctx: Any, a: Any, b: Any, z: Any) -> Any:
    series = ctx.hypsum(2, 1, ("R", "R", "R"), [a + b, ctx.one, a + 1], z, maxterms=10**7)
    return series * z**a * (1 - z) ** b / (a * ctx.beta(a, b))


def _normal_cdf(ctx: Any, z: Any) -> Any:
    if ctx.isinf(z) or abs(z) < 2**40:
        return ctx.ncdf(z)
    tail = ctx.gammainc(0.5, z * z / 2, regularized=True) / 2  # mpmath's erfc overflows out here
    return 1 - tail if z > 0 else tail


def _hyper(ctx: Any, above: list[Any], below: list[Any], z: Any) -> Any:
    if (len(above), len(below)) == (2, 1) and not z.imag and -4 <= z < 0:
        # Pfaff's transformation. mpmath's own, in 1/z, never settles where one of its terms is 0.
        (a, b), (c,) = sorted(above, key=lambda v: not ctx.isnpint(v)), below
        return (1 - z) ** -a * ctx.hyp2f1(a, c - b, c, z / (z - 1))
    return ctx.hyper(above, below, z)


def _delta(s: Scope, x: Number, order: Number = ZERO) -> Number:
    if s.compare(x, ZERO) == 0:
        raise Undefined("The value is not defined at a kink.")
    return ZERO


def _modulo(s: Scope, a: Number, b: Number) -> Number:
    return s.add((a, -s.multiply((b, s.floor(_quotient(s, a, b))))))


def _erfinv(s: Scope, y: Number) -> Number:
    return s.multiply((_quantile(s, s.multiply((s.add((y, ONE)), ONE / 2))), s.ctx.sqrt(0.5)))


_NAMED = """asin acos atan atan2 acot asec acsc sinh cosh sech csch asinh acosh atanh acoth erfi loggamma
    digamma polylog lerchphi expint besseli besselj besselk bessely airyai airybi bernoulli
    legendre hermite gegenbauer jacobi chebyshevt chebyshevu fresnels fresnelc li fibonacci bell"""
_RENAMED = {
    sp.Ei: "ei",
    sp.Si: "si",
    sp.Ci: "ci",
    sp.Shi: "shi",
    sp.Chi: "chi",
    sp.elliptic_k: "ellipk",
    sp.elliptic_e: "ellipe",
    sp.elliptic_f: "ellipf",
    sp.factorial2: "fac2",
    sp.assoc_laguerre: "laguerre",
    sp.uppergamma: "gammainc",
    sp.appellf1: "appellf1",
    sp.betainc: "betainc",
    sp.dirichlet_eta: "altzeta",
    NormalPDF: "npdf",
}
_WRITTEN: dict[Any, Callable[..., Any]] = {
    sp.polygamma: lambda ctx, k, x: ctx.loggamma(x) - ctx.ln(2 * ctx.pi) / 2 if k == -1 else ctx.psi(k, x),
    sp.lowergamma: lambda ctx, a, z: ctx.gammainc(a, 0, z),
    sp.LambertW: lambda ctx, x, k=0: ctx.lambertw(x, int(k)),
    sp.laguerre: lambda ctx, n, x: ctx.laguerre(n, 0, x),
    sp.trigamma: lambda ctx, x: ctx.psi(1, x),
    sp.hyper: _hyper,
    sp.sinc: lambda ctx, x: ctx.sinc(x),
    sp.betainc_regularized: lambda ctx, *args: ctx.betainc(*args, regularized=True),
    sp.meijerg: lambda ctx, an, ap, bm, bq, z: ctx.meijerg([an, ap], [bm, bq], z),
}
_LEVELLING = {
    sp.erf: rounded_call("erf"),
    sp.erfc: rounded_call("erfc", lambda ctx, z: 2 * _normal_cdf(ctx, -z * ctx.sqrt(2))),
    sp.tanh: rounded_call("tanh"),
    sp.coth: rounded_call("coth"),
    sp.zeta: rounded_call("zeta"),
    NormalCDF: rounded_call("Phi", _normal_cdf),
    GammaCDF: rounded_call("the gamma cdf", gamma_cdf),
    BetaCDF: rounded_call("the beta cdf", beta_cdf),
}

FUNCTIONS: dict[Any, Rule] = {
    **{getattr(sp, name): rounded_call(name) for name in _NAMED.split()},
    **{kind: rounded_call(name) for kind, name in _RENAMED.items()},
    **{kind: rounded_call(kind.__name__, function) for kind, function in _WRITTEN.items()},
    **{kind: _saturating(rule) for kind, rule in _LEVELLING.items()},
    BetaCDF: lambda s, a, b, z: z if z in (ZERO, ONE) else _saturating(_LEVELLING[BetaCDF])(s, a, b, z),
    sp.exp: Scope.exp,
    sp.log: log,
    sp.sin: _sin,
    sp.cos: _cos,
    sp.tan: lambda s, x: _quotient(s, _sin(s, x), _cos(s, x)),
    sp.cot: lambda s, x: _quotient(s, _cos(s, x), _sin(s, x)),
    sp.sec: lambda s, x: _quotient(s, ONE, _cos(s, x)),
    sp.csc: lambda s, x: _quotient(s, ONE, _sin(s, x)),
    sp.Abs: lambda s, x: abs(x),
    sp.re: lambda s, x: x if type(x) is fmpq else x.real,
    sp.im: lambda s, x: ZERO if type(x) is fmpq else x.imag,
    sp.conjugate: lambda s, x: x if type(x) is fmpq else x.conjugate(),
    sp.gamma: gamma,
    sp.factorial: lambda s, x: gamma(s, s.add((x, ONE))),
    sp.binomial: _binomial,
    sp.beta: _beta,
    sp.RisingFactorial: _rising,
    sp.FallingFactorial: lambda s, x, k: _rising(s, s.add((x, -k, ONE)), k),
    sp.harmonic: _harmonic,
    sp.erfinv: _erfinv,
    sp.erfcinv: lambda s, y: -s.multiply((_quantile(s, s.multiply((y, ONE / 2))), s.ctx.sqrt(0.5))),
    NormalQuantile: _quantile,
    sp.frac: lambda s, x: _modulo(s, x, ONE),
    sp.Mod: _modulo,
}

FUNCTIONS |= {
    kind: _with_small_part(FUNCTIONS[kind])
    for kind in (sp.sinh, sp.cosh, sp.lowergamma, sp.uppergamma, sp.hyper, sp.besseli, sp.zeta)
}

# Functions that jump. A limit leaves their arguments where they are.
STEPS: dict[Any, Rule] = {
    sp.floor: Scope.floor,
    sp.ceiling: lambda s, x: -s.floor(-x),
    sp.sign: lambda s, x: fmpq(s.compare(x, ZERO)),
    sp.Heaviside: lambda s, x, at_zero=ONE / 2: (at_zero, ONE, ZERO)[s.compare(x, ZERO)],
    sp.KroneckerDelta: lambda s, a, b: ZERO if s.compare(a, b) else ONE,
    sp.DiracDelta: _delta,
}
