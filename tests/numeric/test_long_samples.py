"""Long samples must give the digits that short ones would."""

import numpy as np
import pytest
import sympy as sp
from flint import fmpq

import symstat as ss
from symstat.core.nodes.samples import Mean, Variable
from symstat.numeric.data import observations
from symstat.numeric.data.exact import exact, symbolic
from symstat.numeric.data.observations import Observations
from symstat.numeric.evaluate import aggregates, evaluation, extended, long_sums

source = np.random.default_rng(3)
N = 2500
GAMMA = ss.Gamma(shape="a", scale="b")
NORMAL = ss.Normal(mean="mu", sd="sigma")
WEIBULL = ss.Model("k/b*(x/b)^(k - 1)*exp(-(x/b)^k)", "x > 0", "k > 0; b > 0")
LOGISTIC = ss.Model("exp(-(x - m))/(1 + exp(-(x - m)))^2", "x real", "m real")
POISSON = ss.Poisson(mean="lam")
POSITIVE = source.gamma(2.5, 3, N)


def test_doubles_become_the_decimals_that_they_print_as():
    x = source.normal(size=3000) * 10.0 ** source.integers(-30, 14, 3000)
    x = np.r_[x, [float(f"{v:.6g}") for v in x[:500]], 0, 0.1, 1e9 + 0.1, 0.001, 1000, 999.9999999999999]
    x = np.r_[x, 2.0 ** np.arange(-40, 60), np.nextafter(10.0 ** np.arange(-9, 16), 0), 1e300, -5e-324]
    x = np.r_[x, source.uniform(1e12, 1e14, 3000), source.random(20_000)]
    digits, places = (part.tolist() for part in observations.printed_decimals(x))
    assert [d / fmpq(10) ** k for d, k in zip(digits, places, strict=True)] == [*map(exact, x.tolist())]


def test_a_polynomial_is_summed_exactly():
    x, y = Variable("x", real=True), Variable("y", real=True)
    data = {v: source.normal(size=N) * 10.0 ** source.integers(-20, 20, N) for v in (x, y)}
    total = sum(
        exact(a) ** 3 * exact(b) ** 2 for a, b in zip(data[x].tolist(), data[y].tolist(), strict=True)
    )
    long = {v: Observations(column, v.name) for v, column in data.items()}
    assert evaluation.evaluate(N * Mean(x**3 * y**2, N) - symbolic(total), {}, long) == 0


def rows_of_short_samples(body, size, rows=aggregates.rows):
    def listed(s):
        assert max(map(len, s.data.values())) < N, "the rows were taken one by one"
        return rows(body, size)(s)

    return listed


@pytest.mark.parametrize(
    ("answer", "data", "values"),
    [
        (NORMAL.mle, source.normal(1e9, 1, N), {}),
        (NORMAL.mle, [f"{v:.12f}" for v in source.normal(1e9, 1, N)], {}),
        (NORMAL.mle, source.integers(2**54, 2**54 + 10**6, N), {}),
        (GAMMA.mle, POSITIVE, {}),
        (GAMMA.mle, POSITIVE + 1e4, {}),
        (GAMMA.likelihood, POSITIVE, {"a": 2, "b": 3}),
        (WEIBULL.mle, POSITIVE * 1e-6, {}),
        (LOGISTIC.mle, POSITIVE + 1e6, {}),
        (POISSON.log_likelihood, source.poisson(4, N), {"lam": 3.5}),
        (ss.Model("exp(-abs(x - m)/b)/(2*b)", "x real", "m real; b > 0").mle, POSITIVE.round(1), {}),
        (ss.Model("a*k^a/x^(a + 1)", "x >= k", "a > 0; k > 0").mle, POSITIVE.tolist(), {}),
    ],
)
def test_the_digits_are_those_of_the_exact_route(answer, data, values, monkeypatch):
    result = answer()
    with monkeypatch.context() as patch:
        patch.setattr(aggregates, "rows", rows_of_short_samples)
        aggregates.compiled.cache_clear()
        quickly = result.evaluate(data, **values)
    aggregates.compiled.cache_clear()
    monkeypatch.setattr(observations, "LONG", N)
    assert str(quickly) == str(result.evaluate(data, **values))


def blocks_of_short_samples(count):
    assert count < N, "the sum was taken exactly"
    return [slice(0, count)]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="there is no extended precision here")
@pytest.mark.parametrize(
    ("model", "data", "is_enough"),
    [
        (ss.Model("a/x^(a + 1)", "x > 1", "a > 0"), POSITIVE + 1, True),
        (GAMMA, POSITIVE + 1e4, False),
        (WEIBULL, POSITIVE, True),
        (LOGISTIC, POSITIVE, True),
        (LOGISTIC, np.r_[POSITIVE, -POSITIVE, 1e-6], False),
    ],
)
def test_extended_precision_answers_only_when_it_has_the_digits(model, data, is_enough, monkeypatch):
    result = model.mle()
    exactly = str(result.evaluate(data))
    monkeypatch.setattr(extended, "FEWEST_ROWS", N)
    if is_enough:
        monkeypatch.setattr(long_sums, "_blocks", blocks_of_short_samples)
    assert str(result.evaluate(data)) == exactly


def test_what_the_bounds_leave_in_doubt_is_settled_exactly():
    with pytest.raises(ss.InputError, match="these data"):
        NORMAL.mle().evaluate(np.full(N, 0.1))
    assert NORMAL.score().evaluate(np.tile([0.1, 0.2], N), mu=0.15, sigma=0.05) == (0, 0)
    assert NORMAL.mle("(mu - 3/20)^2").evaluate(np.tile([0.1, 0.2], N)) == 0


def test_resamples_keep_their_own_statistics():
    low, high = NORMAL.interval("mu", method="percentile").evaluate(POSITIVE)
    assert float(high - low) == pytest.approx(2 * 1.96 * POSITIVE.std() / N**0.5, rel=0.1)


def test_a_value_does_not_reach_a_bound_variable():
    x, m = Variable("x", real=True), sp.Symbol("m", real=True)
    area = sp.Sum(Mean(m * x, N), (m, 0, 1)) + sp.Derivative(Mean(m * x, N), m)
    there = evaluation.Evaluator({m: fmpq(7)}, {x: Observations(np.full(N, 2.0), "x")})
    assert there.evaluate(area, 8) == pytest.approx(4)


@pytest.mark.parametrize(
    ("model", "entry", "message"),
    [
        (GAMMA, np.nan, "observation 2100: a missing value"),
        (GAMMA, -1, "Observation 2100, x = -1"),
        (POISSON, 1.5, "Observation 2100, x = 1.5, is not a whole"),
        (ss.Bernoulli(p="p"), 2, "Observation 2100, x = 2"),
    ],
)
def test_a_bad_entry_is_named_by_its_row(model, entry, message):
    data = np.ones(N)
    data[2099] = entry
    for ask in (model.fit, model.mle().evaluate):
        with pytest.raises(ss.InputError, match=message):
            ask(data)


@pytest.mark.parametrize("model", [NORMAL, WEIBULL], ids=["normal", "Weibull"])
def test_a_long_fit(model):
    data = source.weibull(1.7, 20_000) + (1e9 if model is NORMAL else 0)
    fit = model.fit(data)
    assert fit.value == pytest.approx([*map(float, model.mle().evaluate(data))], rel=1e-8)
    information = model.observed_information().evaluate(data, **fit.estimates).tolist()
    np.testing.assert_allclose(
        fit.covariance.diagonal(), np.linalg.inv(np.array(information, float)).diagonal(), 1e-5
    )
