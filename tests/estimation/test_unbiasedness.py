"""Each UMVUE that we derive for a generated family and target has that target as its mean.

The mean is taken with SciPy over the known law of the sufficient statistic, on samples that have it.
"""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import symstat as ss

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
SIZES, VALUES = st.integers(4, 7), st.sampled_from([0.6, 0.9, 1.4])
model = cache(ss.Model)


def targets(*terms):
    """Weighted sums of one or two of the terms."""
    weighted = st.builds("{}*({})".format, st.sampled_from(["1", "2", "-1/3"]), st.sampled_from(terms))
    return st.lists(weighted, min_size=1, max_size=2).map(" + ".join)


def value_of(m, target, **values):
    return float(m.expectation(target).evaluate(n=1, **values))


def average(estimator, sample, density, lower, upper, cuts=()):
    def weighted(t):
        return float(estimator.evaluate(sample(t))) * density(t)

    inside = [c for c in cuts if lower < c < upper]
    return integrate.quad(weighted, lower, upper, points=inside or None, epsrel=1e-7, epsabs=1e-9)[0]


# g(x), its slope, the support and the inverse of g.
TRANSFORMS = [
    ("x", "1", "x > 0", lambda y: y),
    ("x^3", "3*x^2", "x > 0", lambda y: y ** (1 / 3)),
    ("1/x", "1/x^2", "x > 0", lambda y: 1 / y),
    ("log(1 + x)", "1/(1 + x)", "x > 0", math.expm1),
    ("(-log(x))", "1/x", "0 < x < 1", lambda y: math.exp(-y)),
    ("exp(x)", "exp(x)", "x real", math.log),
]


@seeded
@given(
    st.sampled_from(TRANSFORMS),
    st.sampled_from([1, 2]),
    st.sampled_from(["r", "1/r", "r^2"]),
    targets("r", "1/r", "r^2", "log(r)", "RATE*exp(-RATE)", "exp(-2*RATE)", "1/(1 + RATE)", "sqrt(r)"),
    SIZES,
    VALUES,
)
def test_gamma_type_families(transform, shape, rate, target, n, r):
    g, slope, support, inverse = transform
    m = model(f"({rate})^{shape}*({g})^({shape} - 1)*{slope}*exp(-({rate})*{g})", support, "r > 0")
    target, n = target.replace("RATE", f"({rate})"), n + 2
    law = stats.gamma(n * shape, scale=1 / value_of(m, rate, r=r))
    mean = average(m.umvue(target), lambda t: [inverse(t / n)] * n, law.pdf, 0, law.isf(1e-13), (1, 2))
    assert mean == pytest.approx(value_of(m, target, r=r), rel=1e-5, abs=1e-6)


COUNTS = [
    ("exp(-p)*p^x/x!", "x = 0, 1, ...", "p > 0", lambda n, p: stats.poisson(n * p)),
    ("binomial(3, x)*p^x*(1 - p)^(3 - x)", "x = 0, 1, 2, 3", "0 < p < 1", lambda n, p: stats.binom(3 * n, p)),
    ("(1 - p)*p^x", "x = 0, 1, ...", "0 < p < 1", lambda n, p: stats.nbinom(n, 1 - p)),
    ("(x + 1)*(1 - p)^2*p^x", "x = 0, 1, ...", "0 < p < 1", lambda n, p: stats.nbinom(2 * n, 1 - p)),
]


@seeded
@given(
    st.sampled_from(COUNTS),
    targets("p", "p^3", "p*(1 - p)", "P(X1 = 0)", "P(X1 = 2)", "Var(X1)", "E(X1)^2", "P(X1 > 1)"),
    SIZES,
    st.sampled_from([0.2, 0.45]),
)
def test_power_series_families(family, target, n, p):
    m, law = model(*family[:3]), family[3](n, p)
    estimator, totals = m.umvue(target), range(int(law.isf(1e-13)) + 1)
    mean = sum(float(estimator.evaluate([(t + i) // n for i in range(n)])) * law.pmf(t) for t in totals)
    assert mean == pytest.approx(value_of(m, target, p=p), rel=1e-7, abs=1e-8)


# A density up to its constant, as text and as a function, and its integral from 0.
WEIGHTS = [
    ("1", lambda x: 1, lambda x: x),
    ("x^2", lambda x: x**2, lambda x: x**3 / 3),
    ("exp(x)", math.exp, math.expm1),
    ("1/(1 + x)", lambda x: 1 / (1 + x), math.log1p),
]


@seeded
@given(
    st.sampled_from(WEIGHTS),
    targets("a", "a^2", "log(a)", "exp(-a)", "1/a", "sin(a)", "P(X1 < 1/2)"),
    SIZES,
    VALUES,
)
def test_truncation_families(weight, target, n, a):
    text, height, whole = weight
    m = model(text, "0 < x < a", "a > 0", normalize=True)
    estimator = m.umvue(target)

    def density(t):
        return n * whole(t) ** (n - 1) * height(t) / whole(a) ** n

    mean = average(estimator, lambda t: [t] * n, density, 0, a, (0.5,))
    assert mean == pytest.approx(value_of(m, target, a=a), rel=1e-5, abs=1e-6)


@settings(seeded, max_examples=12)
@given(
    st.booleans(),
    targets("mu", "mu^3", "mu*s^2", "s^4", "exp(mu)", "exp(mu + s^2/2)", "mu^2 + s^2"),
    SIZES,
    VALUES,
)
def test_normal_families(logarithmic, target, n, mu):
    s = 0.5
    m = model(
        *(("phi((log(x) - mu)/s)/(s*x)", "x > 0") if logarithmic else ("phi((x - mu)/s)/s", "x real")),
        "mu real; s > 0",
    )
    estimator, pattern = m.umvue(target), np.array([1, -1, *[0] * (n - 2)]) / math.sqrt(2)
    mean = 0
    for z, u in zip(*special.roots_hermitenorm(8), strict=True):
        for half, v in zip(*special.roots_genlaguerre(8, (n - 3) / 2), strict=True):
            sample = mu + s * z / math.sqrt(n) + s * math.sqrt(2 * half) * pattern
            mean += u * v * float(estimator.evaluate(np.exp(sample) if logarithmic else sample))
    mean /= math.sqrt(2 * math.pi) * math.gamma((n - 1) / 2)
    assert mean == pytest.approx(value_of(m, target, mu=mu, s=s), rel=1e-6, abs=1e-7)
