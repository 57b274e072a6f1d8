"""Each kernel and route, against SciPy's quadrature and against direct summation."""

import math
from itertools import pairwise

import pytest
import sympy as sp
from scipy.integrate import quad
from sympy import exp, log, oo, pi, sqrt

from symstat.calculus.integration import total
from symstat.core.domain import Domain, Range
from symstat.core.errors import NotApplicable
from symstat.core.nodes.functions import Indicator, NormalCDF
from symstat.core.nodes.implicit import is_closed_form
from symstat.numeric.evaluate.evaluation import approximate, evaluate

p, a, b, x = sp.symbols("p a b x", positive=True)
m, t, z = sp.symbols("m t z", real=True)
n = sp.Symbol("n", integer=True, positive=True)
k = sp.Symbol("k", integer=True, nonnegative=True)
ZERO, ONE = sp.S.Zero, sp.S.One
DOMAIN = Domain(
    (
        Range(n, ONE, oo, True, integer=True),
        Range(p, ZERO, ONE),
        Range(m),
        Range(t),
        Range(a, ZERO),
        Range(b, ZERO),
    )
)
POINTS = [
    dict(zip((n, p, m, t, a, b), map(sp.Rational, values), strict=True))
    for values in (("7", "0.3", "-0.8", "0.25", "2.6", "1.5"), ("2", "0.6", "1.2", "-0.3", "3", "2"))
]
HALF, UNIT, LINE = Range(x, ZERO), Range(x, ZERO, ONE), Range(z)
COUNT, FROM_ONE = (Range(k, start, oo, True, integer=True) for start in (ZERO, ONE))
UP_TO_N = Range(k, ZERO, n, True, True, True)
NORMAL = exp(-((z - m) ** 2) / (2 * a**2))
POISSON, BINOMIAL = a**k / sp.factorial(k), sp.binomial(n, k) * p**k * (1 - p) ** (n - k)


@pytest.mark.parametrize(
    ("f", "r"),
    [
        (x ** (a - sp.S.Half) * sqrt(1 - x), UNIT),
        (log(x) ** 3 * exp(-x / a), HALF),
        (log(x) * (x / b) ** a * exp(-((x / b) ** a)), HALF),
        (log(x) ** 2 * x**a * (1 - x**a) ** (b - 3), UNIT),  # singular only on paper at b = 2
        ((1 - exp(-x)) / x * exp(-a * x), HALF),  # terms that diverge and cancel
        (exp(-a * x - b / x) / x**p, HALF),
        (x * exp(-(log(x) ** 2) / a), HALF),
        (x**3 / (exp(x) - 1), HALF),
        (x * exp(-(x**2)) * sp.besseli(0, a * x), HALF),
        (x**p * exp(-(x**2) + m * x), HALF),
        (Indicator(x > 2) * x**p * exp(-x), Range(x, ZERO, b + 1)),
        (x**p * (1 - x) ** a * exp(m * x), UNIT),
        (x**p / (1 + a * x) ** b, UNIT),
        (abs(z) * NORMAL, LINE),
        (z * Indicator(z > t) * NORMAL, LINE),
        (sp.cos(z) ** 2 * NORMAL, LINE),
        (exp(-(z**2) * t / a**2) * NORMAL, LINE),
        (z * exp(-(z**2) / 2) * NormalCDF(z) ** 2, LINE),
        (exp(t * z - abs(z - m) / b), LINE),
        (z**2 * exp(-z / a) / (1 + exp(-z / a)) ** 2, LINE),
        (Indicator(z < t) * (1 + (z - m) ** 2 / a) ** -a, LINE),
        (Indicator(z < t) / (1 + (z - m) ** 2), LINE),
        (z**2 / (1 + p * z), Range(z, -ONE, ONE)),
        (sp.cos(z - m) ** 2 * exp(a * sp.cos(z - m)), Range(z, -pi, pi)),
        (sp.Max(z, t) * sp.Min(z**2, 1), Range(z, -b, a)),
    ],
)
def test_integrals(f, r):
    found = total(f, [r], DOMAIN).value
    assert is_closed_form(found)
    for point in POINTS:
        g = f.xreplace(point)
        lower, upper = (float(end.xreplace(point)) for end in (r.lower, r.upper))
        cuts = sorted(
            {lower, upper, *(float(c) for c in (-1, point[m], point[t], 0, 1, 2) if lower < c < upper)}
        )

        def height(v, g=g):
            return approximate(g, {r.symbol: sp.Rational(v)})

        expected = sum(quad(height, *piece, epsrel=1e-7)[0] for piece in pairwise(cuts))
        assert float(evaluate(found, point)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("f", "r"),
    [
        (k**3 * POISSON, FROM_ONE),
        (POISSON / (k + 2), COUNT),
        (abs(k - a) * POISSON, COUNT),
        (Indicator(sp.Eq(k, n)) * POISSON, COUNT),
        (POISSON**2, COUNT),
        (k**2 * BINOMIAL, UP_TO_N),
        (k * Indicator(k > b) * BINOMIAL, UP_TO_N),
        (k * sp.binomial(n, k) * sp.beta(k + a, n - k + b), UP_TO_N),
        (k**2 * sp.binomial(n, k) * sp.binomial(n + 3, n - k), UP_TO_N),
        (k**3 + k * p**k, UP_TO_N),
        (p**k / k**2, FROM_ONE),
        (sp.polygamma(0, k + a) * sp.gamma(k + a) * p**k / sp.factorial(k), COUNT),
        (sp.binomial(2 * k, k) * (p / 4) ** k, COUNT),
    ],
)
def test_series(f, r):
    found = total(f, [r], DOMAIN).value
    assert is_closed_form(found)
    for point in POINTS:
        last = min(r.upper.xreplace(point), 60)
        expected = math.fsum(approximate(f, {**point, k: sp.S(j)}) for j in range(r.lower, last + 1))
        assert float(evaluate(found, point)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("f", "r", "needs"),
    [
        (x**2 / (x + b) ** (a + 1), HALF, {a > 2}),
        (x ** (a - 3) * exp(-x), HALF, {a > 2}),
        (x ** (a - 3) * (1 - exp(-x)) * exp(-x), HALF, {a > 1}),  # the whole needs less than its terms
        (k**-a, FROM_ONE, {a > 1}),
        (exp((t - a) * x), HALF, {a > t}),
    ],
)
def test_conditions_for_convergence(f, r, needs):
    assert {c.relation.canonical for c in total(f, [r], DOMAIN).conditions} == {c.canonical for c in needs}


@pytest.mark.parametrize(
    ("f", "r"),
    [
        (z / (1 + z**2), LINE),
        (NORMAL / z, LINE),
        (exp(-x) / x, HALF),
        (1 / k, FROM_ONE),
        (POISSON / k, COUNT),
    ],
)
def test_divergence_is_proved(f, r):
    with pytest.raises(NotApplicable):
        total(f, [r], DOMAIN)


def test_only_the_part_without_a_closed_form_is_kept():
    found = total(x + sp.cos(sp.sin(x)), [UNIT], DOMAIN).value
    (kept,) = found.atoms(sp.Integral)
    assert found - kept == sp.S.Half
