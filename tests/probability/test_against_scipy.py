"""SciPy's distributions, typed as plain densities: our mean and variance must be theirs."""

from functools import cache

import pytest
from scipy import stats

import symstat as ss

A, AB, UNIT = "a > 0", "a > 0; b > 0", "0 < p < 1"
LINE, HALF, COUNT, FROM_ONE = "x real", "x > 0", "x = 0, 1, 2, ...", "x = 1, 2, ..."

# SciPy's name: density, support, parameters, and their values in the order that SciPy takes them.
DENSITIES = {
    "anglit": ("cos(2*(x - m))", "m - pi/4 < x < m + pi/4", "m real", [0.7]),
    "arcsine": ("1/(pi*sqrt((x - m)*(1 + m - x)))", "m < x < m + 1", "m real", [0.7]),
    "argus": (
        "a^3*x*sqrt(1 - x^2)*exp(-a^2*(1 - x^2)/2)/(sqrt(2*pi)*(Phi(a) - a*phi(a) - 1/2))",
        "0 < x < 1",
        A,
        [1.5],
    ),
    "beta": ("x^(a - 1)*(1 - x)^(b - 1)/Beta(a, b)", "0 < x < 1", AB, [2.3, 0.6]),
    "betaprime": ("x^(a - 1)/(Beta(a, b)*(1 + x)^(a + b))", HALF, AB, [2.3, 5.5]),
    "bradford": ("a/(log(1 + a)*(1 + a*x))", "0 < x < 1", A, [0.3]),
    "burr": ("a*b*x^(-a - 1)/(1 + x^(-a))^(b + 1)", HALF, AB, [6.5, 1.3]),
    "burr12": ("a*b*x^(a - 1)/(1 + x^a)^(b + 1)", HALF, AB, [3.5, 2.2]),
    "chi": ("x^(a - 1)*exp(-x^2/2)/(2^(a/2 - 1)*Gamma(a/2))", HALF, A, [3.4]),
    "chi2": ("x^(a/2 - 1)*exp(-x/2)/(2^(a/2)*Gamma(a/2))", HALF, A, [5.5]),
    "cosine": ("(1 + cos(x - m))/(2*pi)", "m - pi < x < m + pi", "m real", [0.7]),
    "dgamma": ("abs(x)^(a - 1)*exp(-abs(x))/(2*Gamma(a))", LINE, A, [1.7]),
    "dweibull": ("a/2*abs(x)^(a - 1)*exp(-abs(x)^a)", LINE, A, [2.1]),
    "expon": ("exp(-(x - m)/a)/a", "x > m", "m real; a > 0", [-0.4, 2.5]),
    "exponnorm": ("exp(1/(2*a^2) - x/a)*Phi(x - 1/a)/a", LINE, A, [1.5]),
    "exponpow": ("a*x^(a - 1)*exp(1 + x^a - exp(x^a))", HALF, A, [2.7]),
    "exponweib": ("a*b*(1 - exp(-x^b))^(a - 1)*exp(-x^b)*x^(b - 1)", HALF, AB, [2.9, 1.9]),
    "f": ("b^(b/2)*a^(a/2)*x^(a/2 - 1)/((b + a*x)^((a + b)/2)*Beta(a/2, b/2))", HALF, AB, [7, 11]),
    "fatiguelife": ("(x + 1)/(2*a*sqrt(2*pi*x^3))*exp(-(x - 1)^2/(2*x*a^2))", HALF, A, [0.8]),
    "fisk": ("a*x^(a - 1)/(1 + x^a)^2", HALF, A, [3.1]),
    "foldnorm": ("sqrt(2/pi)*cosh(a*x)*exp(-(x^2 + a^2)/2)", HALF, A, [1.2]),
    "gamma": ("x^(a - 1)*exp(-x)/Gamma(a)", HALF, A, [1.9]),
    "genextreme": ("exp(-(1 - a*x)^(1/a))*(1 - a*x)^(1/a - 1)", "x < 1/a", A, [0.3]),
    "gengamma": ("b*x^(a*b - 1)*exp(-x^b)/Gamma(a)", HALF, AB, [4.4, 3.1]),
    "geninvgauss": ("x^(m - 1)*exp(-b*(x + 1/x)/2)/(2*besselk(m, b))", HALF, "m real; b > 0", [2.3, 1.5]),
    "genlogistic": ("a*exp(-x)/(1 + exp(-x))^(a + 1)", LINE, A, [0.4]),
    "gennorm": ("a*exp(-abs(x)^a)/(2*Gamma(1/a))", LINE, A, [1.3]),
    "genpareto": ("(1 + a*x)^(-1 - 1/a)", HALF, A, [0.1]),
    "gibrat": ("exp(-log(x - m)^2/2)/((x - m)*sqrt(2*pi))", "x > m", "m real", [0.7]),
    "gompertz": ("a*exp(x)*exp(-a*(exp(x) - 1))", HALF, A, [0.9]),
    "gumbel_l": ("exp(x - m - exp(x - m))", LINE, "m real", [0.7]),
    "gumbel_r": ("exp(-(x - m)/a - exp(-(x - m)/a))/a", LINE, "m real; a > 0", [0.7, 2]),
    "halfgennorm": ("a*exp(-x^a)/Gamma(1/a)", HALF, A, [0.7]),
    "halflogistic": ("2*exp(m - x)/(1 + exp(m - x))^2", "x > m", "m real", [0.7]),
    "halfnorm": ("2*phi((x - m)/a)/a", "x > m", "m real; a > 0", [0.7, 2]),
    "hypsecant": ("1/(pi*cosh(x - m))", LINE, "m real", [0.7]),
    "invgamma": ("x^(-a - 1)*exp(-1/x)/Gamma(a)", HALF, A, [4.1]),
    "invgauss": ("exp(-(x - a)^2/(2*x*a^2))/sqrt(2*pi*x^3)", HALF, A, [0.6]),
    "invweibull": ("a*x^(-a - 1)*exp(-x^(-a))", HALF, A, [10.6]),
    "johnsonsb": ("b/(x*(1 - x))*phi(m + b*log(x/(1 - x)))", "0 < x < 1", "m real; b > 0", [1.3, 3.2]),
    "johnsonsu": ("b/sqrt(x^2 + 1)*phi(m + b*asinh(x))", LINE, "m real; b > 0", [2.5, 2.2]),
    "kappa3": ("a*(a + x^a)^(-(a + 1)/a)", HALF, A, [4.5]),
    "laplace": ("exp(-abs(x - m)/a)/(2*a)", LINE, "m real; a > 0", [0.7, 2]),
    "laplace_asymmetric": ("(exp(-x*a)*I(x >= 0) + exp(x/a)*I(x < 0))/(a + 1/a)", LINE, A, [2]),
    "loggamma": ("exp(a*x - exp(x))/Gamma(a)", LINE, A, [0.4]),
    "logistic": ("1/(4*a*cosh((x - m)/(2*a))^2)", LINE, "m real; a > 0", [0.7, 2]),
    "loglaplace": ("a/2*exp(-a*abs(log(x)))/x", HALF, A, [3.3]),
    "lognorm": ("exp(-log(x)^2/(2*a^2))/(a*x*sqrt(2*pi))", HALF, A, [0.9]),
    "loguniform": ("1/(x*log(b/a))", "a < x < b", "a > 0; b > a", [0.1, 1.25]),
    "lomax": ("a/(1 + x)^(a + 1)", HALF, A, [3.9]),
    "maxwell": ("sqrt(2/pi)*(x - m)^2*exp(-(x - m)^2/2)", "x > m", "m real", [0.7]),
    "mielke": ("a*x^(a - 1)/(1 + x^b)^(1 + a/b)", HALF, AB, [10.4, 4.6]),
    "moyal": ("exp(-(x - m + exp(m - x))/2)/sqrt(2*pi)", LINE, "m real", [0.7]),
    "nakagami": ("2*a^a*x^(2*a - 1)*exp(-a*x^2)/Gamma(a)", HALF, A, [4.9]),
    "norm": ("phi((x - m)/a)/a", LINE, "m real; a > 0", [0.7, 2]),
    "pareto": ("a/x^(a + 1)", "x > 1", A, [2.6]),
    "powerlaw": ("a*x^(a - 1)", "0 < x < 1", A, [0.7]),
    "powernorm": ("a*phi(x)*Phi(-x)^(a - 1)", LINE, A, [4.4]),
    "rayleigh": ("(x - m)*exp(-(x - m)^2/(2*a^2))/a^2", "x > m", "m real; a > 0", [0.7, 2]),
    "rdist": ("(1 - x^2)^(a/2 - 1)/Beta(1/2, a/2)", "-1 < x < 1", A, [1.6]),
    "recipinvgauss": ("exp(-(1 - a*x)^2/(2*a^2*x))/sqrt(2*pi*x)", HALF, A, [0.6]),
    "rice": ("x*exp(-(x^2 + a^2)/2)*besseli(0, x*a)", HALF, A, [0.8]),
    "semicircular": ("2*sqrt(1 - (x - m)^2)/pi", "m - 1 < x < m + 1", "m real", [0.7]),
    "skewnorm": ("2*phi(x)*Phi(m*x)", LINE, "m real", [4]),
    "t": ("Gamma((a + 1)/2)/(sqrt(pi*a)*Gamma(a/2))*(1 + x^2/a)^(-(a + 1)/2)", LINE, A, [2.7]),
    "triang": ("2*min(x/p, (1 - x)/(1 - p))", "0 < x < 1", UNIT, [0.16]),
    "truncexpon": ("exp(-x)/(1 - exp(-a))", "0 < x < a", A, [4.7]),
    "truncnorm": ("phi(x)/(Phi(b) - Phi(m))", "m < x < b", "m real; b > m", [-0.3, 2]),
    "truncpareto": ("a/((1 - b^(-a))*x^(a + 1))", "1 < x < b", "a > 0; b > 1", [1.8, 5.3]),
    "uniform": ("1/a", "m < x < m + a", "m real; a > 0", [0.7, 2]),
    "weibull_max": ("a*(-x)^(a - 1)*exp(-(-x)^a)", "x < 0", A, [2.9]),
    "weibull_min": ("a*x^(a - 1)*exp(-x^a)", HALF, A, [1.8]),
    "bernoulli": ("p^x*(1 - p)^(1 - x)", "x in {0, 1}", UNIT, [0.3]),
    "betabinom": (
        "binomial(k, x)*Beta(x + a, k - x + b)/Beta(a, b)",
        "x = 0, 1, ..., k",
        "k = 1, 2, ...; " + AB,
        [5, 2.3, 0.6],
    ),
    "betanbinom": (
        "binomial(k + x - 1, x)*Beta(a + k, b + x)/Beta(a, b)",
        COUNT,
        "k = 1, 2, ...; " + AB,
        [5, 9.3, 1],
    ),
    "binom": ("binomial(k, x)*p^x*(1 - p)^(k - x)", "x = 0, 1, ..., k", "k = 1, 2, ...; " + UNIT, [5, 0.4]),
    "boltzmann": (
        "(1 - exp(-a))*exp(-a*x)/(1 - exp(-a*k))",
        "x = 0, 1, ..., k - 1",
        "a > 0; k = 1, 2, ...",
        [1.4, 19],
    ),
    "dlaplace": ("tanh(a/2)*exp(-a*abs(x))", "x integer", A, [0.8]),
    "geom": ("p*(1 - p)^(x - 1)", FROM_ONE, UNIT, [0.4]),
    "hypergeom": (
        "binomial(k, x)*binomial(M - k, d - x)/binomial(M, d)",
        "x = 0, 1, ..., d",
        "M = 1, 2, ...; k = 1, 2, ..., M; d = 1, 2, ..., M",
        [30, 12, 6],
    ),
    "logser": ("-p^x/(x*log(1 - p))", FROM_ONE, UNIT, [0.6]),
    "nbinom": ("Gamma(x + a)*p^a*(1 - p)^x/(Gamma(a)*x!)", COUNT, "a > 0; " + UNIT, [5.5, 0.4]),
    "planck": ("(1 - exp(-a))*exp(-a*x)", COUNT, A, [0.5]),
    "poisson": ("exp(-a)*a^x/x!", COUNT, A, [0.6]),
    "randint": ("1/(k - j)", "x = j, j + 1, ..., k - 1", "j = 0, 1, ...; k = j + 1, j + 2, ...", [7, 31]),
    "yulesimon": ("a*Beta(x, a + 1)", FROM_ONE, A, [11]),
    "zipf": ("1/(zeta(a)*x^a)", FROM_ONE, "a > 1", [6.6]),
}


@cache
def moments(name):
    density, support, params, _ = DENSITIES[name]
    m = ss.Model(density, support=support, params=params)
    return m.expectation("X1"), m.variance("X1")


@pytest.mark.parametrize("name", DENSITIES)
def test_mean_and_variance_are_scipys(name):
    _, _, params, values = DENSITIES[name]
    names = [next(word for word in part.split() if word.isalpha()) for part in params.split(";")]
    ours = [float(result.evaluate(**dict(zip(names, values, strict=True)))) for result in moments(name)]
    assert ours == pytest.approx(getattr(stats, name)(*values).stats("mv"), rel=1e-6, abs=1e-9)


def test_nearly_all_are_in_closed_form():
    assert sum(all(result.closed_form for result in moments(name)) for name in DENSITIES) >= 78
