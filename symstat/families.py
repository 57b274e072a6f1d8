"""Named families. Each is a density and nothing more, and takes keywords only.

A bare name is a parameter with its natural range, unless `known` or `covariates` lists it; an expression
needs `params`. Each family also takes `n`, `time_limit`, and `variable`, the name of an observation.

>>> Gamma(shape="a", rate=2).density
2**a*x**(a - 1)*exp(-2*x)/gamma(a)
"""

from __future__ import annotations

from typing import Any

from symstat.building.named import filled
from symstat.core.errors import InputError
from symstat.model import Model
from symstat.result.arguments import require_readable

_REAL, _POSITIVE, _CHANCE, _COUNT = "{} real", "{} > 0", "0 < {} < 1", "{} in {{1, 2, ...}}"
_LINE, _HALF_LINE, _UNIT = "{x} real", "{x} > 0", "0 < {x} < 1"
_FROM_0, _FROM_1 = "{x} = 0, 1, ...", "{x} = 1, 2, ..."
_Z = "(({x} - {location})/{scale})"


def _family(density: str, support: str, options: dict[str, Any], **slots: tuple[Any, str]) -> Model:
    require_readable("the arguments", (options, slots))
    limit = options.pop("time_limit", None)
    for stray in set(options) - {"params", "known", "covariates", "variable", "n"}:
        raise InputError(f"This family has no argument '{stray}'. Its own are {', '.join(slots)}.")
    return Model._of(lambda: filled(density, support, slots, **options), limit)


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
) -> Model:
    """The location and scale family of a density in `{z}` on the whole line."""
    density = f"({standard.replace('{z}', _Z)})/{{scale}}"
    return _family(density, _LINE, options, **shapes, location=(location, _REAL), scale=(scale, _POSITIVE))


def _gaussian(of: str, var: Any) -> str:
    if var is None:
        return f"exp(-({of})^2/(2*{{sd}}^2))/({{sd}}*sqrt(2*pi))"
    return f"exp(-({of})^2/(2*{{var}}))/sqrt(2*pi*{{var}})"


# On the whole line


def Normal(*, mean: Any, var: Any = None, sd: Any = None, **options: Any) -> Model:
    """The normal law, by its variance or its standard deviation."""
    return _family(
        _gaussian("{x} - {mean}", var), _LINE, options, mean=(mean, _REAL), **_either(var=var, sd=sd)
    )


def Cauchy(*, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """1/(pi (1 + z^2)), where z = (x - location)/scale."""
    return _located("1/(pi*(1 + {z}^2))", location, scale, options)


def Laplace(*, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """The double exponential, exp(-|z|)/2."""
    return _located("exp(-abs({x} - {location})/{scale})/2", location, scale, options)


def Logistic(*, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """exp(-z)/(1 + exp(-z))^2."""
    return _located("exp(-{z})/(1 + exp(-{z}))^2", location, scale, options)


def Gumbel(*, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """The law of maxima, exp(-z - exp(-z))."""
    return _located("exp(-{z} - exp(-{z}))", location, scale, options)


def HyperbolicSecant(*, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """1/(pi cosh z)."""
    return _located("2*exp({z})/(pi*(1 + exp(2*{z})))", location, scale, options)


def StudentT(*, df: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """Student's t with `df` degrees of freedom."""
    density = "Gamma(({df} + 1)/2)/(Gamma({df}/2)*sqrt(pi*{df}))*(1 + {z}^2/{df})^(-({df} + 1)/2)"
    return _located(density, location, scale, options, **_positive(df=df))


def SkewNormal(*, shape: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """2 phi(z) Phi(shape z)."""
    return _located("2*phi({z})*Phi({shape}*{z})", location, scale, options, shape=(shape, _REAL))


def GeneralizedNormal(*, shape: Any, location: Any = 0, scale: Any = 1, **options: Any) -> Model:
    """Proportional to exp(-|z|^shape)."""
    density = "{shape}*exp(-(abs({x} - {location})/{scale})^{shape})/(2*Gamma(1/{shape}))"
    return _located(density, location, scale, options, **_positive(shape=shape))


# On a half-line


def Exponential(*, rate: Any = None, scale: Any = None, mean: Any = None, **options: Any) -> Model:
    """The exponential law, by its rate, or by its scale, which is also its mean."""
    by = "{scale}" if mean is None else "{mean}"
    density = f"exp(-{{x}}/{by})/{by}" if rate is None else "{rate}*exp(-{rate}*{x})"
    return _family(density, _HALF_LINE, options, **_either(rate=rate, scale=scale, mean=mean))


def ShiftedExponential(*, location: Any, scale: Any = 1, **options: Any) -> Model:
    """exp(-z)/scale, for x > location."""
    slots = {"location": (location, _REAL), **_positive(scale=scale)}
    return _family(f"exp(-{_Z})/{{scale}}", "{x} > {location}", options, **slots)


def Gamma(*, shape: Any, rate: Any = None, scale: Any = None, **options: Any) -> Model:
    """The gamma law, by its rate or its scale."""
    tail = "exp(-{x}/{scale})/{scale}^{shape}" if rate is None else "exp(-{rate}*{x})*{rate}^{shape}"
    slots = _positive(shape=shape) | _either(rate=rate, scale=scale)
    return _family("{x}^({shape} - 1)/Gamma({shape})*" + tail, _HALF_LINE, options, **slots)


def ChiSquared(*, df: Any, **options: Any) -> Model:
    """The chi-square law with `df` degrees of freedom."""
    density = "{x}^({df}/2 - 1)*exp(-{x}/2)/(2^({df}/2)*Gamma({df}/2))"
    return _family(density, _HALF_LINE, options, **_positive(df=df))


def Chi(*, df: Any, **options: Any) -> Model:
    """The law of the root of a chi-square variable."""
    density = "{x}^({df} - 1)*exp(-{x}^2/2)/(2^({df}/2 - 1)*Gamma({df}/2))"
    return _family(density, _HALF_LINE, options, **_positive(df=df))


def InverseGamma(*, shape: Any, scale: Any, **options: Any) -> Model:
    """Proportional to x^(-shape - 1) exp(-scale/x)."""
    density = "{scale}^{shape}*{x}^(-{shape} - 1)*exp(-{scale}/{x})/Gamma({shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


def GeneralizedGamma(*, shape: Any, power: Any, scale: Any = 1, **options: Any) -> Model:
    """(X/scale)^power is gamma with this shape."""
    density = "{power}*({x}/{scale})^({power}*{shape})*exp(-({x}/{scale})^{power})/({x}*Gamma({shape}))"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, power=power, scale=scale))


def Weibull(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X > x) = exp(-(x/scale)^shape)."""
    density = "{shape}/{scale}*({x}/{scale})^({shape} - 1)*exp(-({x}/{scale})^{shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


def Frechet(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X <= x) = exp(-(scale/x)^shape)."""
    density = "{shape}/{x}*({scale}/{x})^{shape}*exp(-({scale}/{x})^{shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


def Rayleigh(*, scale: Any, **options: Any) -> Model:
    """P(X > x) = exp(-x^2/(2 scale^2))."""
    return _family("{x}*exp(-{x}^2/(2*{scale}^2))/{scale}^2", _HALF_LINE, options, **_positive(scale=scale))


def Maxwell(*, scale: Any, **options: Any) -> Model:
    """Proportional to x^2 exp(-x^2/(2 scale^2))."""
    density = "sqrt(2/pi)*{x}^2*exp(-{x}^2/(2*{scale}^2))/{scale}^3"
    return _family(density, _HALF_LINE, options, **_positive(scale=scale))


def Nakagami(*, shape: Any, spread: Any, **options: Any) -> Model:
    """X^2 is gamma with this shape, and has mean `spread`."""
    density = "2*({shape}/{spread})^{shape}*{x}^(2*{shape} - 1)*exp(-{shape}*{x}^2/{spread})/Gamma({shape})"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, spread=spread))


def HalfNormal(*, scale: Any, **options: Any) -> Model:
    """The law of |scale Z|, for a standard normal Z."""
    return _family("2*phi({x}/{scale})/{scale}", _HALF_LINE, options, **_positive(scale=scale))


def HalfCauchy(*, scale: Any, **options: Any) -> Model:
    """The law of the size of a centred Cauchy variable."""
    return _family("2*{scale}/(pi*({scale}^2 + {x}^2))", _HALF_LINE, options, **_positive(scale=scale))


def LogNormal(*, meanlog: Any, varlog: Any = None, sdlog: Any = None, **options: Any) -> Model:
    """log X is normal, with this mean and this variance or standard deviation."""
    density = (
        _gaussian("log({x}) - {meanlog}", varlog).replace("{var}", "{varlog}").replace("{sd}", "{sdlog}")
    )
    slots = {"meanlog": (meanlog, _REAL), **_either(varlog=varlog, sdlog=sdlog)}
    return _family(density + "/{x}", _HALF_LINE, options, **slots)


def LogLogistic(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X > x) = 1/(1 + (x/scale)^shape)."""
    density = "{shape}/{scale}*({x}/{scale})^({shape} - 1)/(1 + ({x}/{scale})^{shape})^2"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


def InverseGaussian(*, mean: Any, shape: Any, **options: Any) -> Model:
    """The Wald law, with variance mean^3/shape."""
    density = "sqrt({shape}/(2*pi*{x}^3))*exp(-{shape}*({x} - {mean})^2/(2*{mean}^2*{x}))"
    return _family(density, _HALF_LINE, options, **_positive(mean=mean, shape=shape))


def Levy(*, scale: Any, **options: Any) -> Model:
    """The law of scale/Z^2, for a standard normal Z."""
    density = "sqrt({scale}/(2*pi))*exp(-{scale}/(2*{x}))/{x}^(3/2)"
    return _family(density, _HALF_LINE, options, **_positive(scale=scale))


def Pareto(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X > x) = (scale/x)^shape, for x >= scale."""
    density = "{shape}*{scale}^{shape}/{x}^({shape} + 1)"
    return _family(density, "{x} >= {scale}", options, **_positive(shape=shape, scale=scale))


def Lomax(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X > x) = (1 + x/scale)^(-shape)."""
    density = "{shape}*{scale}^{shape}/({x} + {scale})^({shape} + 1)"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, scale=scale))


def Burr(*, c: Any, k: Any, **options: Any) -> Model:
    """Burr's type XII: P(X > x) = (1 + x^c)^(-k)."""
    return _family(
        "{c}*{k}*{x}^({c} - 1)/(1 + {x}^{c})^({k} + 1)", _HALF_LINE, options, **_positive(c=c, k=k)
    )


def BetaPrime(*, a: Any, b: Any, **options: Any) -> Model:
    """The law of the odds of a beta variable."""
    density = "{x}^({a} - 1)/((1 + {x})^({a} + {b})*Beta({a}, {b}))"
    return _family(density, _HALF_LINE, options, **_positive(a=a, b=b))


def FisherF(*, df1: Any, df2: Any, **options: Any) -> Model:
    """The F law."""
    density = "({df1}/{df2})^({df1}/2)*{x}^({df1}/2 - 1)*(1 + {df1}*{x}/{df2})^(-({df1} + {df2})/2)"
    return _family(density + "/Beta({df1}/2, {df2}/2)", _HALF_LINE, options, **_positive(df1=df1, df2=df2))


def Gompertz(*, shape: Any, rate: Any = 1, **options: Any) -> Model:
    """P(X > x) = exp(-shape (exp(rate x) - 1))."""
    density = "{shape}*{rate}*exp({rate}*{x} - {shape}*(exp({rate}*{x}) - 1))"
    return _family(density, _HALF_LINE, options, **_positive(shape=shape, rate=rate))


def Lindley(*, rate: Any, **options: Any) -> Model:
    """Proportional to (1 + x) exp(-rate x)."""
    density = "{rate}^2*(1 + {x})*exp(-{rate}*{x})/(1 + {rate})"
    return _family(density, _HALF_LINE, options, **_positive(rate=rate))


# On an interval


def Uniform(*, low: Any, high: Any, **options: Any) -> Model:
    """A constant density between `low` and `high`."""
    slots = {"low": (low, _REAL), "high": (high, "{} > {low}")}
    return _family("1/({high} - {low})", "{low} <= {x} <= {high}", options, **slots)


def Beta(*, a: Any, b: Any, **options: Any) -> Model:
    """Proportional to x^(a - 1) (1 - x)^(b - 1)."""
    return _family("{x}^({a} - 1)*(1 - {x})^({b} - 1)/Beta({a}, {b})", _UNIT, options, **_positive(a=a, b=b))


def Kumaraswamy(*, a: Any, b: Any, **options: Any) -> Model:
    """P(X > x) = (1 - x^a)^b."""
    return _family("{a}*{b}*{x}^({a} - 1)*(1 - {x}^{a})^({b} - 1)", _UNIT, options, **_positive(a=a, b=b))


def PowerFunction(*, shape: Any, scale: Any = 1, **options: Any) -> Model:
    """P(X <= x) = (x/scale)^shape, for x <= scale."""
    density = "{shape}*{x}^({shape} - 1)/{scale}^{shape}"
    return _family(density, "0 < {x} <= {scale}", options, **_positive(shape=shape, scale=scale))


def Triangular(*, mode: Any, **options: Any) -> Model:
    """The triangular law on (0, 1)."""
    density = "2*{x}/{mode}*I({x} < {mode}) + 2*(1 - {x})/(1 - {mode})*I({x} >= {mode})"
    return _family(density, _UNIT, options, mode=(mode, _CHANCE))


def VonMises(*, direction: Any = 0, concentration: Any, **options: Any) -> Model:
    """Proportional to exp(concentration cos(x - direction)), on (-pi, pi)."""
    density = "exp({concentration}*cos({x} - {direction}))/(2*pi*besseli(0, {concentration}))"
    slots = {"direction": (direction, "-pi < {} <= pi"), **_positive(concentration=concentration)}
    return _family(density, "-pi < {x} <= pi", options, **slots)


# On whole numbers


def Bernoulli(*, p: Any, **options: Any) -> Model:
    """1 with probability p, and otherwise 0."""
    return _family("{p}^{x}*(1 - {p})^(1 - {x})", "{x} = 0, 1", options, p=(p, _CHANCE))


def Binomial(*, trials: Any, p: Any, **options: Any) -> Model:
    """The number of successes in independent trials."""
    density = "binomial({trials}, {x})*{p}^{x}*(1 - {p})^({trials} - {x})"
    return _family(density, "{x} = 0, ..., {trials}", options, trials=(trials, _COUNT), p=(p, _CHANCE))


def BetaBinomial(*, trials: Any, a: Any, b: Any, **options: Any) -> Model:
    """A binomial count whose p is drawn from a beta law."""
    density = "binomial({trials}, {x})*Beta({x} + {a}, {trials} - {x} + {b})/Beta({a}, {b})"
    return _family(density, "{x} = 0, ..., {trials}", options, trials=(trials, _COUNT), **_positive(a=a, b=b))


def Poisson(*, mean: Any, **options: Any) -> Model:
    """exp(-mean) mean^x/x!."""
    return _family("exp(-{mean})*{mean}^{x}/{x}!", _FROM_0, options, **_positive(mean=mean))


def ZeroTruncatedPoisson(*, rate: Any, **options: Any) -> Model:
    """A Poisson count with mean `rate`, given that it is not 0."""
    return _family("{rate}^{x}/({x}!*(exp({rate}) - 1))", _FROM_1, options, **_positive(rate=rate))


def Geometric(*, p: Any, **options: Any) -> Model:
    """The number of trials up to and including the first success: 1, 2, ..."""
    return _family("{p}*(1 - {p})^({x} - 1)", _FROM_1, options, p=(p, _CHANCE))


def NegativeBinomial(*, successes: Any, p: Any, **options: Any) -> Model:
    """The number of failures before that many successes, which need not be whole: 0, 1, ..."""
    density = "Gamma({x} + {successes})/(Gamma({successes})*{x}!)*{p}^{successes}*(1 - {p})^{x}"
    return _family(density, _FROM_0, options, **_positive(successes=successes), p=(p, _CHANCE))


def Logarithmic(*, p: Any, **options: Any) -> Model:
    """Proportional to p^x/x, for x = 1, 2, ..."""
    return _family("-{p}^{x}/({x}*log(1 - {p}))", _FROM_1, options, p=(p, _CHANCE))


def Zeta(*, power: Any, **options: Any) -> Model:
    """Proportional to x^(-power), for x = 1, 2, ..."""
    return _family("{x}^(-{power})/zeta({power})", _FROM_1, options, power=(power, "{} > 1"))


def DiscreteUniform(*, high: Any, **options: Any) -> Model:
    """Equal probabilities on 1, 2, ..., high."""
    return _family("1/{high}", "{x} = 1, ..., {high}", options, high=(high, _COUNT))
