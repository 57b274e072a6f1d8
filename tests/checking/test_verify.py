import pytest

import symstat as ss

RATE = ss.Model("theta*exp(-theta*x)", support="x > 0", params="theta > 0")
NORMAL = ss.Model("phi((x - mu)/sqrt(v))/sqrt(v)", support="x real", params="mu real; v > 0")
UNIFORM = ss.Model("1/theta", support="0 < x < theta", params="theta > 0")
COIN = ss.Model("p^x*(1 - p)^(1 - x)", support="x in {0, 1}", params="0 < p < 1")
SLIDING = ss.Model("1", support="theta <= x <= theta + 1", params="theta real")


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        (RATE.mle, "1/log(prod(exp(X))^(1/n))"),
        (COIN.information, "4*n*cosh(log(p/(1 - p))/2)^2"),
        (lambda: COIN.umvue("p^2"), "Xbar - S2"),
        (NORMAL.information, "[[n/v, 0], [0, n/(2*v^2)]]"),
        (lambda: UNIFORM.distribution("max(X)").pdf(1), "n*I(theta >= 1)/theta^n"),
        (SLIDING.mle, "min(X)"),
        (RATE.minimal_sufficient, "exp(Xbar)"),
        (RATE.sufficient, "(X1, sum(X))"),
        (RATE.mle_equations, "Xbar = 1/theta"),
        (RATE.variance_stabilizer, "3*log(theta) + 1"),
        (lambda: RATE.exponential_family().statistic(), "Xbar"),
        (UNIFORM.is_regular, False),
    ],
)
def test_right_claims(answer, claim):
    assert answer().verify(claim)


@pytest.mark.parametrize(
    ("answer", "claim", "slip"),
    [
        (RATE.information, "n/theta^2*1000001/1000000", "constant factor 1.000001"),
        (RATE.information, "1/theta^2", "one observation"),
        (RATE.information, "theta^2/n", "reciprocal"),
        (RATE.information, "n*theta^2", "parametrisation"),
        (RATE.information, "n/theta^2 + I(theta = 7)", "special case"),
        (RATE.information, "n/theta^2*I(n < 50)", "special case"),
        (RATE.score, "sum(X) - n/theta", "sign"),
        (
            RATE.umvue,
            "1/Xbar",
            "maximum likelihood estimator, not the UMVUE; it is off by the factor n/(n - 1)",
        ),
        (lambda: NORMAL.variance("S2"), "2*v^2/n", "n where n - 1 belongs"),
        (NORMAL.information, "[[n/v, 0], [0, n/v^2]]", "entry (2, 2)"),
        (NORMAL.information, "n/v", "2 by 2 matrix"),
        (UNIFORM.likelihood, "1/theta^n", "special case"),
        (SLIDING.mle, "Xbar - 1/2", ""),
        (NORMAL.minimal_sufficient, "Xbar", "not sufficient"),
        (RATE.minimal_sufficient, "(X1, sum(X))", "not minimal"),
        (RATE.mle_equations, "Xbar = theta", ""),
        (UNIFORM.is_regular, True, "The right answer is no"),
    ],
)
def test_wrong_claims_and_their_slips(answer, claim, slip):
    verdict = answer().verify(claim)
    assert not verdict
    assert slip in str(verdict)


def test_the_counterexample_can_be_replayed():
    answer = RATE.mle()
    verdict = answer.verify("(n - 1)/sum(X)")
    (data,) = (column for column in verdict.counterexample.values() if isinstance(column, tuple))
    assert answer.evaluate(data) == pytest.approx(verdict.right_value)
    assert verdict.claimed_value == pytest.approx(verdict.right_value * (1 - 1 / len(data)))
    assert verdict.right == answer.value


def test_a_verdict_says_whether_it_is_a_proof():
    assert RATE.mle().verify("n/sum(X)").proved
    numerical = RATE.information().verify("n*(atan(theta) + atan(1/theta))*2/(pi*theta^2)")
    assert numerical and not numerical.proved and "no proof" in str(numerical)


def test_a_claim_of_the_wrong_kind_is_refused():
    with pytest.raises(ss.InputError, match="yes-or-no"):
        RATE.information().verify(True)


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        (ss.Model("phi(x - a)", "x real", "-100 <= a <= 100").mle, "Xbar"),
        (ss.Model("r*exp(-r*x)", "x > 0", "r >= 1/1000").mle, "1/Xbar"),
        (RATE.mle, "1/min(Xbar, 1e6)"),
        (RATE.information, "n/max(theta, 1e-9)^2"),
        (RATE.information, "n*(1 + floor(theta/500))/theta^2"),
        (RATE.variance_stabilizer, "abs(log(theta))"),
        (RATE.variance_stabilizer, "log(theta) + I(theta > 1)"),
        (lambda: SLIDING.mle("theta^2"), "Xbar^2"),
        (lambda: SLIDING.mle("abs(theta)"), "-abs(min(X))"),
        (lambda: ss.Model("1", "t < x < t + 1", "t > 0").mle("sqrt(t)"), "-sqrt(min(X))"),
        (ss.Laplace(location="c", scale=1).mle, "order(X, (n + 1)/2)"),
    ],
)
def test_claims_that_fail_only_in_places(answer, claim):
    assert not answer().verify(claim)


def test_the_target_at_any_tied_maximiser_is_right():
    assert SLIDING.mle("exp(theta)").verify("exp(min(X))")
    assert SLIDING.mle("theta^2").verify("min(X)^2")


def test_an_indicator_that_no_point_switched_is_not_accepted():
    with pytest.raises(ss.Undecided):
        ss.Poisson(mean="m").mle().verify("Xbar + I(sum(X) = 77)")


def test_a_statistic_that_a_reciprocal_leaves_alone():
    answer = ss.Model("k*x^(k - 1)/(1 + x^k)^2", "x > 0", "k > 0").minimal_sufficient()
    assert answer.check()
    assert not answer.verify("order(X)")


def test_an_answer_that_is_a_condition():
    assert not ss.Exponential(rate="r").exponential_family().natural_space().verify("eta > 0")
    assert ss.Poisson(mean="a").exponential_family().natural_space().verify(True)
