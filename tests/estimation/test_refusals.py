"""Each refusal says what it proves, and a posterior is returned only when it is proved to be proper."""

import pytest

import symstat as ss
from symstat.core.claims import bayes
from symstat.core.claims import estimation as claims

CAUCHY = ss.Cauchy(location="mu", scale=1)
LOGISTIC = ss.Logistic(location="mu", scale=1)
SIGNS = ss.Model("1/(1 + exp(-y*b))", support="y in {-1, 1}", params="b real")


def linear(mean):
    return ss.LinearModel(mean, params="mu real; a real; b real", covariates="t real")


@pytest.mark.parametrize(
    ("ask", "claim"),
    [
        (lambda: CAUCHY.posterior("1/mu^2"), bayes.ImproperPosterior),
        (lambda: CAUCHY.posterior("phi(mu)/abs(mu - 1)"), bayes.ImproperPosterior),
        (lambda: LOGISTIC.posterior("exp(mu^2)"), bayes.ImproperPosterior),
        (lambda: CAUCHY.iid(1).posterior("flat").mean(), bayes.NoPosteriorMean),
        (lambda: CAUCHY.iid(1).pitman(), claims.PitmanDiverges),
        (lambda: ss.Normal(mean="mu", sd="s", n=1).mle(), claims.NoMLE),
        (lambda: ss.Bernoulli(p="p").umvue("1/p"), claims.NoUnbiased),
        (lambda: ss.Poisson(mean="lam").rao_blackwell("X1", given="X2"), claims.NotSufficient),
        (lambda: ss.Binomial(trials="k", p=0.5).score(), claims.NoScore),
        (lambda: linear("mu + a*I(t > 0) + b*I(t <= 0)").blue("a"), claims.NotEstimable),
    ],
)
def test_a_refusal_carries_a_claim_that_is_confirmed(ask, claim):
    with pytest.raises(ss.NotApplicable) as refusal:
        ask()
    assert isinstance(refusal.value.claim, claim)
    assert refusal.value.check()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: ss.Poisson(mean="lam").assume("c real").umvue("c/lam"),
        lambda: ss.Normal(mean="mu", sd=1).assume("c real").umvue("c*abs(mu)"),
        lambda: ss.Model("phi(x - a)", "x real", "a real; b real", known="c real").mle("a + c*b"),
        lambda: ss.Model("phi(x - a)", "x real", "a real; b real", known="c real").crlb("a + c*b"),
    ],
)
def test_a_refusal_excludes_the_constant_that_would_undo_it(ask):
    with pytest.raises(ss.NotApplicable) as refusal:
        ask()
    assert [ss.text(c.relation) for c in refusal.value.provisos] == ["c != 0"]


def test_a_no_excludes_the_constant_that_makes_it_a_yes():
    answer = ss.Normal(mean="mu", sd=1).assume("c real").is_equivariant("c*Xbar")
    assert [ss.text(need) for need in answer.conditions] == ["c != 1"]


def test_each_kind_of_observation_has_its_own_tail():
    mean = SIGNS.posterior("flat").mean()
    assert float(mean.evaluate([1, 1, -1])) == pytest.approx(1)  # the logit of a Beta(2, 1)
    with pytest.raises(ss.InputError):
        mean.evaluate([1, 1, 1])


def test_a_relative_loss_needs_enough_observations_in_one_cell():
    m = ss.Model("p*I(x < 1) + (1 - p)*I(x >= 1)", support="0 < x < 2", params="0 < p < 1")
    rule = m.bayes_estimator("flat", loss="relative")
    assert float(rule.evaluate([0.5, 0.5, 0.5, 1.5])) == pytest.approx(0.5)
    with pytest.raises(ss.InputError):
        rule.evaluate([0.5, 1.5])


@pytest.mark.parametrize(
    ("ask", "needs"),
    [
        (lambda: LOGISTIC.posterior("flat").mean(), []),
        (lambda: LOGISTIC.posterior("exp(2*mu)").mean(), ["n > 2"]),
        (lambda: CAUCHY.posterior("phi(mu)/sqrt(abs(mu))").mean(), []),
        (lambda: ss.Cauchy(location=0, scale="s").posterior("flat").mean(), ["n > 2"]),
        (
            lambda: ss.Cauchy(location="mu", scale="s").posterior("1/s", "mu").variance(),
            ["n + 1 > 2*MostTied(order(X))", "n > 3"],
        ),
        (lambda: ss.Beta(a="a", b="b").posterior("exp(-a - b)", "a").mean(), []),
        (lambda: ss.Weibull(shape="k", scale="s").posterior("exp(-k - s)", "s").mean(), []),
    ],
)
def test_what_convergence_needs(ask, needs):
    assert [ss.text(need) for need in ask().conditions] == needs


def test_a_pole_that_may_not_be_real_proves_nothing():
    with pytest.raises(ss.Undecided):
        CAUCHY.assume("c real").posterior("1/(c + mu^2)^2")


def test_a_flat_prior_on_a_weibull_scale_gives_no_posterior():
    # For shapes below 1/n the integral over the scale diverges.
    with pytest.raises((ss.NotApplicable, ss.Undecided)):
        ss.Weibull(shape="k", scale="s").posterior("flat", "k")


def test_a_sum_does_not_keep_the_range_of_its_mean():
    assert float(ss.Bernoulli(p="p").posterior("1/p").mode().evaluate([1, 1, 1, 0])) == pytest.approx(2 / 3)
    m = ss.Model("p^x*(1 - p)^(1 - x)", support="x in {0, 1}", params="1/n <= p < 1")
    assert m.mle().evaluate([1, 1, 1, 0]) == 0.75


@pytest.mark.parametrize(
    ("mean", "estimable"),
    [
        ("mu + a*I(t > 0) + b*I(t <= 0)", False),
        ("mu*t + a*max(t, 0) + b*abs(t)", False),
        ("mu + a*sin(t)^2 + b*cos(t)^2", False),
        ("mu + a/(1 + t^2) + b*t^2/(1 + t^2)", False),
        ("mu + a*max(t - 100, 0) + b*t", True),
    ],
)
def test_ties_among_the_columns_are_found(mean, estimable):
    assert bool(linear(mean).is_estimable("a")) is estimable
