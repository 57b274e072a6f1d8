"""Posteriors against textbook formulas and SciPy."""

from dataclasses import replace

import pytest
from scipy import integrate, stats

import symstat as ss

POISSON, COIN, RATE = ss.Poisson(mean="lam"), ss.Bernoulli(p="p"), ss.Exponential(rate="lam")
MEAN, NORMAL = ss.Normal(mean="mu", sd=1), ss.Normal(mean="mu", var="sigma2")
UNIFORM, CAUCHY = ss.Uniform(low=0, high="theta"), ss.Cauchy(location="theta")
GAMMA, BETA = ss.Gamma(shape="a", rate="b"), ss.Beta(a="a", b="b")


def floats(values):
    return [float(value) for value in values]


@pytest.mark.parametrize(
    ("law", "name"),
    [
        (lambda: ss.Geometric(p="p").posterior(BETA), "Beta(a + n, b - n + sum(X))"),
        (lambda: ss.Exponential(scale="s").posterior("jeffreys"), "InverseGamma(n, scale = sum(X))"),
        (lambda: RATE.predictive("1/lam"), "Lomax(n, scale = sum(X))"),
        (lambda: UNIFORM.posterior(ss.Pareto(shape="a", scale="b")), "Pareto(a + n, scale = max(b, max(X)))"),
        (lambda: ss.Binomial(trials=5, p="p", n=1).predictive(BETA), "BetaBinomial(5, a + X1, b - X1 + 5)"),
        (lambda: COIN.posterior(BETA, "p/(1 - p)"), "BetaPrime(a + sum(X), b + n - sum(X))"),
        (
            lambda: ss.Joint(MEAN, ss.Normal(mean="nu", sd=1)).posterior("1", "mu - nu"),
            "Normal(Xbar - Ybar, 1/n + 1/m)",
        ),
    ],
)
def test_laws_are_named(law, name):
    assert repr(law()) == name


@pytest.mark.parametrize(
    ("model", "prior", "loss", "answer"),
    [
        (RATE, GAMMA, "(log(d) - log(lam))^2", "exp(digamma(a + n))/(b + sum(X))"),
        (RATE, GAMMA, "exp(d - lam) - (d - lam) - 1", "(a + n)*log(1 + 1/(b + sum(X)))"),
        (RATE, GAMMA, "3*max(lam - d, 0) + max(d - lam, 0)", "GammaQuantile(a + n, 3/4)/(b + sum(X))"),
        (RATE, GAMMA, "abs(d/lam - 1)", "GammaQuantile(a + n - 1, 1/2)/(b + sum(X))"),
        (RATE, GAMMA, "zero-one", "(a + n - 1)/(b + sum(X))"),
        (COIN, BETA, "p*log(p/d) + (1 - p)*log((1 - p)/(1 - d))", "(a + sum(X))/(a + b + n)"),
        (MEAN, "phi(mu)", "I(abs(d - mu) > 1)", "sum(X)/(n + 1)"),
        (UNIFORM, "1/theta", "relative", "(n + 2)*max(X)/(n + 1)"),
    ],
)
def test_bayes_estimators(model, prior, loss, answer):
    assert model.bayes_estimator(prior, loss=loss).verify(answer)


def test_a_typed_loss_names_its_own_target():
    odds = COIN.bayes_estimator("1", loss="(log(d) - log(p/(1 - p)))^2")
    assert float(odds.evaluate([1, 1, 0])) == pytest.approx(1.6487212707)  # exp(digamma(3) - digamma(2))


def test_normal_inverse_gamma():
    prior = {
        "mu": ss.Normal(mean=1, var="sigma2/2", params="sigma2 > 0"),
        "sigma2": ss.InverseGamma(shape=3, scale=2),
    }
    scale = ((2 + 14 / 2 + 2 * 3 * 4 / (2 * 5)) / (4.5 * 5)) ** 0.5
    found = NORMAL.posterior(prior, "mu").quantile(0.9).evaluate([1, 2, 6])
    assert float(found) == pytest.approx(stats.t(9, 11 / 5, scale).ppf(0.9))


def test_masses_and_mixtures():
    weights = 0.25 * 0.3**2 * 0.7, 0.75 * 0.7**2 * 0.3
    table = COIN.posterior({0.3: 0.25, 0.7: 0.75}).pdf(0.3).evaluate([1, 1, 0])
    assert float(table) == pytest.approx(weights[0] / sum(weights))
    spike = COIN.posterior("I(p = 1/2) + 1").probability("p = 1/2").evaluate([1, 1, 0])
    assert float(spike) == pytest.approx((1 / 8) / (1 / 8 + 1 / 12))


def test_a_prior_is_cut_to_the_declared_range():
    """A Poisson prior has a mass at 0, which a positive mean cannot take."""
    terms = {k: stats.poisson(2).pmf(k) * stats.poisson(k).pmf(0) for k in range(1, 40)}
    wanted = sum(k * w for k, w in terms.items()) / sum(terms.values())
    assert float(POISSON.posterior(ss.Poisson(mean=2)).mean().evaluate([0])) == pytest.approx(wanted)
    assert CAUCHY.posterior(ss.Exponential(rate=1)).pdf(-1).value == 0


def test_improper_priors_give_conditions():
    with pytest.raises(ss.InputError, match="proper"):
        COIN.posterior("1/(p*(1 - p))").mean().evaluate([0, 0])
    with pytest.raises(ss.NotApplicable):
        CAUCHY.iid(1).bayes_estimator("1")
    with pytest.raises(ss.NotApplicable):
        MEAN.bayes_factor("mu = 0", "1")


def test_numeric_quantile():
    def mass(top):
        return integrate.quad(lambda t: stats.cauchy(t).pdf([0, 1, 4]).prod(), -float("inf"), top)[0]

    cut = float(CAUCHY.posterior("1").quantile(0.3).evaluate([0, 1, 4], digits=8))
    assert mass(cut) / mass(float("inf")) == pytest.approx(0.3, rel=1e-5)


def test_highest_density_sets():
    ends = floats(POISSON.interval(method="hpd", prior="1").evaluate([2, 0, 3]))
    law = stats.gamma(6, scale=1 / 3)
    assert law.pdf(ends[0]) == pytest.approx(law.pdf(ends[1]))
    assert law.cdf(ends[1]) - law.cdf(ends[0]) == pytest.approx(0.95)
    assert "derivative of its log-density" in POISSON.interval(method="hpd", prior="1").latex()
    at_an_end = floats(COIN.interval(method="hpd", prior="jeffreys").evaluate([1, 1, 1]))
    assert at_an_end == pytest.approx([stats.beta(3.5, 0.5).ppf(0.05), 1])
    left, right = map(floats, CAUCHY.interval(method="hpd", prior="1").evaluate([-10, 10], digits=8))
    assert left[1] < 0 and right == pytest.approx([-left[1], -left[0]])


def test_odds_and_the_decision():
    simple = MEAN.bayes_factor("mu = mu0", alternative="mu = mu1")
    assert simple.verify("exp(n*(mu1 - mu0)*(Xbar - (mu0 + mu1)/2))")
    assert MEAN.posterior_odds("mu <= 0", "1").verify("Phi(sqrt(n)*Xbar)/Phi(-sqrt(n)*Xbar)")
    spiked = MEAN.posterior_odds("mu = 0", "0.2*I(mu = 0) + 0.8*phi(mu)")
    assert spiked.verify(MEAN.posterior_odds("mu = 0", "phi(mu)", null_probability=0.2))
    test = MEAN.bayes_test("mu = 0", alternative="mu = 2", losses=(3, 1))  # 2 (2 Xbar - 2) > log 3
    assert [test.evaluate([x, x]) for x in (1.27, 1.28)] == [False, True]
    equal = ss.Joint(COIN, ss.Bernoulli(p="q")).bayes_factor("p = q", "1")
    assert float(equal.evaluate({"x": [1, 1], "y": [0]})) == pytest.approx(2)


def test_normal_approximation():
    law = COIN.posterior("1", "log(p/(1 - p))").normal_approximation()
    assert law.variance().verify("1/(n*Xbar*(1 - Xbar))")
    with pytest.raises(ss.NotApplicable, match="not regular"):
        UNIFORM.posterior("1/theta").normal_approximation()


def test_likelihood_principle():
    same = COIN.proportional_likelihoods(ss.Geometric(p="p"))
    assert [same.evaluate({"x": [0, 1, 0, 1], "y": y}) for y in ([1, 3], [1, 4])] == [True, False]


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ("p - 1/2", "negative"),
        ("I(p > 2)", "is 0"),
        ("Xbar*p", "data"),
        ({2: 1}, "outside"),
    ],
)
def test_bad_priors(prior, cause):
    with pytest.raises(ss.InputError, match=cause):
        COIN.posterior(prior)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: POISSON.posterior("lam").mean(),
        lambda: NORMAL.posterior("1/sigma2", "sigma2").quantile(0.4),
        lambda: POISSON.predictive("1").pdf(1),
        lambda: RATE.bayes_estimator("1", loss="stein"),
        lambda: COIN.bayes_factor("p = 1/2", "1"),
        lambda: COIN.bayes_risk("Xbar", "1"),
    ],
)
def test_check_rejects_a_corrupted_answer(ask):
    result = ask()
    assert result.check()
    result._derivation = replace(result._derivation, value=result._derivation.value * 6 / 5)
    assert result.check().refuted


@pytest.mark.parametrize("ask", [POISSON.jeffreys_prior, POISSON.conjugate_prior])
def test_check_rejects_a_corrupted_prior(ask):
    result = ask()
    assert result.check()
    result._derivation = replace(result._derivation, value=result._derivation.value**2)
    assert result.check().refuted


def test_a_prior_may_be_a_named_law_alone():
    coin = ss.Bernoulli(p="p")
    assert str(coin.posterior("Beta(2, 3)")) == str(coin.posterior("p*(1 - p)^2"))
