import numpy as np
import pytest
import sympy as sp
from scipy import stats
from sympy import exp, log

from symstat.core.domain import Range
from symstat.core.nodes.functions import GammaCDF, Indicator
from symstat.core.nodes.implicit import Argmax, Root
from symstat.core.nodes.samples import Covariate, Maximum, Mean, Total, Variable
from symstat.numeric.errors import NotAttained
from symstat.numeric.evaluate.evaluation import evaluate

x, t = Variable("x", real=True), Covariate("t", real=True)
n, N = sp.symbols("n N", integer=True, positive=True)
a, b = sp.symbols("a b", positive=True)
m, c = sp.symbols("m c", real=True)
ZERO, ONE = sp.S.Zero, sp.S.One
A, B = Range(a, ZERO), Range(b, ZERO)
DATA = [1.2, 3.4, 2.1, 4.6, 2.9]

CAUCHY = Argmax.over(-Total(log(1 + (x - m) ** 2), n), [Range(m)])
GAMMA = Total((a - 1) * log(x) - x / b - a * log(b) - sp.loggamma(a), n)
SHAPE = Root.over(sp.Tuple(log(a) - sp.digamma(a) - log(Mean(x, n)) + Mean(log(x), n)), [A])
LOGIT = Argmax.over(Total(x * (m + c * t) - log(1 + exp(m + c * t)), n), [Range(m), Range(c)])


def at(point, data, digits=15, covariate=None):
    return evaluate(point, {n: len(data)}, {x: data, t: covariate or data}, digits)


@pytest.mark.parametrize("seed", range(5))
def test_the_cauchy_maximum_is_the_global_one(seed):
    data = (30 * np.random.default_rng(seed).standard_cauchy(6)).round(2)
    grid = (data[:, None] + np.linspace(-2, 2, 4001)).ravel()
    best = grid[np.log1p((data[:, None] - grid) ** 2).sum(0).argmin()]
    assert at(CAUCHY, data.tolist())[0] == pytest.approx(best, abs=1e-3)


def test_flat_and_zero_maxima():
    assert str(at(CAUCHY, [1.1, 3.1], 30)[0]) == "2.1"
    assert at(CAUCHY, [-0.5, 0.5]) == (0,)
    assert at(LOGIT, [0, 1, 1, 0], covariate=[-1, -1, 1, 1]) == (0, 0)


def test_three_routes_to_the_gamma_shape_agree_to_forty_digits():
    equations = sp.Tuple(GAMMA.diff(a), GAMMA.diff(b))
    shapes = {
        str(at(p, DATA, 40)[0]) for p in (SHAPE, Argmax.over(GAMMA, [A, B]), Root.over(equations, [A, B]))
    }
    assert len(shapes) == 1
    assert float(shapes.pop()) == pytest.approx(stats.gamma.fit(DATA, floc=0)[0])


def test_the_scale_of_the_data_is_immaterial():
    shape, scale = at(Argmax.over(GAMMA, [A, B]), [v * 1e-12 for v in DATA])
    assert shape == pytest.approx(at(SHAPE, DATA)[0])
    assert shape * scale * 1e12 == pytest.approx(2.84)


def test_bounds_and_kinks():
    assert at(Argmax.over(Total(log(1 + m * x), n), [Range(m, -ONE, ONE, True, True)]), [0.3, 0.5, -0.1]) == (
        1,
    )
    assert at(Argmax.over(-n * log(a), [Range(a, Maximum(x, n))]), DATA) == (4.6,)
    assert at(Argmax.over(Total(log(Indicator(x < a) / a), n), [A]), DATA) == (4.6,)
    laplace = Argmax.over(-Total(abs(x - m), n) / b - n * log(b), [Range(m), B])
    assert at(laplace, DATA) == (2.9, 0.94)
    assert 2.1 <= at(laplace, DATA[:4])[0] <= 3.4


def test_triangular_and_whole_ranges():
    simplex = Argmax.over(
        3 * log(a) + 2 * log(b) + 5 * log(1 - a - b), [Range(a, ZERO, ONE), Range(b, ZERO, 1 - a)]
    )
    assert evaluate(simplex, {}) == (0.3, 0.2)
    binomial = Total(log(sp.binomial(N, x)) + x * log(a) + (N - x) * log(1 - a), n)
    ranges = [Range(N, Maximum(x, n), sp.oo, True, integer=True), Range(a, ZERO, ONE)]
    counts = [16, 18, 22, 25, 27]
    best = max(range(27, 400), key=lambda size: stats.binom.logpmf(counts, size, 21.6 / size).sum())
    assert at(Argmax.over(binomial, ranges), counts)[0] == best


@pytest.mark.parametrize(
    ("point", "data"),
    [
        (Argmax.over(Total(log(1 + m * x), n), [Range(m, -ONE, ONE)]), [0.3, 0.5, -0.1]),
        (LOGIT, [0, 0, 1, 1, 1]),
        (LOGIT, [1, 1, 1, 1, 1]),
        (LOGIT, [0, 0, 0, 0, 0]),
        (
            Argmax.over(
                Total(log(exp(-(x**2) / 2) + exp(-((x - m) ** 2) / (2 * b**2)) / b), n), [Range(m), B]
            ),
            DATA,
        ),
        (SHAPE, [2, 2, 2]),
    ],
    ids=["open range", "separation", "all ones", "all zeros", "unbounded", "no root"],
)
def test_a_maximum_that_escapes_is_reported(point, data):
    with pytest.raises(NotAttained):
        at(point, data, covariate=list(range(1, len(data) + 1)))


def test_quantiles():
    level = sp.Rational(95, 100)
    assert evaluate(Root.over(sp.Tuple(GammaCDF(3, a) - level), [A]), {})[0] == pytest.approx(
        stats.gamma.ppf(0.95, 3)
    )
    least = Root.over(sp.Tuple(1 - GammaCDF(N + 1, 1000) - level), [Range(N, ONE, sp.oo, True, integer=True)])
    assert evaluate(least, {}) == (stats.poisson.ppf(0.95, 1000),)
    assert (
        str(evaluate(Root.over(sp.Tuple((m - sp.Rational(1, 3)) ** 3), [Range(m)]), {})[0]) == "0." + "3" * 15
    )


def test_many_observations():
    data = np.random.default_rng(1).gamma(3, size=5000)
    assert at(SHAPE, data.tolist())[0] == pytest.approx(stats.gamma.fit(data, floc=0)[0])
