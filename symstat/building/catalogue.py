"""The density and support of each named family, with a slot for each of its arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from symstat.building.named import Template
from symstat.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Template])
FAMILIES: dict[str, Callable[..., Template]] = {}

_REAL, _POSITIVE, _CHANCE, _COUNT = "{} real", "{} > 0", "0 < {} < 1", "{} in {{1, 2, ...}}"
_LINE, _HALF_LINE, _UNIT = "{x} real", "{x} > 0", "0 < {x} < 1"
_FROM_0, _FROM_1 = "{x} = 0, 1, ...", "{x} = 1, 2, ..."
_Z = "(({x} - {location})/{scale})"


def _listed(family: F) -> F:
    FAMILIES[family.__name__] = family
    return family


def _family(density: str, support: str, options: dict[str, Any], **slots: tuple[Any, str]) -> Template:
    return Template(density, support, slots, options)


def _positive(**values: Any) -> dict[str, tuple[Any, str]]:
    return {name: (value, _POSITIVE) for name, value in values.items()}


def _either(**values: Any) -> dict[str, tuple[Any, str]]:
    """The one positive argument, of those that say the same thing, that was given."""
    given = _positive(**{name: value for name, value in values.items() if value is not None})
    if len(given) != 1:
        *others, last = values
        raise InputError(f"Give exactly one of {', '.join(f'{name}=' for name in others)} and {last}=.")
    return given


def _located(
    standard: str, location: Any, scale: Any, options: dict[str, Any], **shapes: tuple[Any, str]
) -> Template:
    """The location and scale family of a density in `{z}` on the whole line."""
    density = f"({standard.replace('{z}', _Z)})/{{scale}}"
    return _family(density, _LINE, options, **shapes, location=(location, _REAL), scale=(scale, _POSITIVE))


def _gaussian(of: str, var: Any) -> str:
    if var is None:
        return f"exp(-({of})^2/(2*{{sd}}^2))/({{sd}}*sqrt(2*pi))"
    return f"exp(-({of})^2/(2*{{var}}))/sqrt(2*pi*{{var}})"


# On the whole line


@_listed
def Normal(*, mean: Any, var: Any = None, sd: Any = None, **options: Any) -> Template:
    """The normal law, by its variance or its standard deviation."""
    return _family(
        _gaussian("{x} - {mean}", var), _LINE, options, mean=(mean, _REAL), **_either(var=var, sd=sd)
    )


@_listed
def Cauchy(*, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """1/(pi (1 + z^2)), where z = (x - location)/scale."""
    return _located("1/(pi*(1 + {z}^2))", location, scale, options)


@_listed
def Laplace(*, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """The double exponential, exp(-|z|)/2."""
    return _located("exp(-abs({x} - {location})/{scale})/2", location, scale, options)


@_listed
def Logistic(*, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """exp(-z)/(1 + exp(-z))^2."""
    return _located("exp(-{z})/(1 + exp(-{z}))^2", location, scale, options)


@_listed
def Gumbel(*, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """The law of maxima, exp(-z - exp(-z))."""
    return _located("exp(-{z} - exp(-{z}))", location, scale, options)


@_listed
def HyperbolicSecant(*, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """1/(pi cosh z)."""
    return _located("2*exp({z})/(pi*(1 + exp(2*{z})))", location, scale, options)


@_listed
def StudentT(*, df: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """Student's t with `df` degrees of freedom."""
    density = "Gamma(({df} + 1)/2)/(Gamma({df}/2)*sqrt(pi*{df}))*(1 + {z}^2/{df})^(-({df} + 1)/2)"
    return _located(density, location, scale, options, **_positive(df=df))


@_listed
def SkewNormal(*, shape: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """2 phi(z) Phi(shape z)."""
    return _located("2*phi({z})*Phi({shape}*{z})", location, scale, options, shape=(shape, _REAL))


@_listed
def GeneralizedNormal(*, shape: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Template:
    """Proportional to exp(-|z|^shape)."""
    density = "{shape}*exp(-(abs({x} - {location})/{scale})^{shape})/(2*Gamma(1/{shape}))"
    return _located(density, location, scale, options, **_positive(shape=shape))


# On a half-line


@_listed
def Exponential(*, rate: Any = None, scale: Any = None, mean: Any = None, **options: Any) -> Template:
    """The exponential law, by its rate, or by its scale, which is also its mean."""
    by = "{scale}" if mean is None else "{mean}"
    density = f"exp(-{{x}}/{by})/{by}" if rate is None else "{rate}*exp(-{rate}*{x})"
    return _family(density, _HALF_LINE, options, **_either(rate=rate, scale=scale, mean=mean))


@_listed
def ShiftedExponential(*, location: Any, scale: Any = 1, **options: Any) -> Template:
    """exp(-z)/scale, for x > location."""
    slots = {"location": (location, _REAL), **_positive(scale=scale)}
    return _family(f"exp(-{_Z})/{{scale}}", "{x} > {location}", options, **slots)


@_listed
def Gamma(*, shape: Any, rate: Any = None, scale: Any = None, **options: Any) -> Template:
    """The gamma law, by its rate or its scale."""
    tail = "exp(-{x}/{scale})/{scale}^{shape}" if rate is None else "exp(-{rate}*{x})*{rate}^{shape}"
    slots = _positive(shape=shape) | _either(rate=rate, scale=scale)
    return _family("{x}^({shape} - 1)/Gamma({shape})*" + tail, _HALF_LINE, options, **slots)


@_listed
def ChiSquared(*, df: Any, **options: Any) -> Template:
    """The chi-square law with `df` degrees of freedom."""
    density = "{x}^({df}/2 - 1)*exp(-{x}/2)/(2^({df}/2)*Gamma({df}/2))"
    return _family(density, _HALF_LINE, options, **_positive(df=df))


@_listed
def Chi(*, df: Any, **options: Any) -> Template:
    """The law of the root of a chi-square variable."""
    density = "{x}^({df} - 1)*exp(-{x}^2/2)/(2^({df}/2 - 1)*Gamma({df}/2))"
    return _family(density, _HALF_LINE, options, **_positive(df=df))


@_listed
def InverseGamma(*, shape: Any, scale: Any, **options: Any) -> Template:
    """Proportional to x^(-shape - 1) exp(-scale/x)."""
    density = "{scale}^{shape}*{x}^(-{shape} - 1)*exp(-{scale}/{x})/Gamma({shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


@_listed
def GeneralizedGamma(*, shape: Any, power: Any, scale: Any = 1, **options: Any) -> Template:
    """(X/scale)^power is gamma with this shape."""
    density = "{power}*({x}/{scale})^({power}*{shape})*exp(-({x}/{scale})^{power})/({x}*Gamma({shape}))"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, power=power, scale=scale))


@_listed
def Weibull(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X > x) = exp(-(x/scale)^shape)."""
    density = "{shape}/{scale}*({x}/{scale})^({shape} - 1)*exp(-({x}/{scale})^{shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


@_listed
def Frechet(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X <= x) = exp(-(scale/x)^shape)."""
    density = "{shape}/{x}*({scale}/{x})^{shape}*exp(-({scale}/{x})^{shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


@_listed
def Rayleigh(*, scale: Any, **options: Any) -> Template:
    """P(X > x) = exp(-x^2/(2 scale^2))."""
    return _family("{x}*exp(-{x}^2/(2*{scale}^2))/{scale}^2", _HALF_LINE, options, **_positive(scale=scale))


@_listed
def Maxwell(*, scale: Any, **options: Any) -> Template:
    """Proportional to x^2 exp(-x^2/(2 scale^2))."""
    density = "sqrt(2/pi)*{x}^2*exp(-{x}^2/(2*{scale}^2))/{scale}^3"
    return _family(density, _HALF_LINE, options, **_positive(scale=scale))


@_listed
def Nakagami(*, shape: Any, spread: Any, **options: Any) -> Template:
    """X^2 is gamma with this shape, and has mean `spread`."""
    density = "2*({shape}/{spread})^{shape}*{x}^(2*{shape} - 1)*exp(-{shape}*{x}^2/{spread})/Gamma({shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, spread=spread))


@_listed
def HalfNormal(*, scale: Any, **options: Any) -> Template:
    """The law of |scale Z|, for a standard normal Z."""
    return _family("2*phi({x}/{scale})/{scale}", _HALF_LINE, options, **_positive(scale=scale))


@_listed
def HalfCauchy(*, scale: Any, **options: Any) -> Template:
    """The law of the size of a centred Cauchy variable."""
    return _family("2*{scale}/(pi*({scale}^2 + {x}^2))", _HALF_LINE, options, **_positive(scale=scale))


@_listed
def LogNormal(*, meanlog: Any, varlog: Any = None, sdlog: Any = None, **options: Any) -> Template:
    """log X is normal, with this mean and this variance or standard deviation."""
    density = (
        _gaussian("log({x}) - {meanlog}", varlog).replace("{var}", "{varlog}").replace("{sd}", "{sdlog}")
    )
    slots = {"meanlog": (meanlog, _REAL), **_either(varlog=varlog, sdlog=sdlog)}
    return _family(density + "/{x}", _HALF_LINE, options, **slots)


@_listed
def LogLogistic(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X > x) = 1/(1 + (x/scale)^shape)."""
    density = "{shape}/{scale}*({x}/{scale})^({shape} - 1)/(1 + ({x}/{scale})^{shape})^2"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


@_listed
def InverseGaussian(*, mean: Any, shape: Any, **options: Any) -> Template:
    """The Wald law, with variance mean^3/shape."""
    density = "sqrt({shape}/(2*pi*{x}^3))*exp(-{shape}*({x} - {mean})^2/(2*{mean}^2*{x}))"
    return _family(density, _HALF_LINE, options, **_positive(mean=mean, shape=shape))


@_listed
def Levy(*, scale: Any, **options: Any) -> Template:
    """The law of scale/Z^2, for a standard normal Z."""
    density = "sqrt({scale}/(2*pi))*exp(-{scale}/(2*{x}))/{x}^(3/2)"
    return _family(density, _HALF_LINE, options, **_positive(scale=scale))


@_listed
def Pareto(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X > x) = (scale/x)^shape, for x >= scale."""
    density = "{shape}*{scale}^{shape}/{x}^({shape} + 1)"
    return _family(density, "{x} >= {scale}", options, **_positive(shape=shape, scale=scale))


@_listed
def Lomax(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X > x) = (1 + x/scale)^(-shape)."""
    density = "{shape}*{scale}^{shape}/({x} + {scale})^({shape} + 1)"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


@_listed
def Burr(*, c: Any, k: Any, **options: Any) -> Template:
    """Burr's type XII: P(X > x) = (1 + x^c)^(-k)."""
    return _family(
        "{c}*{k}*{x}^({c} - 1)/(1 + {x}^{c})^({k} + 1)", _HALF_LINE, options, **_positive(c=c, k=k)
    )


@_listed
def BetaPrime(*, a: Any, b: Any, **options: Any) -> Template:
    """The law of the odds of a beta variable."""
    density = "{x}^({a} - 1)/((1 + {x})^({a} + {b})*Beta({a}, {b}))"
    return _family(density, _HALF_LINE, options, **_positive(a=a, b=b))


@_listed
def FisherF(*, df1: Any, df2: Any, **options: Any) -> Template:
    """The F law."""
    density = "({df1}/{df2})^({df1}/2)*{x}^({df1}/2 - 1)*(1 + {df1}*{x}/{df2})^(-({df1} + {df2})/2)"
    return _family(density + "/Beta({df1}/2, {df2}/2)", _HALF_LINE, options, **_positive(df1=df1, df2=df2))


@_listed
def Gompertz(*, shape: Any, rate: Any = 1, **options: Any) -> Template:
    """P(X > x) = exp(-shape (exp(rate x) - 1))."""
    density = "{shape}*{rate}*exp({rate}*{x} - {shape}*(exp({rate}*{x}) - 1))"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, rate=rate))


@_listed
def Lindley(*, rate: Any, **options: Any) -> Template:
    """Proportional to (1 + x) exp(-rate x)."""
    density = "{rate}^2*(1 + {x})*exp(-{rate}*{x})/(1 + {rate})"
    return _family(density, _HALF_LINE, options, **_positive(rate=rate))


# On an interval


@_listed
def Uniform(*, low: Any, high: Any, **options: Any) -> Template:
    """A constant density between `low` and `high`."""
    slots = {"low": (low, _REAL), "high": (high, "{} > {low}")}
    return _family("1/({high} - {low})", "{low} <= {x} <= {high}", options, **slots)


@_listed
def Beta(*, a: Any, b: Any, **options: Any) -> Template:
    """Proportional to x^(a - 1) (1 - x)^(b - 1)."""
    return _family("{x}^({a} - 1)*(1 - {x})^({b} - 1)/Beta({a}, {b})", _UNIT, options, **_positive(a=a, b=b))


@_listed
def Kumaraswamy(*, a: Any, b: Any, **options: Any) -> Template:
    """P(X > x) = (1 - x^a)^b."""
    return _family("{a}*{b}*{x}^({a} - 1)*(1 - {x}^{a})^({b} - 1)", _UNIT, options, **_positive(a=a, b=b))


@_listed
def PowerFunction(*, shape: Any, scale: Any = 1, **options: Any) -> Template:
    """P(X <= x) = (x/scale)^shape, for x <= scale."""
    density = "{shape}*{x}^({shape} - 1)/{scale}^{shape}"
    return _family(density, "0 < {x} <= {scale}", options, **_positive(shape=shape, scale=scale))


@_listed
def Triangular(*, mode: Any, **options: Any) -> Template:
    """The triangular law on (0, 1)."""
    density = "2*{x}/{mode}*I({x} < {mode}) + 2*(1 - {x})/(1 - {mode})*I({x} >= {mode})"
    return _family(density, _UNIT, options, mode=(mode, _CHANCE))


@_listed
def VonMises(*, direction: Any = 0, concentration: Any, **options: Any) -> Template:
    """Proportional to exp(concentration cos(x - direction)), on (-pi, pi)."""
    density = "exp({concentration}*cos({x} - {direction}))/(2*pi*besseli(0, {concentration}))"
    slots = {"direction": (direction, "-pi < {} <= pi"), **_positive(concentration=concentration)}
    return _family(density, "-pi < {x} <= pi", options, **slots)


# On whole numbers


@_listed
def Bernoulli(*, p: Any, **options: Any) -> Template:
    """1 with probability p, and otherwise 0."""
    return _family("{p}^{x}*(1 - {p})^(1 - {x})", "{x} = 0, 1", options, p=(p, _CHANCE))


@_listed
def Binomial(*, trials: Any, p: Any, **options: Any) -> Template:
    """The number of successes in independent trials."""
    density = "binomial({trials}, {x})*{p}^{x}*(1 - {p})^({trials} - {x})"
    return _family(density, "{x} = 0, ..., {trials}", options, trials=(trials, _COUNT), p=(p, _CHANCE))


@_listed
def BetaBinomial(*, trials: Any, a: Any, b: Any, **options: Any) -> Template:
    """A binomial count whose p is drawn from a beta law."""
    density = "binomial({trials}, {x})*Beta({x} + {a}, {trials} - {x} + {b})/Beta({a}, {b})"
    return _family(density, "{x} = 0, ..., {trials}", options, trials=(trials, _COUNT), **_positive(a=a, b=b))


@_listed
def Poisson(*, mean: Any, **options: Any) -> Template:
    """exp(-mean) mean^x/x!."""
    return _family("exp(-{mean})*{mean}^{x}/{x}!", _FROM_0, options, **_positive(mean=mean))


@_listed
def ZeroTruncatedPoisson(*, rate: Any, **options: Any) -> Template:
    """A Poisson count with mean `rate`, given that it is not 0."""
    return _family("{rate}^{x}/({x}!*(exp({rate}) - 1))", _FROM_1, options, **_positive(rate=rate))


@_listed
def Geometric(*, p: Any, **options: Any) -> Template:
    """The number of trials up to and including the first success: 1, 2, ..."""
    return _family("{p}*(1 - {p})^({x} - 1)", _FROM_1, options, p=(p, _CHANCE))


@_listed
def NegativeBinomial(*, successes: Any, p: Any, **options: Any) -> Template:
    """The number of failures before that many successes, which need not be whole: 0, 1, ..."""
    density = "Gamma({x} + {successes})/(Gamma({successes})*{x}!)*{p}^{successes}*(1 - {p})^{x}"
    return _family(density, _FROM_0, options, **_positive(successes=successes), p=(p, _CHANCE))


@_listed
def Logarithmic(*, p: Any, **options: Any) -> Template:
    """Proportional to p^x/x, for x = 1, 2, ..."""
    return _family("-{p}^{x}/({x}*log(1 - {p}))", _FROM_1, options, p=(p, _CHANCE))


@_listed
def Zeta(*, power: Any, **options: Any) -> Template:
    """Proportional to x^(-power), for x = 1, 2, ..."""
    return _family("{x}^(-{power})/zeta({power})", _FROM_1, options, power=(power, "{} > 1"))


@_listed
def DiscreteUniform(*, high: Any, **options: Any) -> Template:
    """Equal probabilities on 1, 2, ..., high."""
    return _family("1/{high}", "{x} = 1, ..., {high}", options, high=(high, _COUNT))
