import pytest
from reduction_models import model

MINIMAL = {
    True: [
        "normal positive mean",
        "normal product mean",
        "gamma curved",
        "inverse gaussian",
        "von mises",
        "trinomial",
        "zero inflated",
        "uniform both ends",
        "uniform round zero",
        "uniform centre",
        "uniform reciprocal",
        "uniform whole end",
        "power",
        "shifted exponential negative",
        "shifted geometric",
        "discrete both ends",
        "rectangle",
        "disc",
        "line",
        "logit",
        "uniform slope",
        "two uniforms",
        "common threshold",
    ],
    False: [
        "normal two means",
        "von mises direction",
        "tilted signs",
        "poisson two values",
        "uniform double",
        "shifted exponential tied",
        "half normal shift",
        "discrete three",
        "cauchy",
        "cauchy scale",
        "weibull",
        "linear",
        "mixture weight",
        "parabola scale",
        "correlation",
        "nile",
        "poisson and exponential",
    ],
}

COMPLETE = [
    ("normal", "Xbar", True),
    ("normal", "S2", True),
    ("normal", "X1", True),
    ("normal", "X1 - X2", False),
    ("normal", "order(X)", False),
    ("normal", "(X1, Xbar)", False),
    ("normal mean", "S2", False),
    ("normal mean", "X1 + X2", True),
    ("normal mean", "X1 + 2*X2", True),
    ("normal mean", "Xbar^2", True),
    ("normal signed sd", "Xbar", False),
    ("normal signed sd", "X1^2", True),
    ("normal signed sd", "S2", True),
    ("normal signed sd", "Xbar^2", True),
    ("normal curved", "Xbar", False),
    ("normal curved", "S2", True),
    ("normal positive mean", "Xbar", True),
    ("exponential", "X1", True),
    ("exponential", "min(X)", True),
    ("exponential", "(min(X), sum(X))", False),
    ("exponential", "X1/X2", False),
    ("gamma", "sum(X)", True),
    ("laplace scale/1", "X1", False),
    ("laplace scale/1", "abs(X1)", True),
    ("bernoulli", "X1", True),
    ("bernoulli", "max(X)", True),
    ("bernoulli/2", "X1 - X2", False),
    ("bernoulli/2", "X1*X2", True),
    ("bernoulli/2", "X1 + 2*X2", False),
    ("binomial", "X1", True),
    ("binomial two values/1", "X1", False),
    ("binomial two values/1", "I(X1 = 0)", True),
    ("three signs/1", "X1", False),
    ("three signs/1", "abs(X1)", True),
    ("tilted signs/1", "X1", False),
    ("poisson", "(X1, X2)", False),
    ("poisson", "(Xbar, S2)", False),
    ("poisson", "X1 + X2", True),
    ("poisson", "sum(I(X = 0))", True),
    ("uniform", "X1", True),
    ("uniform", "(min(X), max(X))", False),
    ("uniform", "max(X)^2", True),
    ("uniform symmetric", "(min(X), max(X))", False),
    ("uniform symmetric/1", "X1", False),
    ("uniform shift/1", "X1", False),
    ("uniform whole end", "max(X)", False),
    ("shifted exponential negative", "min(X)", False),
    ("two parameter exponential", "min(X)", True),
    ("discrete uniform", "X1", True),
    ("fair coins", "X1", True),
    ("normal whole mean/1", "X1", False),
    ("correlation", "sum(X^2)", False),
    ("nile", "sum(X)", True),
    ("two exponentials", "(sum(X), sum(Y))", False),
    ("two exponentials", "sum(X)", True),
    ("two normals", "(Xbar, Ybar, S2(X), S2(Y))", False),
]


@pytest.mark.parametrize(
    ("name", "answer"), [(name, answer) for answer in MINIMAL for name in MINIMAL[answer]]
)
def test_the_minimal_sufficient_statistic(name, answer):
    assert bool(model(name).is_complete()) is answer


@pytest.mark.parametrize(("name", "statistic", "answer"), COMPLETE)
def test_another_statistic(name, statistic, answer):
    assert bool(model(name).is_complete(statistic)) is answer


@pytest.mark.parametrize("name", ["normal curved", "tilted signs"])
def test_the_witness_has_mean_zero_by_an_independent_route(name):
    assert model(name).is_complete().check()
