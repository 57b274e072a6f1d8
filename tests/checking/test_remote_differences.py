"""A claim that agrees at ordinary points, and differs elsewhere, is never called right."""

import pytest

import symstat as ss

NORMAL = ss.Normal(mean="mu", sd=1)
POISSON = ss.Poisson(mean="lam")
# This is 1, but not provably so here, which leaves the verdict to numbers.
ONE = "2*(atan(1/(1 + mu^2)) + atan(1 + mu^2))/pi"


def is_accepted(answer, claim):
    try:
        return bool(answer.verify(claim))
    except ss.Undecided:
        return False


@pytest.mark.parametrize(
    "extra",
    [
        "I(mu > exp(40))",
        "floor(abs(mu)/exp(40))",
        "max(mu - exp(40), 0)",
        "sqrt((mu - exp(40))^2) + mu - exp(40)",
        "atan(tan(mu/exp(40))) - mu/exp(40)",
        "I(mu^2 = 2)*(mu - sqrt(2))",
        "binomial(n, 999)*binomial(n - 998, 999)*binomial(n - 1997, 999)",
        "exp(mu - exp(40))",
        "Phi(mu - exp(40))",
    ],
)
def test_a_difference_in_the_parameters(extra):
    assert not is_accepted(NORMAL.information(), f"n*{ONE} + {extra}")


@pytest.mark.parametrize(
    ("ask", "claim"),
    [
        (NORMAL.mle, "Xbar + I(sum(I(X > 0)) > 20)"),
        (NORMAL.mle, "Xbar + max(abs(X - exp(40))) + min(X) - exp(40)"),
        (POISSON.iid(2).mle, "Xbar + I(X1 = 7)*I(X2 = 11)"),
        (NORMAL.mle_equations, "sin(Xbar - mu) = 0"),
        (NORMAL.mle_equations, "(Xbar - mu)*(exp(40) + Xbar - mu)^2 = 0"),
        (lambda: NORMAL.test("mu <= 0").statistic(), "Xbar - Xbar^3/exp(40)"),
        (lambda: NORMAL.test("mu = 0").statistic(), "Xbar^2 - Xbar^4/exp(40)"),
        (lambda: NORMAL.exponential_family().statistic(), "sum(X) + floor(abs(Xbar)/exp(40))"),
        (ss.Uniform(low="t", high="t + 1", params="t real").mle, "min(X) + floor(n/exp(9))"),
    ],
)
def test_a_difference_in_the_data(ask, claim):
    assert not is_accepted(ask(), claim)


def test_a_further_root_is_shown():
    assert NORMAL.mle_equations().verify("sin(Xbar - mu) = 0").counterexample


def test_agreement_in_each_case_is_accepted():
    assert NORMAL.information().verify(f"n*{ONE}").digits
    assert NORMAL.information().verify(f"n*{ONE} + abs(mu - 99) + mu - 99 - 2*max(mu - 99, 0)").digits


@pytest.mark.parametrize(
    ("ask", "claim"),
    [
        (
            ss.Gamma(shape="a", rate="b").mle_equations,
            "b = a/Xbar, log(a/Xbar) - digamma(a) + mean(log(X)) = 0",
        ),
        (
            ss.Weibull(shape="k", scale="s").mle_equations,
            "s^k = mean(X^k), 1/k + mean(log(X)) = sum(X^k*log(X))/sum(X^k)",
        ),
        (lambda: NORMAL.test("mu = 1").statistic(), "n*(Xbar - 1)^2"),
        (lambda: ss.Normal(mean="mu", var="v").test("mu = 1").statistic(), "abs(Xbar - 1)/S"),
        (
            lambda: ss.Normal(mean="mu", var="v").test("mu = 1").statistic(),
            "sum((X - 1)^2)/sum((X - Xbar)^2)",
        ),
        (
            lambda: ss.Normal(mean="mu", var="v").test("mu <= 1").statistic(),
            "(Xbar - 1)/sqrt(sum((X - Xbar)^2))",
        ),
        (lambda: ss.Exponential(rate="a").test("a <= 1").statistic(), "1/Xbar"),
        (ss.Laplace(location="a", scale=1).mle, "order(X, floor((n + 1)/2))"),
    ],
)
def test_other_forms_are_still_right(ask, claim):
    assert ask().verify(claim)
