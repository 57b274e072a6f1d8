import pytest
from scipy import stats
from textbook import BERNOULLI, GEOMETRIC, NORMAL, POISSON, UNIFORM, UNIT_NORMAL

import symstat as ss

BETWEEN = ss.Model("1/(b - a)", "a < x < b", "a real; b > a")


@pytest.mark.parametrize(
    ("m", "target", "estimator"),
    [
        (NORMAL, "mu^2/s^2", "(n - 3)*Xbar^2/((n - 1)*S2) - 1/n"),
        (UNIT_NORMAL, "phi(mu)", "phi(Xbar/sqrt(1 - 1/n))/sqrt(1 - 1/n)"),
        (UNIT_NORMAL, "sin(mu)", "exp(1/(2*n))*sin(Xbar)"),
        (ss.Normal(mean="a", var="a"), "a^2 + a", "mean(X^2)"),
        (ss.ZeroTruncatedPoisson(rate="a", n=1), "1 - exp(-a)", "1 + (-1)^X1"),
        (ss.Model("1/(b*t)", "0 < y < b*t", "b > 0", covariates="t > 0"), "b", "(n + 1)*max(Y/t)/n"),
        (
            ss.Model("1/h", "0 < x < h", "0 < h < 1"),
            "1/(1 - h)",
            "1/(1 - max(X)) + max(X)/(n*(1 - max(X))^2)",
        ),
        (ss.Pareto(shape="a", scale=1), "E(X1)", "hyper([1], [n], sum(log(X)))"),
        (BETWEEN, "1/(b - a)", "(n - 2)/(n*(max(X) - min(X)))"),
        (ss.Model("1/(3*h)", "-h < x < 2*h", "h > 0"), "h", "(n + 1)*max(max(X)/2, -min(X))/n"),
        (
            ss.Model("2*v*(1 - x)*(2*x - x^2)^(v - 1)", "0 < x < 1", "v > 0"),
            "v",
            "(1 - n)/sum(log(2*X - X^2))",
        ),
        (
            ss.Model(
                "p^I(x = 1)*q^I(x = 2)*(1 - p - q)^I(x = 3)", "x in {1, 2, 3}", "0 < p < 1; 0 < q < 1 - p"
            ),
            "p*q",
            "sum(I(X = 1))*sum(I(X = 2))/(n*(n - 1))",
        ),
        (ss.Model("p^x*(1 - p)^(1 - x)", "x in {0, 1}", "p in {1/4, 3/4}", n=1), "1/p", "16*(1 - X1)/3"),
    ],
)
def test_estimators(m, target, estimator):
    assert m.umvue(target).verify(estimator)


@pytest.mark.parametrize("target", ["1/(2 - p)", "log(p)"])
def test_products_of_series(target):
    found = GEOMETRIC.iid(1).umvue(target)
    mean = sum(found.evaluate([x]) * 0.75 * 0.25**x for x in range(30))
    assert float(mean) == pytest.approx(float(GEOMETRIC.expectation(target).evaluate(p=0.75)))


@pytest.mark.parametrize(
    ("m", "target"),
    [
        (NORMAL, "abs(mu)"),
        (POISSON, "sqrt(a)"),
        (POISSON, "1/(1 + a)"),
        (BERNOULLI, "exp(p)"),
        (BERNOULLI, "1/(1 + p)"),
        (UNIFORM.iid(1), "1/h"),
    ],
)
def test_no_unbiased_estimator(m, target):
    with pytest.raises(ss.NotApplicable) as caught:
        m.umvue(target)
    assert caught.value.derivation.steps


def test_a_jump_at_a_closed_end_gets_no_estimator():
    with pytest.raises(ss.Undecided, match="jump"):
        ss.Model("p^x*(1 - p)^(1 - x)", "x in {0, 1}", "0 <= p <= 1").umvue("I(p > 0)")


def test_an_absurd_estimator_is_pointed_out():
    assert "Remark" in [step.rule for step in POISSON.iid(1).umvue("exp(-2*a)").steps]
    assert "Remark" not in [step.rule for step in POISSON.umvue("a").steps]


@pytest.mark.parametrize(
    ("m", "w", "given", "improved"),
    [
        (NORMAL, "(X1 - X2)^2/2", None, "S2"),
        (UNIFORM, "I(X1 < 1)", None, "I(max(X) <= 1) + (1 - 1/n)*I(max(X) > 1)/max(X)"),
        (
            ss.DiscreteUniform(high="N").iid(3),
            "I(X1 = 1)",
            None,
            "(2*max(X) - 1)/(3*max(X)^2 - 3*max(X) + 1)",
        ),
        (BETWEEN, "Xbar", None, "(min(X) + max(X))/2"),
        (POISSON.iid(3), "X2", "(X1, X2 + X3)", "(X2 + X3)/2"),
        (ss.Cauchy(location=0, scale="s"), "atan(X1) + I(abs(X1) < 1)", None, "mean(I(abs(X) < 1))"),
    ],
)
def test_conditional_means(m, w, given, improved):
    assert m.rao_blackwell(w, given).verify(improved)


def test_rao_blackwell_shows_the_law_and_both_variances():
    rules = [step.rule for step in POISSON.rao_blackwell("I(X1 = 0)").steps]
    assert (rules.count("Conditional law"), rules.count("Variance"), rules[-1]) == (
        1,
        2,
        "Lehmann-Scheffe theorem",
    )


def test_without_completeness_nothing_is_called_best():
    assert "UMVUE" not in ss.Model("1", "a < x < a + 1", "a real").rao_blackwell("X1").text()


def test_the_conditions_of_a_target_are_taken_at_the_estimate():
    with pytest.raises(ss.InputError, match="needs"):
        ss.Pareto(shape="a", scale="b").mle("E(X1)").evaluate([1, 20, 50])


def test_a_covariate_may_be_zero():
    m = ss.Model("phi(y - b*t)", "y real", "b real", covariates="t real")
    assert m.umvue("b").evaluate({"y": [5, 1, 2], "t": [0, 1, 2]}) == 1


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("target", ["p", "p^2", "(1 - p)^4"])
def test_small_samples_of_waiting_times(target, n):
    law = stats.nbinom(n, 0.75)
    for found in (GEOMETRIC.umvue(target), GEOMETRIC.iid(n).umvue(target)):
        mean = sum(found.evaluate([t] + [0] * (n - 1)) * law.pmf(t) for t in range(40))
        assert float(mean) == pytest.approx(float(GEOMETRIC.expectation(target).evaluate(p=0.75)))
