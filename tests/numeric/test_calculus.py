import pytest
import sympy as sp
from sympy import Integral, Sum, exp, log, oo, pi, sqrt
from sympy import Rational as R

import symstat as ss
from symstat.core.errors import Undecided
from symstat.core.nodes.functions import GammaCDF, Indicator
from symstat.core.nodes.samples import Total, Variable
from symstat.numeric.errors import Divergent
from symstat.numeric.evaluate.evaluation import evaluate

x, y = sp.symbols("x y", real=True)
k = sp.Symbol("k", integer=True)
LINE, HALF, UNIT = (x, -oo, oo), (x, 0, oo), (x, 0, 1)


def normal(mean, sd):
    return exp(-((x - mean) ** 2) / (2 * sd**2)) / (sd * sqrt(2 * pi))


@pytest.mark.parametrize(
    ("expr", "want"),
    [
        (Integral(normal(50, 1), LINE), 1),
        (Integral(normal(10**6, R(1, 1000)), LINE), 1),
        (Integral(normal(0, 1) + normal(1000, R(1, 100)), LINE), 2),
        (Integral(exp(-(x**2) / 2 + 5000 * x - 12500000), LINE), sqrt(2 * pi)),
        (Integral(exp(-x) + x**500 * exp(-x / 1000) / (sp.gamma(501) * 1000**501), HALF), 2),
        (Integral(x ** R(-9, 10) / 10, UNIT), 1),
        (Integral((1 - x) ** R(-999, 1000), UNIT), 1000),
        (Integral(log(1 - x) * (1 - x) ** R(-9, 10), UNIT), -100),
        (Integral(sqrt(x) * (1 - x ** R(3, 2)) ** R(-9, 10), UNIT), R(20, 3)),
        (Integral(1 / sqrt(2 - x**2), (x, 0, sqrt(2))), pi / 2),
        (Integral(exp(-abs(x - R(7, 3))) / 2, LINE), 1),
        (Integral(Indicator(x**2 - 10 * x + 25 < R(1, 10**6)), LINE), R(1, 500)),
        (Integral(sp.Max(x, 1 - x, 2 * x**2), UNIT), R(23, 24)),
        (Integral(sp.floor(x) * exp(-5 * x), HALF), 1 / (5 * (exp(5) - 1))),
        (Integral(exp(-x - exp(-x)), LINE), 1),
        (Integral(x ** R(-101, 100), (x, 1, oo)), 100),
        (Integral(1 / (x * log(x) ** 2), (x, sp.E, oo)), 1),
        (Integral(1 - GammaCDF(3, x), HALF), 3),
        (Integral(x * normal(0, 1), LINE), 0),
        (Integral(x, (x, 2, 0)), -2),
        (Sum(exp(-50) * 50**k / sp.factorial(k), (k, 0, oo)), 1),
        (Sum(exp(-(10**6)) * (10**6) ** k / sp.factorial(k), (k, 0, oo)), 1),
        (Sum(k ** R(-11, 10), (k, 1, oo)), sp.zeta(R(11, 10))),
        (Sum(sp.gamma(k) / sp.gamma(k + R(5, 2)), (k, 1, oo)), 2 / (3 * sp.gamma(R(5, 2)))),
        (Sum(R(999999, 10**6) ** k, (k, 0, oo)), 10**6),
        (Sum((-1) ** k / k, (k, 1, oo)), -log(2)),
        (Sum((-30) ** k / sp.factorial(k), (k, 0, oo)), exp(-30)),
        (Sum(Indicator(k > 5000) / (k * (k + 1)), (k, 1, oo)), R(1, 5001)),
        (Sum(sp.binomial(k, 37) * sp.binomial(40, k), (k, 0, oo)), 79040),
        (Sum(1 / (1 + k**2), (k, -oo, oo)), pi / sp.tanh(pi)),
        (Sum(1 / (k * (k + 1)), (k, 1, 10**9)), 1 - R(1, 10**9 + 1)),
        (Sum(k, (k, 3, 1)), 0),
        (Sum(Indicator(sp.Eq(sp.Mod(k, 100), 0)) / 2**k, (k, 1, oo)), R(1, 2**100 - 1)),
        (Sum(2**-k + exp(-30000) * 30000**k / sp.factorial(k), (k, 0, oo)), 3),
        (Integral(Indicator(sp.sin(50 * x) > R(999, 1000)), (x, 0, pi)), sp.acos(R(999, 1000))),
    ],
    ids=lambda case: str(case)[:60],
)
def test_the_mass_is_found(expr, want):
    want = sp.N(want, 40)
    assert abs(sp.Float(str(evaluate(expr, {}, digits=20)), 40) - want) <= abs(want) * 1e-19


@pytest.mark.parametrize(
    "expr",
    [
        Integral(x / (1 + x**2), LINE),
        Integral(exp(-x) / x, HALF),
        Integral(normal(1, 1) / (x - 3), LINE),
        Integral(1 / (x * log(x)), (x, 2, oo)),
        Integral(1 / (1 - x), UNIT),
        Integral(exp(exp(x)), HALF),
        Sum(R(3, 2) ** k, (k, 0, oo)),
        Sum(1 / k, (k, 1, oo)),
        Sum((-1) ** k, (k, 0, oo)),
    ],
    ids=str,
)
def test_divergence_is_reported(expr):
    with pytest.raises(Divergent):
        evaluate(expr, {})


def test_fifty_digits():
    assert str(evaluate(Integral(1 / (1 + x**2), LINE), {}, digits=50)) == str(sp.N(pi, 50))


def test_nested_limits():
    assert evaluate(Integral(2 * y, (y, 0, x), UNIT), {}, digits=8) == pytest.approx(1 / 3)
    assert evaluate(Sum(Integral(x**k, UNIT), (k, 0, 3)), {}) == pytest.approx(25 / 12)


def test_kinks_at_the_observations():
    v = Variable("v", real=True)
    area = evaluate(Integral(exp(-Total(abs(v - x), 2)), LINE), {}, {v: [0.5, 2.5]})
    assert area == pytest.approx(float(3 * exp(-2)), rel=1e-14)


@pytest.mark.parametrize(
    "expr",
    [
        Sum(sp.factorial(k) / 1000**k, (k, 0, oo)),
        Sum(exp(k**2 / 10**6 - k), (k, 0, oo)),
        Sum(2**-k + R(1, 10**40) / k, (k, 1, oo)),
        Integral(exp(-(x**2)) + R(1, 10**30) / (1 + x), HALF),
    ],
)
def test_terms_that_fade_and_come_back(expr):
    with pytest.raises(Divergent):
        evaluate(expr, {})


def test_mass_far_out_is_no_divergence():
    assert evaluate(Integral(1 / (10**80 + x) ** 2, HALF), {}) * 10**80 == pytest.approx(1)


def test_a_hypergeometric_function_outside_the_unit_disc():
    moment = ss.Lomax(shape=1.5, scale=0.5).assume("c > 0").expectation("abs(1 - X1)^c")
    assert moment.evaluate(c=1) == pytest.approx(2 / 3**0.5)


_U, _N = sp.symbols("u N", positive=True)


@pytest.mark.parametrize(
    ("integrand", "expected"),
    [
        (sp.exp(-sp.expand(10**4 * (_U - 19) ** 2 * (_U - 21) ** 2)), 0.0177245),
        (sp.exp(-_U) * (1 + sp.exp(_N / 10 * (1 + sp.log(_U / 3) - _U / 3))), 1.000118393),
        (sp.exp(-_U) + (4 * _U / 7 / (1 + _U / 7) ** 2) ** _N / _U, 1.000354491),
        (sp.exp(-((sp.log(_U) / 50 + 42) ** 2) / 2) / _U, 125.331414),
    ],
)
def test_narrow_or_remote_mass_is_found(integrand, expected):
    value = evaluate(sp.Integral(integrand, (_U, 0, sp.oo)), {_N: 10**8})
    assert float(value) == pytest.approx(expected, rel=3e-5)


def test_divergence_is_not_overstated():
    with pytest.raises(Divergent, match="does not converge absolutely"):
        evaluate(sp.Integral(sp.sin(_U) / _U, (_U, 0, sp.oo)), {})
    with pytest.raises(Undecided, match="too far out"):
        evaluate(sp.Integral(sp.exp(-((sp.log(_U) / 500 + 42) ** 2) / 2) / _U, (_U, 0, sp.oo)), {})
    assert evaluate(sp.Integral(_U ** (-1 - 1 / _N), (_U, 1, sp.oo)), {_N: 10**13}) == pytest.approx(1e13)
