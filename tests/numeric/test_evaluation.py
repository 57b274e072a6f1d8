import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from sympy import Rational as R

from symstat.core.errors import InputError, Undecided
from symstat.core.nodes.functions import BetaCDF, GammaCDF, Indicator, NormalCDF, NormalQuantile
from symstat.core.nodes.samples import (
    Maximum,
    Mean,
    Median,
    Observation,
    OrderStatistic,
    Product,
    SampleVariance,
    Sorted,
    Total,
    Variable,
)
from symstat.numeric.evaluate.evaluation import approximate, evaluate, is_true_at

a, b = sp.symbols("a b", real=True)
n, k = sp.symbols("n k", integer=True, nonnegative=True)
x, y = Variable("x", real=True), Variable("y", real=True)


def agrees(got, want, digits):
    want = sp.N(want, digits + 20)
    return abs(sp.Float(str(got), digits + 20) - want) <= abs(want) * sp.Float(10) ** (1 - digits)


@pytest.mark.parametrize(
    "expr",
    [
        sp.gamma(a) * sp.loggamma(b),
        sp.polygamma(2, a),
        sp.beta(a, b),
        sp.binomial(b, a),
        sp.rf(a, b) * sp.ff(b, a),
        sp.harmonic(b),
        sp.zeta(b, a),
        sp.polylog(3, a),
        sp.lowergamma(b, a) / sp.uppergamma(b, a),
        sp.expint(b, a) + sp.Ei(a),
        sp.besseli(a, b) * sp.besselk(a, b),
        sp.hyper([a, 2], [b], -a),
        sp.LambertW(-a / 2, -1),
        sp.erfc(30 * b),
        sp.tan(a) * sp.acosh(b),
    ],
    ids=str,
)
def test_special_functions_to_fifty_digits(expr):
    point = {a: R(3, 10), b: R(7, 3)}
    assert agrees(evaluate(expr, point, digits=50), expr.subs(point), 50)


@pytest.mark.parametrize(
    ("expr", "point", "want"),
    [
        (a * sp.log(a), {a: 0}, 0),
        (a**b, {a: 0, b: 0}, 1),
        (sp.sin(a) / a, {a: 0}, 1),
        ((sp.digamma(b) - sp.digamma(2)) / (b - 2), {b: 2}, sp.pi**2 / 6 - 1),
        (sp.gamma(n - 2) / sp.gamma(2 * n - 4), {n: 2}, 2),
        (1 / sp.gamma(n - 3), {n: 1}, 0),
        ((sp.log((1 + a) / (1 - a)) - 2 * a) / a**3, {a: 0}, R(2, 3)),
        (k / a, {k: 0, a: 0}, 0),
        (sp.binomial(n, k), {n: 3, k: 5}, 0),
        (Indicator(a > 1) * sp.log(a - 1) / (a - 1), {a: 1}, 0),
        (sp.exp(a) - 1, {a: 1e-200}, R(1, 10**200)),
        (1 - NormalCDF(a), {a: 40}, sp.erfc(40 / sp.sqrt(2)) / 2),
        (1 - GammaCDF(1, a), {a: 500}, sp.exp(-500)),
        (NormalQuantile(1 - NormalCDF(-a)), {a: 20}, 20),
        (sp.cosh(a) - sp.sinh(a), {a: 400}, sp.exp(-400)),
        (sp.pi / 2 - sp.atan(sp.exp(a)), {a: 900}, sp.exp(-900)),
        (GammaCDF(2, a), {a: 0}, 0),
        (sp.sin(a) ** 2 + sp.cos(a) ** 2 - 1, {a: 0.3}, 0),
        (sp.sin(sp.pi * a), {a: 3}, 0),
        (sp.floor(sp.log(a) / sp.log(2)), {a: 8}, 3),
        (sp.floor(a / b), {a: 0.3, b: 0.1}, 3),
        (Indicator(sp.Eq(a + b, R(3, 10))), {a: 0.1, b: 0.2}, 1),
        (GammaCDF(k, 2) * BetaCDF(k, 2, R(1, 3)), {k: 0}, 1),
        (BetaCDF(a, a, R(1, 2)), {a: 5000}, R(1, 2)),
        (NormalQuantile(NormalCDF(a) / b), {a: -12, b: 1}, -12),
        (sp.Piecewise((1 / a, a > 0), (7, True)), {a: 0}, 7),
        (sp.Eq(a, b), {a: 5, b: 2}, 3),
        (sp.Derivative(sp.zeta(a), a), {a: 0}, -sp.log(2 * sp.pi) / 2),
    ],
    ids=str,
)
def test_limits_cancellation_and_exact_decisions(expr, point, want):
    assert agrees(evaluate(expr, point, digits=30), want, 30)


@pytest.mark.parametrize(
    ("expr", "point", "message"),
    [
        (1 / (a - 1), {a: 1}, "division by zero"),
        (sp.log(a), {a: 0}, "logarithm of zero"),
        (sp.gamma(a), {a: -2}, "pole"),
        ((a - 1) / (b - 1), {a: 1, b: 1}, "no finite value"),
        (sp.sqrt(a), {a: -1}, "not real"),
        (a + b, {a: 1}, "No value was given for b"),
    ],
    ids=str,
)
def test_no_value_is_an_error(expr, point, message):
    with pytest.raises(InputError, match=message):
        evaluate(expr, point)


def test_digits_that_cannot_be_had_are_not_invented():
    with pytest.raises(Undecided):
        evaluate(1 - sp.tanh(a), {a: 10**6})


def test_approximate_is_nan_where_there_is_no_value():
    assert approximate(sp.sqrt(a), {a: sp.pi}) == pytest.approx(math.sqrt(math.pi))
    assert math.isnan(approximate(sp.log(a), {a: -1}))


def test_an_equation_holds_as_a_statement():
    assert is_true_at(sp.Eq(a**2, 2), {a: sp.sqrt(2)})
    assert not is_true_at(sp.Ne(a, 1) & (1 / (a - 1) > 0), {a: 1})


@pytest.mark.parametrize(
    "number", [0.1, "0.1", Decimal("0.1"), Fraction(1, 10), sp.Float(0.1), mpmath.mpf("0.1")]
)
def test_a_float_is_its_decimal(number):
    assert str(evaluate(a, {a: number}, digits=40)) == "0.1"


def test_sample_nodes():
    statistics = sp.Tuple(
        Total(x * sp.log(x / Mean(x, n)), n),
        SampleVariance(x, n),
        Product(x + 1, n),
        Median(x, n),
        OrderStatistic(x, 2, n),
        Maximum(-x, n),
        Observation(x, n),
    )
    got = evaluate(statistics, {n: 4}, {x: [3, 0, 4, 1]})
    assert got == pytest.approx((3 * math.log(1.5) + 3 * math.log(2), 10 / 3, 40, 2, 1, 0, 1))
    assert evaluate(Sorted(sp.Tuple(x, y), n), {}, {x: [2, 1], y: [3, 4]}) == ((1, 4), (2, 3))
    assert evaluate(Mean(x, n) * sp.log(Mean(x, n)), {}, {x: [0, 0]}) == 0


def test_a_long_sum_has_every_digit():
    data = {x: [Fraction(i, 7) for i in range(1, 3001)]}
    assert agrees(evaluate(Total(sp.log(x), n), {}, data, 40), sp.loggamma(3001) - 3000 * sp.log(7), 40)
    assert evaluate(Total(sp.sin(x) ** 2 + sp.cos(x) ** 2 - 1, n), {}, {x: data[x][:300]}) == 0


def test_numbers_print_with_their_digits_and_leave_mpmath_alone():
    value = evaluate(sp.pi, {}, digits=30)
    assert str(value) == str(pickle.loads(pickle.dumps(value))) == "3.14159265358979323846264338328"
    assert f"{value:.2f}" == "3.14"
    assert mpmath.mp.dps == 15
    assert mpmath.almosteq(mpmath.cos(value), -1)
    matrix = evaluate(sp.ImmutableMatrix([[1 / a, 0], [0, a]]), {a: 3}, digits=20)
    assert "0.33333333333333333333" in str(matrix)
    assert mpmath.almosteq(mpmath.det(matrix), 1)


def test_threads_keep_their_own_precision():
    expr = sp.Sum(1 / sp.factorial(k), (k, 0, sp.oo))
    precisions = [10, 80, 20, 60] * 3
    with ThreadPoolExecutor(4) as pool:
        values = pool.map(lambda digits: evaluate(expr, {}, digits=digits), precisions)
    assert all(agrees(value, sp.E, digits) for value, digits in zip(values, precisions, strict=True))
