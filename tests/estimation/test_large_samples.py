"""Limits against textbook formulas, and the values of the parameters at which the usual ones fail."""

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, stats

import symstat as ss

NORMAL = ss.Normal(mean="mu", sd="sigma")
UNIT = ss.Normal(mean="mu", sd=1)
STANDARD = ss.Normal(mean=0, sd=1)
POISSON = ss.Poisson(mean="lam")
BERNOULLI = ss.Bernoulli(p="p")
EXPONENTIAL = ss.Exponential(rate="lam")
UNIFORM = ss.Uniform(low=0, high="theta")
INTERVAL = ss.Uniform(low="a", high="b")
GAMMA = ss.Gamma(shape="a", scale="b")
WEIBULL = ss.Weibull(shape="k", scale="l")
CAUCHY = ss.Cauchy(location="mu", scale="s")
LAPLACE = ss.Laplace(location="mu", scale="b")
PARETO = ss.Model("a/x^(a + 1)", support="x > 1", params="a > 0")
NO_MEAN = ss.Model("t/x^2", support="x > t", params="t > 0")
THREE_DF = ss.Model("2/(pi*(1 + (x - mu)^2)^2)", support="x real", params="mu real")
TWO_NORMALS = ss.Joint(ss.Normal(mean="a", sd="s"), ss.Normal(mean="b", sd="t"))
REGRESSION = ss.Model(
    "exp(-(y - a - b*t)^2/(2*v))/sqrt(2*pi*v)",
    support="y real",
    params="a real; b real; v > 0",
    covariates="t real",
)
STEP = ss.Model("p*I(x < 1) + (1 - p)*I(x >= 1)", support="0 < x < 2", params="0 < p < 1")
SIGNED = ss.Model("(2 + sign(x))*exp(-abs(x))/4", support="x real")
CUSP = ss.Model("a*abs(x)^(a - 1)/2", support="-1 < x < 1", params="a > 0")
SHIFTED = ss.Model("(x - a)^3*exp(a - x)/6", support="x > a", params="a real")
TWINS = ss.Model("phi(x - t^2)", support="x real", params="t real")
TWO_PEAKS = ss.Model("(phi(x - mu - 3) + phi(x - mu + 3))/2", support="x real", params="mu real")
HUBER = "max(-1, min(1, x - mu))"


@pytest.mark.parametrize(
    ("model", "statistic", "variance"),
    [
        (NORMAL, "(Xbar, median(X))", "[[sigma^2, sigma^2], [sigma^2, pi*sigma^2/2]]"),
        (NORMAL, "mean((X - Xbar)^3)/S^3", "6"),
        (NORMAL, "mean(((X - Xbar)/S)^4)", "24"),
        (NORMAL, "mean(abs(X - Xbar))", "sigma^2*(1 - 2/pi)"),
        (NORMAL, "mean(I(X < Xbar))", "1/4 - 1/(2*pi)"),
        (NORMAL, "median(abs(X - median(X)))", "sigma^2/(16*phi(NormalQuantile(3/4))^2)"),
        (NORMAL, "S*sqrt((n - 1)/2)*Gamma((n - 1)/2)/Gamma(n/2)", "sigma^2/2"),
        (NORMAL, "abs(Xbar)", "sigma^2*(1 - 2*I(mu = 0)/pi)"),
        (NORMAL, "max(Xbar, 0)", "sigma^2*(I(mu > 0) + I(mu = 0)*(1/2 - 1/(2*pi)))"),
        (POISSON, "(1 - 1/n)^sum(X)", "lam*exp(-2*lam)"),
        (BERNOULLI, "asin(sqrt(Xbar))", "1/4"),
        (UNIFORM, "prod(X)^(1/n)", "theta^2*exp(-2)"),
        (UNIFORM, "max(X)", "0"),
        (LAPLACE, "order(X, ceiling(n/4))", "3*b^2"),
        (EXPONENTIAL.assume("0 < p < 1"), "order(X, floor(n*p) + 1)", "p/((1 - p)*lam^2)"),
        (UNIT, "mean((X - Xbar)/abs(X - Xbar))", "1 - 2/pi"),
        (TWO_NORMALS, "Xbar - Ybar", "s^2 + n*t^2/m"),
    ],
)
def test_asymptotic_variances(model, statistic, variance):
    assert model.asymptotic_variance(statistic).verify(variance)


@pytest.mark.parametrize("model", [GAMMA, WEIBULL, CAUCHY, LAPLACE, ss.Logistic(location="mu", scale="s")])
def test_a_vector_mle_attains_the_bound_in_the_limit(model):
    law = model.limit_distribution(model.mle(), normalize=True)
    assert law.covariance().verify(model.n * model.crlb().value)
    assert law.mean().value == (0, 0)


def test_an_implicit_mle_is_consistent_only_if_identifiable():
    triangle = ss.Model("2*(t - x)/t^2", support="0 < x < t", params="t > 0")
    assert triangle.is_consistent(triangle.mle())
    mirror = ss.Model("(phi(x - m) + phi(x + m))/2", support="x real", params="m real")
    with pytest.raises(ss.Undecided):
        mirror.is_consistent(mirror.mle())


@pytest.mark.parametrize(
    "ask", [lambda: NORMAL.bartlett_factor("mu = 0"), lambda: CAUCHY.is_consistent("Xbar", "mu")]
)
def test_series_print_as_sums(ask):
    assert "InOrder" not in ask().text() + ask().latex()


def test_an_implicit_mle_with_covariates():
    model = ss.Model("exp(y*b*t)/(1 + exp(b*t))", support="y in {0, 1}", params="b real", covariates="t real")
    assert model.asymptotic_variance(model.mle()).verify("1/mean(t^2*exp(b*t)/(1 + exp(b*t))^2)")


def test_wilks_theorem_comes_out_for_an_mle_with_no_formula():
    model = ss.Cauchy(location="mu", scale=1)
    level = model.log_likelihood().value
    ratio = 2 * (level.xreplace({model.params[0]: model.mle().value}) - level)
    assert repr(model.limit_distribution(ratio)) == "ChiSquared(1)"


@pytest.mark.parametrize(
    ("model", "expression", "law"),
    [
        (BERNOULLI, "2*n*(Xbar*log(Xbar/p) + (1 - Xbar)*log((1 - Xbar)/(1 - p)))", "ChiSquared(1)"),
        (BERNOULLI, "sum(X^2) - sum(X)", "PointMass(0)"),
        (NORMAL, "n*(Xbar - mu)^2/sigma^2 + n*(S2/sigma^2 - 1)^2/2", "ChiSquared(2)"),
        (NORMAL, "sqrt(n)*Xbar", "Normal(0, sigma^2), for mu = 0"),
        (NORMAL, "sqrt(n)*(abs(Xbar) - abs(mu))", "Normal(0, sigma^2), for mu != 0"),
        (THREE_DF, "sqrt(n)*(Xbar - mu)/S", "Normal(0, 1)"),
        (
            TWO_NORMALS,
            "(Xbar - Ybar - a + b)/sqrt(S2(X)/n + S2(Y)/m)",
            "Normal(0, 1), for n, m growing in proportion",
        ),
        (EXPONENTIAL, "n*X1/sum(X)", "Exponential(rate = 1)"),
        (UNIFORM, "n*(theta - order(X, n - 2))", "Gamma(3, rate = 1/theta)"),
        (PARETO, "max(X)/n^(1/a)", "Frechet(shape = a, scale = 1)"),
        (WEIBULL, "n^(1/k)*min(X)", "Weibull(shape = k, scale = l)"),
        (CAUCHY, "Xbar", "Cauchy(mu, s)"),
        (
            STANDARD,
            "sqrt(2*log(n))*max(X) - 2*log(n) + (log(log(n)) + log(4*pi))/2",
            "Gumbel(location = 0, scale = 1)",
        ),
    ],
)
def test_limit_laws(model, expression, law):
    assert repr(model.limit_distribution(expression)) == law


def test_the_midrange_tends_to_a_laplace_law():
    law = INTERVAL.limit_distribution("n*((max(X) + min(X))/2 - (a + b)/2)")
    assert float(law.cdf(0.7).evaluate(a=1, b=4)) == pytest.approx(stats.laplace.cdf(0.7, scale=1.5))


def test_the_centre_and_rate_are_derived():
    law = EXPONENTIAL.limit_distribution("max(X)", normalize=True)
    assert sp.expand(law.statistic - EXPONENTIAL.parse("lam*max(X) - log(n)")) == 0
    assert law.cdf(1).verify("exp(-exp(-1))")


def test_a_moment_is_needed_only_if_the_limit_holds_it():
    estimator = PARETO.moment_estimator()
    assert repr(PARETO.is_consistent(estimator)) == "True, for a > 1"
    assert repr(PARETO.asymptotic_variance(estimator)) == "a*(a - 1)^2/(a - 2), for a > 2"


@pytest.mark.parametrize(
    ("model", "estimator", "target", "answer"),
    [
        (UNIFORM, "max(X) + min(X)", None, True),
        (UNIFORM, "n*min(X)", None, False),
        (EXPONENTIAL, "max(X)/log(n)", "1/lam", True),
        (EXPONENTIAL, "sum(X)", "1/lam", False),
        (NORMAL, "(Xbar, S)", None, True),
        (NORMAL, "(max(X) + min(X))/2", "mu", True),
        (NORMAL, "(X1 + Xn)/2", "mu", False),
        (NORMAL, "Xbar*I(Xbar > 0)", "mu", False),
        (NORMAL, "I(Xbar > 0)", "I(mu > 0)", False),  # it fails at mu = 0 alone
        (POISSON, "median(X)", None, False),
        (NO_MEAN, "Xbar", None, False),
        (BERNOULLI, "median(X)", "I(p > 1/2)", False),  # it wavers at p = 1/2
        (BERNOULLI, "mean(abs(X - Xbar))", "2*p*(1 - p)", True),
        (BERNOULLI, "Xbar + (-1)^n/n", None, True),
        (EXPONENTIAL, "order(X, ceiling(sqrt(n)))", "0", True),
        (ss.Model("phi(log(x) - mu)/x", support="x > 0", params="mu real"), "min(X)", "0", True),
        (REGRESSION, "sum(Y)/sum(t)", "b", False),
        (ss.Model("1/N", support="x = 1, 2, ..., N", params="N = 1, 2, ..."), "max(X)", None, True),
    ],
)
def test_consistency(model, estimator, target, answer):
    assert model.is_consistent(estimator, target).value is answer


@pytest.mark.parametrize(
    ("ask", "error"),
    [
        (lambda: THREE_DF.asymptotic_variance("S2"), ss.NotApplicable),
        (lambda: NO_MEAN.asymptotic_variance("Xbar"), ss.NotApplicable),
        (lambda: NORMAL.limit_distribution("n*(Xbar - mu)"), ss.NotApplicable),
        (lambda: CAUCHY.sandwich_variance("x - mu"), ss.NotApplicable),
        (lambda: ss.Normal(mean="mu", sd=1, params="mu >= 0").bartlett_factor("mu = 0"), ss.NotApplicable),
        (lambda: UNIFORM.asymptotic_variance("mean(I(X > 2*Xbar))"), ss.Undecided),  # the jump is at an end
        (lambda: POISSON.asymptotic_variance("mean(abs(X - Xbar))"), ss.Undecided),  # the kink may have mass
        (lambda: STEP.asymptotic_variance("median(X)"), ss.Undecided),  # it may fall on the step
        (lambda: SIGNED.asymptotic_variance("order(X, ceiling(n/4))"), ss.Undecided),  # it does fall on one
        (lambda: CUSP.asymptotic_variance("median(X)"), ss.Undecided),  # the density is 0 or infinite there
        (lambda: SHIFTED.is_consistent("mean(1/(X - min(X)))", "1/3"), ss.Undecided),  # one term is infinite
        (lambda: UNIT.limit_distribution("n*floor(Phi(sqrt(n)*(Xbar - mu)))"), ss.Undecided),  # it is 0
        (lambda: TWINS.mle_bias(), ss.Undecided),
        (lambda: TWINS.is_consistent(TWINS.m_estimator("x - t^2")), ss.Undecided),
        (lambda: TWO_PEAKS.sandwich_variance("(x - mu)*exp(-(x - mu)^2/2)"), ss.Undecided),  # it picks a peak
        (lambda: NORMAL.iid(10).asymptotic_variance("Xbar"), ss.InputError),
        (lambda: NORMAL.sandwich_variance("(x - mu)/sigma"), ss.InputError),
        (lambda: NORMAL.bartlett_factor("mu > 0"), ss.InputError),
    ],
)
def test_refusals(ask, error):
    with pytest.raises(error):
        ask()


def test_sandwiches():
    assert NORMAL.sandwich_variance("(x - mu, (x - mu)^2 - sigma^2)").verify("[[sigma^2, 0], [0, sigma^2/2]]")
    assert EXPONENTIAL.sandwich_variance("sign(x - t)", "t").verify("1/lam^2")
    assert UNIT.asymptotic_variance(UNIT.m_estimator(HUBER)).verify(UNIT.sandwich_variance(HUBER))


def test_a_jump_counts_however_it_is_written():
    for psi in ("sign(x - mu) + x - mu", "(x - mu)/abs(x - mu) + x - mu"):
        assert UNIT.sandwich_variance(psi).verify("2/(1 + sqrt(2/pi))")


def test_fixed_covariates_add_no_spread_to_a_misspecified_sandwich():
    assert REGRESSION.sandwich_variance("y - c", "c").verify("v")


def test_inconsistency_leaves_out_the_constants_that_cure_it():
    model = UNIT.assume("c > 0; d real")
    assert repr(model.is_consistent("c*Xbar")) == "False, for c != 1"
    assert repr(model.is_consistent("c*Xbar + d")) == "False, for c != 1 or d != 0"
    assert repr(model.is_consistent("c*X1")) == "False"


def test_a_counterexample_is_inside_the_range():
    found = BERNOULLI.is_consistent("Xbar*(2*Xbar - 1)*(Xbar - 1) + Xbar")
    assert not found and "p = -1" not in str(found.steps)


def test_an_exact_tie_vanishes_in_the_limit():
    assert repr(POISSON.limit_distribution("n*I(Xbar = lam)")) == "PointMass(0)"


def test_the_median_of_a_die_wavers():
    die = ss.Model("1/6", support="x = 1, 2, ..., 6")
    assert [die.limit_distribution("median(X)").pdf(k).value for k in (3, 4)] == [sp.S.Half] * 2
    assert repr(die.limit_distribution("order(X, ceiling(n/4))")) == "PointMass(2)"


def test_the_midrange_of_a_laplace_sample_tends_to_a_logistic_law():
    found = LAPLACE.limit_distribution("(max(X) + min(X))/2").cdf(2).evaluate(mu=1, b=3)
    assert float(found) == pytest.approx(stats.logistic(1, 1.5).cdf(2))


def test_a_bias_needs_a_smooth_target():
    assert repr(UNIT.mle_bias("sqrt(mu)")).endswith("for mu > 0")


def test_huber_on_data():
    data = np.random.default_rng(1).standard_t(2, 60)
    root = optimize.brentq(lambda u: np.clip(data - u, -1, 1).sum(), -5, 5, xtol=1e-14)
    spread = np.mean(np.clip(data - root, -1, 1) ** 2) / np.mean(abs(data - root) < 1) ** 2
    assert float(UNIT.m_estimator(HUBER).evaluate(data)) == pytest.approx(root)
    assert float(UNIT.sandwich_variance(HUBER, empirical=True).evaluate(data)) == pytest.approx(spread)


def test_a_redescending_estimator_takes_the_best_of_its_roots():
    estimator = UNIT.m_estimator("(x - mu)/(1 + (x - mu)^2)")
    assert 40 < estimator.evaluate([0, 0.5, 40, 41, 41.5]) < 42


@pytest.mark.parametrize(
    ("model", "target", "bias"),
    [
        (EXPONENTIAL, "exp(-lam)", "lam*(lam - 2)*exp(-lam)/(2*n)"),
        (INTERVAL, None, "((b - a)/n, (a - b)/n)"),
        (REGRESSION, None, "(0, 0, -2*v/n)"),
    ],
)
def test_first_order_bias(model, target, bias):
    assert model.mle_bias(target).verify(bias)


@pytest.mark.parametrize(
    ("model", "null", "factor"),
    [
        (NORMAL, "sigma = 1", "1 + 11/(6*n)"),
        (NORMAL, "mu = mu0; sigma = sigma0", "1 + 11/(12*n)"),
        (POISSON, "lam = lam0", "1 + 1/(6*n*lam0)"),
        (REGRESSION, "b = 0", "1 + 5/(2*n)"),
        (
            ss.Joint(ss.Exponential(rate="a"), ss.Exponential(rate="b")),
            "a = b",
            "1 + (1/n + 1/m - 1/(n + m))/6",
        ),
    ],
)
def test_bartlett_factors(model, null, factor):
    assert model.bartlett_factor(null).verify(factor)
