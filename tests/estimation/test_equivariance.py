import numpy as np
import pytest
from likelihood_oracle import log_likelihood, model, numbers, samples
from scipy import integrate

import symstat as ss

LAPLACE, TRIANGLE = ("exp(-abs(x-t))/2", "x real", "t real"), ("2*x/t^2", "0<x<t", "t>0")
NORMAL = ("phi((x-m)/sqrt(v))/sqrt(v)", "x real", "m real; v>0")

CLOSED = [
    (TRIANGLE, "(2*n + 2)*max(X)/(2*n + 1)"),
    (("1/(2*t)", "-t<x<t", "t>0"), "(n + 2)*max(abs(X))/(n + 1)"),
    (("l*exp(-l*x)", "x>0", "l>0"), "(n - 2)/sum(X)"),
    (("t/x^2", "x>t", "t>0"), "(n - 2)*min(X)/(n - 1)"),
    (("phi((x-m)/sqrt(v))/sqrt(v)", "x real", "v>0", {"known": "m real"}), "sum((X - m)^2)/(n + 2)"),
    (("phi(x/s)/s", "x real", "s>0"), "sqrt(sum(X^2)/2)*Gamma((n + 1)/2)/Gamma(n/2 + 1)"),
    (("exp(x-t)", "x<t", "t real"), "max(X) + 1/n"),
    (("exp(t-x-exp(t-x))", "x real", "t real"), "digamma(n) - log(sum(exp(-X)))"),
    (("phi(log(x)-m)/x", "x>0", "m real"), "mean(log(X))"),
    (("phi(y-b*t)", "y real", "b real", {"covariates": "t real"}), "sum(t*Y)/sum(t^2)"),
]


@pytest.mark.parametrize(("problem", "formula"), CLOSED, ids=[formula for _, formula in CLOSED])
def test_closed_form(problem, formula):
    result = model(*problem).pitman()
    assert result.closed_form
    assert result.verify(formula)


@pytest.mark.parametrize(
    "problem",
    [
        LAPLACE,
        ("2*phi(x-t)", "x>t", "t real"),
        ("1/t", "t<x<2*t", "t>0"),
        ("s/(pi*(s^2+x^2))", "x real", "s>0"),
    ],
    ids=lambda problem: problem[0],
)
def test_against_quadrature(problem):
    m = model(*problem)
    e = m._setting.experiment
    _, known, data = next(samples(m, 1))
    height, scale = log_likelihood(e, data, known), e.theta[0].is_positive
    cuts = sorted({0, *data["x"], max(data["x"]) / 2})
    cuts = [0, *(c for c in cuts if c > 0), np.inf] if scale else [-np.inf, *cuts, np.inf]

    def moment(k):
        pieces = zip(cuts, cuts[1:], strict=False)
        return sum(integrate.quad(lambda t: t**k * np.exp(height([t])), *p, epsabs=0)[0] for p in pieces)

    expected = moment(-2) / moment(-3) if scale else moment(1) / moment(0)
    assert numbers(m.pitman(), data, known) == pytest.approx([expected], rel=1e-6)


@pytest.mark.parametrize(
    "problem",
    [
        ("exp(-l)*l^x/x!", "x=0,1,...", "l>0"),
        ("phi((x-t)/sqrt(t))/sqrt(t)", "x real", "t>0"),
        ("phi(x-t)", "x real", "t>0"),
        ("s/(pi*(s^2+x^2))", "x real", "s>0", {"n": 2}),
    ],
    ids=lambda problem: problem[0],
)
def test_no_pitman_estimator(problem):
    with pytest.raises(ss.NotApplicable):
        model(*problem).pitman()


@pytest.mark.parametrize(
    ("problem", "yes", "no"),
    [
        (
            LAPLACE,
            ["median(X)", "2*X1 - X2", "log(mean(exp(X)))", "Xbar + S"],
            ["sum(X)", "Xbar^2", "max(abs(X))"],
        ),
        (TRIANGLE, ["max(X)", "prod(X)^(1/n)", "S"], ["Xbar + 1", "S2"]),
        (NORMAL, ["Xbar", "S2", "(Xbar, S2)"], ["Xbar + 1", "(Xbar, S)"]),
    ],
)
def test_is_equivariant(problem, yes, no):
    m = model(*problem)
    assert [w for w in yes + no if m.is_equivariant(w)] == yes


def test_a_negative_scale():
    assert model("-exp(x/s)/s", "x>0", "s<0").pitman().verify("-sum(X)/(n + 1)")


def test_a_scale_of_a_transformed_variable_has_the_least_relative_risk():
    m = model("a*x^(a-1)", "0<x<1", "a>0")
    assert m.pitman().verify("-(n - 2)/sum(log(X))")
    risks = [m.mse(f"-{c}/sum(log(X))", "a").evaluate(n=7, a=1) for c in (4.9, 5, 5.1)]
    assert risks[1] == min(risks)


def test_a_small_sample_does_not_refute_what_holds_for_large_ones():
    with pytest.raises(ss.Undecided):
        model("phi(x-a)", "x real", "a real").is_equivariant("Xbar*I(n > 5)")
