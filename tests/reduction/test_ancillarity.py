import pytest
from reduction_models import model

import symstat as ss

ANCILLARY = [
    ("normal", "(max(X) - min(X))/S", True),
    ("normal", "(X1 - X2)/(X2 - X3)", True),
    ("normal", "sum((X - Xbar)^3)/S^3", True),
    ("normal", "I(X1 < X2)", True),
    ("normal", "Xbar/S", False),
    ("normal", "X1 - X2", False),
    ("normal", "X1/X2", False),
    ("normal mean", "Xbar - median(X)", True),
    ("normal mean", "(X1 - Xbar, X2 - Xbar)", True),
    ("normal mean", "order(X, 2) - min(X)", True),
    ("normal mean", "sum(abs(X - Xbar))", True),
    ("normal mean", "Xn - X1", True),
    ("normal mean", "X1 + X2 - 2*X3", True),
    ("normal mean", "X1 - 2*X2", False),
    ("normal mean", "I(X1 > 0)", False),
    ("normal variance", "(Xbar - mu)/S", True),
    ("normal variance", "sum(I(X > mu))", True),
    ("normal signed sd", "sign(X1)", True),
    ("normal signed sd", "X1^2/sum(X^2)", True),
    ("normal signed sd", "Xbar", False),
    ("normal curved", "sum(X)^2/sum(X^2)", True),
    ("lognormal", "log(X1/X2)/log(X1/X3)", True),
    ("lognormal", "X1/X2", False),
    ("exponential", "min(X)/max(X)", True),
    ("exponential", "S/Xbar", True),
    ("exponential", "prod(X)^(1/n)/Xbar", True),
    ("exponential", "log(X1) - log(X2)", True),
    ("exponential", "median(X)/Xbar", True),
    ("exponential", "max(X) - min(X)", False),
    ("gamma", "X1/sum(X)", False),
    ("gamma", "I(X1 < X2)", True),
    ("rayleigh", "X1/max(X)", True),
    ("weibull scale", "X1^k/sum(X^k)", True),
    ("weibull scale", "X1/X2", True),
    ("lomax shape", "log(1 + X1)/sum(log(1 + X))", True),
    ("beta one", "log(1 - X1)/log(1 - X2)", True),
    ("bernoulli", "X1 - X2", False),
    ("bernoulli/3", "sum(X)", False),
    ("tilted signs", "sum(I(X = 0))", True),
    ("tilted signs/2", "abs(X1) + abs(X2)", True),
    ("three signs/1", "sign(X1)", False),
    ("poisson", "S2 - Xbar", False),
    ("uniform", "min(X)/max(X)", True),
    ("uniform", "Xbar/max(X)", True),
    ("uniform", "max(X) - min(X)", False),
    ("uniform both ends", "(X1 - min(X))/(max(X) - min(X))", True),
    ("uniform double", "max(X)/min(X)", True),
    ("uniform symmetric", "min(X)/max(X)", True),
    ("power", "log(X1/max(X))/log(min(X)/max(X))", True),
    ("power", "min(X)/max(X)", False),
    ("pareto scale", "X1/min(X)", True),
    ("shifted exponential", "sum(X - min(X))", True),
    ("two parameter exponential", "sum(X - min(X))", False),
    ("two parameter exponential", "(X1 - min(X))/(Xbar - min(X))", True),
    ("discrete three", "max(X) - min(X)", True),
    ("discrete uniform", "max(X) - min(X)", False),
    ("cauchy", "X1 - X2", False),
    ("cauchy", "(X1 - median(X))/(max(X) - min(X))", True),
    ("cauchy location", "Xbar", False),
    ("cauchy location", "order(X - Xbar)", True),
    ("logistic", "(X1 - X2)/S", True),
    ("secant", "X1 - X2", True),
    ("von mises direction", "sum(cos(X))^2 + sum(sin(X))^2", True),
    ("von mises direction", "cos(X1 - X2)", True),
    ("laplace", "(Xbar - median(X))/S", True),
    ("gumbel", "(X1 - Xbar)/S", True),
    ("lomax scale", "X1/X2", True),
    ("log logistic shape", "log(X1)/log(X2)", True),
    ("linear", "sum(abs(X))", True),
    ("linear", "X1^2", True),
    ("linear", "Xbar", False),
    ("skew normal", "sum(X^2)", True),
    ("triangular shift", "max(X) - min(X)", True),
    ("correlation", "sum(Y^2)", True),
    ("correlation", "Ybar", True),
    ("correlation", "max(Y)", True),
    ("correlation", "sum(X*Y)", False),
    ("nile", "sum(X)*sum(Y)", True),
    ("nile", "sum(X)/sum(Y)", False),
    ("copula", "sum(X)", True),
    ("square", "max(X)/max(Y)", True),
    ("wedge", "sum(Y/X)", True),
    ("two normals", "S2(X)/S2(Y)", True),
    ("two normals", "(Xbar - Ybar)/S(X)", False),
    ("two exponentials", "Xbar/Ybar", True),
    ("two uniforms", "max(X)/max(Y)", True),
]


@pytest.mark.parametrize(("name", "statistic", "answer"), ANCILLARY)
def test_is_ancillary(name, statistic, answer):
    assert bool(model(name).is_ancillary(statistic)) is answer


@pytest.mark.parametrize(
    "ask",
    [
        lambda: ss.Bernoulli(p="p", n=4).is_ancillary("max(X1/X2, 2)"),
        lambda: ss.Model("(x + 1)*a^2*(1 - a)^x", "x = 0, 1, ...", "1/n < a < 1").is_sufficient(
            "min(X)*(min(X) - 1)"
        ),
    ],
)
def test_a_search_that_meets_no_value_or_no_point_is_undecided(ask):
    with pytest.raises(ss.Undecided):
        ask()
