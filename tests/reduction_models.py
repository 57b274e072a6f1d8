"""Families for the tests of this package, by name."""

from functools import cache

import symstat as ss

NORMAL = "exp(-(x - mu)^2/(2*v))/sqrt(2*pi*v)"
COUNTS = "x = 0, 1, 2, ..."

FAMILIES = {
    # Exponential families
    "normal": (NORMAL, "x real", "mu real; v > 0"),
    "normal mean": (NORMAL, "x real", "mu real", {"known": "v > 0"}),
    "normal variance": (NORMAL, "x real", "v > 0", {"known": "mu real"}),
    "normal positive mean": ("phi(x - mu)", "x real", "mu > 0"),
    "normal two means": ("phi(x - mu)", "x real", "mu in {0, 1}"),
    "normal curved": ("phi((x - a)/a)/a", "x real", "a > 0"),
    "normal cubed mean": ("phi(x - a^3)", "x real", "a real"),
    "normal product mean": ("phi(x - a*b)", "x real", "a > 0; b > 0"),
    "normal signed sd": ("exp(-x^2/(2*s^2))/sqrt(2*pi*s^2)", "x real", "s > 0"),
    "lognormal": ("exp(-(log(x) - mu)^2/(2*v))/(x*sqrt(2*pi*v))", "x > 0", "mu real; v > 0"),
    "exponential": ("a*exp(-a*x)", "x > 0", "a > 0"),
    "gamma": ("b^a*x^(a - 1)*exp(-b*x)/Gamma(a)", "x > 0", "a > 0; b > 0"),
    "gamma curved": ("a^a*x^(a - 1)*exp(-a*x)/Gamma(a)", "x > 0", "a > 0"),
    "gamma shape is scale": ("x^(a - 1)*exp(-x/a)/(Gamma(a)*a^a)", "x > 0", "a > 0"),
    "rayleigh": ("x*exp(-x^2/(2*s^2))/s^2", "x > 0", "s > 0"),
    "weibull scale": ("k*a*x^(k - 1)*exp(-a*x^k)", "x > 0", "a > 0", {"known": "k > 0"}),
    "laplace scale": ("exp(-abs(x)/s)/(2*s)", "x real", "s > 0"),
    "lomax shape": ("a/(1 + x)^(a + 1)", "x > 0", "a > 0"),
    "beta one": ("a*(1 - x)^(a - 1)", "0 < x < 1", "a > 0"),
    "beta": ("x^(a - 1)*(1 - x)^(b - 1)/Beta(a, b)", "0 < x < 1", "a > 0; b > 0"),
    "exponential powers": ("log(a)*a^x/(a - 1)", "0 < x < 1", "a > 1"),
    "inverse gaussian": ("sqrt(b/(2*pi*x^3))*exp(-b*(x - a)^2/(2*a^2*x))", "x > 0", "a > 0; b > 0"),
    "von mises": ("exp(k*cos(x - mu))/(2*pi*besseli(0, k))", "-pi < x < pi", "-pi < mu < pi; k > 0"),
    "von mises direction": ("exp(cos(x - mu))/(2*pi*besseli(0, 1))", "-pi < x < pi", "-pi < mu < pi"),
    "two steps": ("p*I(x < 1) + (1 - p)*I(x >= 1)", "0 < x < 2", "0 < p < 1"),
    "two tails": ("a*b/(a + b)*exp(-a*x*I(x > 0) + b*x*I(x < 0))", "x real", "a > 0; b > 0"),
    "bernoulli": ("p^x*(1 - p)^(1 - x)", "x in {0, 1}", "0 < p < 1"),
    "binomial": (
        "binomial(m, x)*p^x*(1 - p)^(m - x)",
        "x = 0, 1, ..., m",
        "0 < p < 1",
        {"known": "m = 1, 2, ..."},
    ),
    "binomial two values": ("binomial(2, x)*p^x*(1 - p)^(2 - x)", "x = 0, 1, 2", "p in {1/4, 1/2}"),
    "poisson": ("exp(-a)*a^x/x!", COUNTS, "a > 0"),
    "poisson two values": ("exp(-a)*a^x/x!", COUNTS, "a in {1, 2}"),
    "geometric": ("p*(1 - p)^(x - 1)", "x = 1, 2, ...", "0 < p < 1"),
    "three signs": ("(a/2)^abs(x)*(1 - a)^(1 - abs(x))", "x in {-1, 0, 1}", "0 < a < 1"),
    "tilted signs": ("(1 + a*x)/3", "x in {-1, 0, 1}", "-1 < a < 1"),
    "trinomial": ("p^I(x = 1)*q^I(x = 2)*(1 - p - q)^I(x = 3)", "x in {1, 2, 3}", "0 < p < 1; 0 < q < 1 - p"),
    "zero inflated": ("p*I(x = 0) + (1 - p)*exp(-a)*a^x/x!", COUNTS, "0 < p < 1; a > 0"),
    "zero inflated closed": ("p*I(x = 0) + (1 - p)*exp(-a)*a^x/x!", COUNTS, "0 <= p <= 1; a > 0"),
    "normal known slope": ("phi(x - c*a)", "x real", "a real", {"known": "c real"}),
    "normal sum mean": ("phi(x - a - 7*b)", "x real", "0 < a < 1; 0 < b < 1"),
    "zeta": ("x^(-s)/zeta(s)", "x = 1, 2, ...", "s > 1"),
    "normal whole mean": ("phi(x - N)", "x real", "N integer"),
    "geometric with a spare point": ("a*I(x = -1) + (1 - a)^2*a^x*I(x >= 0)", "x = -1, 0, ...", "0 < a < 1"),
    # Supports that move
    "uniform": ("1/a", "0 < x < a", "a > 0"),
    "uniform both ends": ("1/(b - a)", "a < x < b", "a real; b > a"),
    "uniform round zero": ("1/(b - a)", "a < x < b", "a < 0; b > 0"),
    "uniform centre": ("1/(2*s)", "mu - s < x < mu + s", "mu real; s > 0"),
    "uniform start and length": ("1/s", "a < x < a + s", "a real; s > 0"),
    "uniform symmetric": ("1/(2*a)", "-a < x < a", "a > 0"),
    "uniform shift": ("1", "a - 1/2 < x < a + 1/2", "a real"),
    "uniform positive shift": ("1", "a < x < a + 1", "a > 0"),
    "uniform double": ("1/a", "a < x < 2*a", "a > 0"),
    "uniform reciprocal": ("a/(a^2 - 1)", "1/a < x < a", "a > 1"),
    "uniform square": ("1/(a^2 - a)", "a < x < a^2", "a > 1"),
    "uniform whole end": ("1/N", "0 < x < N", "N = 1, 2, ..."),
    "uniform two ends": ("1/a", "0 < x < a", "a in {1, 2}"),
    "uniform to one": ("1/(1 - a)", "a < x < 1", "0 < a < 1"),
    "ramp": ("2*x/a^2", "0 < x < a", "a > 0"),
    "power": ("k*x^(k - 1)/a^k", "0 < x < a", "k > 0; a > 0"),
    "pareto scale": ("a/x^2", "x > a", "a > 0"),
    "pareto tied": ("a*a^a/x^(a + 1)", "x > a", "a > 0"),
    "shifted exponential": ("exp(a - x)", "x > a", "a real"),
    "shifted exponential positive": ("exp(a - x)", "x > a", "a > 0"),
    "shifted exponential negative": ("exp(a - x)", "x > a", "a < 0"),
    "shifted exponential tied": ("exp(-(x - a)/a)/a", "x > a", "a > 0"),
    "two parameter exponential": ("b*exp(-b*(x - a))", "x > a", "a real; b > 0"),
    "half normal shift": ("2*phi(x - a)", "x > a", "a real"),
    "shifted geometric": ("p*(1 - p)^(x - N)", "x = N, N + 1, ...", "N = 0, 1, ...; 0 < p < 1"),
    "discrete uniform": ("1/N", "x = 1, 2, ..., N", "N = 1, 2, ..."),
    "discrete symmetric": ("1/(2*N + 1)", "x = -N, -N + 1, ..., N", "N = 0, 1, ..."),
    "discrete three": ("1/3", "x = N, N + 1, ..., N + 2", "N integer"),
    "discrete both ends": ("1/(b - a + 1)", "x = a, a + 1, ..., b", "a = 0, 1, ...; b = a, a + 1, ..."),
    "fair coins": ("binomial(N, x)/2^N", "x = 0, 1, ..., N", "N = 0, 1, ..."),
    "two blocks": ("I(a < x)*I(x < a + 1)/3 + 2*I(a + 1 <= x)*I(x < a + 2)/3", "x real", "a real"),
    # No reduction but sorting
    "cauchy": ("s/(pi*(s^2 + (x - mu)^2))", "x real", "mu real; s > 0"),
    "cauchy location": ("1/(pi*(1 + (x - a)^2))", "x real", "a real"),
    "cauchy scale": ("s/(pi*(s^2 + (x - c)^2))", "x real", "s > 0", {"known": "c real"}),
    "cauchy two places": ("1/(pi*(1 + (x - a)^2))", "x real", "a in {0, 1}"),
    "student location": ("2/(pi*(1 + (x - a)^2)^2)", "x real", "a real"),
    "student freedom": (
        "Gamma((k + 1)/2)/(Gamma(k/2)*sqrt(k*pi))*(1 + x^2/k)^(-(k + 1)/2)",
        "x real",
        "k > 0",
    ),
    "quartic location": ("sqrt(2)/(pi*(1 + (x - a)^4))", "x real", "a real"),
    "quartic exponent": ("2*exp(-(x - a)^4)/Gamma(1/4)", "x real", "a real"),
    "logistic": ("exp(-(x - mu)/s)/(s*(1 + exp(-(x - mu)/s))^2)", "x real", "mu real; s > 0"),
    "logistic scale": ("exp(-x/s)/(s*(1 + exp(-x/s))^2)", "x real", "s > 0"),
    "secant": ("1/(pi*cosh(x - a))", "x real", "a real"),
    "laplace": ("exp(-abs(x - mu)/s)/(2*s)", "x real", "mu real; s > 0"),
    "laplace positive": ("exp(-abs(x - a))/2", "x real", "a > 0"),
    "gumbel": ("exp(-(x - mu)/s - exp(-(x - mu)/s))/s", "x real", "mu real; s > 0"),
    "weibull": ("k/s*(x/s)^(k - 1)*exp(-(x/s)^k)", "x > 0", "k > 0; s > 0"),
    "gompertz": ("a*exp(b*x - a*(exp(b*x) - 1)/b)", "x > 0", "a > 0; b > 0"),
    "lomax": ("a*s^a/(x + s)^(a + 1)", "x > 0", "a > 0; s > 0"),
    "lomax scale": ("s/(x + s)^2", "x > 0", "s > 0"),
    "log logistic shape": ("k*x^(k - 1)/(1 + x^k)^2", "x > 0", "k > 0"),
    "burr": ("c*k*x^(c - 1)/(1 + x^c)^(k + 1)", "x > 0", "c > 0; k > 0"),
    "kumaraswamy": ("a*b*x^(a - 1)*(1 - x^a)^(b - 1)", "0 < x < 1", "a > 0; b > 0"),
    "linear": ("(1 + a*x)/2", "-1 < x < 1", "-1 < a < 1"),
    "linear hazard": ("(a + x)*exp(-a*x - x^2/2)", "x > 0", "a > 0"),
    "skew normal": ("2*phi(x)*Phi(a*x)", "x real", "a real"),
    "mixture weight": ("p*exp(-x) + (1 - p)*2*exp(-2*x)", "x > 0", "0 < p < 1"),
    "contaminated": ("p*phi(x) + (1 - p)*phi(x/3)/3", "x real", "0 < p < 1"),
    "mirrored mixture": ("(phi(x - a) + phi(x + a))/2", "x real", "a > 0"),
    "mirrored mixture signed": ("(phi(x - a) + phi(x + a))/2", "x real", "a real"),
    "half shifted mixture": ("(phi(x) + phi(x - a))/2", "x real", "a real"),
    "mixture weight and mean": ("p*phi(x) + (1 - p)*phi(x - a)", "x real", "0 < p < 1; a real"),
    "triangular mode": ("2*x/a*I(x < a) + 2*(1 - x)/(1 - a)*I(x >= a)", "0 < x < 1", "0 < a < 1"),
    "triangular shift": ("1 - abs(x - a)", "a - 1 < x < a + 1", "a real"),
    "triangular scale": ("(a - abs(x))/a^2", "-a < x < a", "a > 0"),
    "parabola": ("3*(1 - (x - a)^2)/4", "a - 1 < x < a + 1", "a real"),
    "parabola scale": ("3*(a^2 - x^2)/(4*a^3)", "-a < x < a", "a > 0"),
    "shifted gamma": ("(x - a)*exp(a - x)", "x > a", "a real"),
    "negative binomial": ("Gamma(x + r)/(Gamma(r)*x!)*p^r*(1 - p)^x", COUNTS, "r > 0; 0 < p < 1"),
    "poisson lindley": ("a^2*(x + a + 2)/(a + 1)^(x + 3)", COUNTS, "a > 0"),
    "yule": ("a*Beta(x, a + 1)", "x = 1, 2, ...", "a > 0"),
    # Several columns
    "correlation": (
        "exp(-(x^2 - 2*r*x*y + y^2)/(2*(1 - r^2)))/(2*pi*sqrt(1 - r^2))",
        "x real; y real",
        "-1 < r < 1",
    ),
    "nile": ("exp(-a*x - y/a)", "x > 0; y > 0", "a > 0"),
    "two rates": ("a*b*exp(-a*x - b*y)", "x > 0; y > 0", "a > 0; b > 0"),
    "copula": ("1 + a*(1 - 2*x)*(1 - 2*y)", "0 < x < 1; 0 < y < 1", "-1 < a < 1"),
    "square": ("1/a^2", "0 < x < a; 0 < y < a", "a > 0"),
    "rectangle": ("1/(a*b)", "0 < x < a; 0 < y < b", "a > 0; b > 0"),
    "wedge": ("2/a^2", "0 < x < a; 0 < y < x", "a > 0"),
    "disc": ("1/(pi*a^2)", "-a < x < a; -sqrt(a^2 - x^2) < y < sqrt(a^2 - x^2)", "a > 0"),
    "line": ("phi((y - a - b*t)/s)/s", "y real", "a real; b real; s > 0", {"covariates": "t real"}),
    "logit": (
        "exp(y*(a + b*t))/(1 + exp(a + b*t))",
        "y in {0, 1}",
        "a real; b real",
        {"covariates": "t real"},
    ),
    "probit": (
        "Phi(a + b*t)^y*(1 - Phi(a + b*t))^(1 - y)",
        "y in {0, 1}",
        "a real; b real",
        {"covariates": "t real"},
    ),
    "exposure": ("exp(-a*t)*(a*t)^y/y!", "y = 0, 1, 2, ...", "a > 0", {"covariates": "t > 0"}),
    "additive rate": ("exp(-a - t)*(a + t)^y/y!", "y = 0, 1, 2, ...", "a > 0", {"covariates": "t > 0"}),
    "uniform slope": ("1/(a*t)", "0 < y < a*t", "a > 0", {"covariates": "t > 0"}),
    "exponential threshold": ("exp(a*t - y)", "y > a*t", "a real", {"covariates": "t > 0"}),
    "cauchy line": ("1/(pi*(1 + (y - a - b*t)^2))", "y real", "a real; b real", {"covariates": "t real"}),
}

PAIRS = {
    "two normals": (
        ("phi((x - a)/s)/s", "x real", "a real; s > 0"),
        ("phi((y - b)/s)/s", "y real", "b real; s > 0"),
    ),
    "two poissons": (
        ("exp(-a)*a^x/x!", COUNTS, "a > 0"),
        ("exp(-2*a)*(2*a)^y/y!", "y = 0, 1, 2, ...", "a > 0"),
    ),
    "poisson and square": (
        ("exp(-a)*a^x/x!", COUNTS, "a > 0"),
        ("exp(-a^2)*a^(2*y)/y!", "y = 0, 1, 2, ...", "a > 0"),
    ),
    "two uniforms": (("1/a", "0 < x < a", "a > 0"), ("1/(2*a)", "0 < y < 2*a", "a > 0")),
    "poisson and exponential": (("exp(-a)*a^x/x!", COUNTS, "a > 0"), ("a*exp(-a*y)", "y > 0", "a > 0")),
    "two exponentials": (("a*exp(-a*x)", "x > 0", "a > 0"), ("a*exp(-a*y)", "y > 0", "a > 0")),
    "common threshold": (
        ("b*exp(-b*(x - a))", "x > a", "a real; b > 0"),
        ("c*exp(-c*(y - a))", "y > a", "a real; c > 0"),
    ),
}


def _built(density, support, params, options=None):
    return ss.Model(density, support=support, params=params, **(options or {}))


@cache
def model(name):
    """A family; "poisson/3" is that of three observations."""
    name, _, size = name.partition("/")
    if name in PAIRS:
        first, second = PAIRS[name]
        return ss.Joint(_built(*first), _built(*second, {"n": "m"}))
    family = _built(*FAMILIES[name])
    return family.iid(int(size)) if size else family
