import math

import numpy as np
import pytest
from likelihood_oracle import log_likelihood, model, samples

import symstat as ss

PROBLEMS = [
    ("x^(a-1)*exp(-x/b)/(Gamma(a)*b^a)", "x>0", "a>0; b>0"),
    ("s/(pi*(s^2+(x-m)^2))", "x real", "m real; s>0"),
    ("k/b*(x/b)^(k-1)*exp(-(x/b)^k)", "x>0", "k>0; b>0"),
    ("p*phi(x)+(1-p)*phi(x-m)", "x real", "0<p<1; m real"),
    ("t^2*I(x=0)+2*t*(1-t)*I(x=1)+(1-t)^2*I(x=2)", "x in {0,1,2}", "0<t<1"),
    ("w*I(x=0)+(1-w)*exp(-l)*l^x/x!", "x=0,1,...", "0<w<1; l>0"),
    ("a*x^(a-1)/b^a", "0<x<b", "a>0; b>0"),
    ("1/(pi*r^2)", "-r<x<r; -sqrt(r^2-x^2)<y<sqrt(r^2-x^2)", "r>0"),
    ("exp(-exp(a+b*t))*exp((a+b*t)*y)/y!", "y=0,1,...", "a real; b real", {"covariates": "-1<t<1"}),
    ("2*x/t*I(x<=t)+2*(1-x)/(1-t)*I(x>t)", "0<x<1", "0<t<1"),
]


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem[0])
def test_against_the_density_and_its_differences(problem):
    m = model(*problem)
    e = m._setting.experiment
    theta, known, data = next(samples(m, 1))
    height, steps = log_likelihood(e, data, known), 1e-4 * np.eye(len(theta))

    def ours(result):
        value = result.evaluate(data, at={t.name: v for t, v in zip(e.theta, theta, strict=True)})
        return np.array(value.tolist() if hasattr(value, "tolist") else value, float).ravel()

    def slope(at, h):
        return (height(at + h) - height(at - h)) / 2e-4

    bends = [(slope(theta - g, h) - slope(theta + g, h)) / 2e-4 for g in steps for h in steps]
    assert ours(m.likelihood()) == pytest.approx([math.exp(height(theta))], rel=1e-9, abs=0)
    assert ours(m.log_likelihood()) == pytest.approx([height(theta)])
    assert ours(m.score()) == pytest.approx([slope(theta, h) for h in steps], rel=1e-4)
    assert ours(m.mle_equations()) == pytest.approx(ours(m.score()))
    assert ours(m.observed_information()) == pytest.approx(bends, rel=1e-3, abs=1e-4)


def test_it_is_0_where_the_data_are_impossible():
    m = model("exp(t-x)", "x>=t", "t real")
    assert m.likelihood().evaluate([1, 2], t=1.5) == 0
    assert m.likelihood().evaluate([1, 2], t=1) == pytest.approx(math.exp(-1))
    with pytest.raises(ss.InputError):
        m.log_likelihood().evaluate([1, 2], t=1.5)


def test_a_factor_that_is_0():
    likelihood = model("p^x*(1-p)^(1-x)", "x in {0,1}", "0<=p<=1").likelihood()
    assert likelihood.evaluate([0, 0], p=0) == 1
    assert likelihood.evaluate([0, 1], p=0) == 0


def test_a_discrete_parameter_has_no_score():
    with pytest.raises(ss.NotApplicable, match="discrete"):
        model("1/N", "x=1,2,...,N", "N=1,2,...").score()
