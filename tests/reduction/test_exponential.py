from math import exp
from operator import mul

import pytest
from reduction_models import model

import symstat as ss

OUTSIDE = [
    "uniform whole end", "pareto tied", "two blocks", "cauchy scale", "student freedom", "secant", "laplace",
    "gumbel", "burr", "kumaraswamy", "skew normal", "half shifted mixture", "triangular mode", "yule",
    "poisson lindley", "copula", "cauchy line",
]  # fmt: skip


@pytest.mark.parametrize("name", OUTSIDE)
def test_families_that_are_not_exponential(name):
    assert not model(name).is_exponential_family()
    with pytest.raises(ss.NotApplicable):
        model(name).exponential_family()


@pytest.mark.parametrize(
    ("name", "dimension", "full_rank"),
    [
        ("normal variance", 1, True),
        ("normal product mean", 1, True),
        ("normal two means", 1, False),
        ("gamma curved", 1, True),
        ("gamma shape is scale", 2, False),
        ("quartic exponent", 3, False),
        ("two tails", 2, True),
        ("tilted signs", 2, False),
        ("line", 3, True),
        ("poisson and square", 1, True),
    ],
)
def test_dimension_and_rank(name, dimension, full_rank):
    form = model(name).exponential_family()
    assert form.dimension().value == dimension
    assert bool(form.is_full_rank()) is full_rank


@pytest.mark.parametrize("name", ["normal variance", "lognormal", "inverse gaussian", "gamma"])
def test_the_parts_rebuild_the_likelihood(name):
    m, data = model(name), [0.4, 1.7, 2.2]
    at = {"normal variance": {"mu": 0.3, "v": 2}, "lognormal": {"mu": 0.3, "v": 2}}.get(
        name, {"a": 1.5, "b": 0.7}
    )
    form = m.exponential_family()
    parts = (form.natural_parameters(), form.statistic(), form.log_partition(), form.carrier())
    eta, t, a, h = (part.evaluate(data, **at) for part in parts)
    product = sum(map(mul, eta, t)) if isinstance(eta, tuple) else eta * t
    assert float(h) * exp(product - a) == pytest.approx(float(m.likelihood().evaluate(data, **at)))


@pytest.mark.parametrize(
    ("name", "space"),
    [
        ("poisson", "True"),
        ("geometric", "eta < 0"),
        ("zeta", "eta < -1"),
        ("normal", "eta2 < 0"),
        ("inverse gaussian", "eta1 <= 0 and eta2 < 0"),
    ],
)
def test_the_natural_space_keeps_its_border_where_that_converges(name, space):
    assert str(model(name).exponential_family().natural_space()) == space


@pytest.mark.parametrize(
    ("name", "orders", "value"),
    [
        ("poisson", (3,), "n*a"),
        ("exponential", (3,), "2*n/a^3"),
        ("gamma", (1, 1), "n/b"),
        ("normal curved", (1, 1), "2*n*a^3"),
    ],
)
def test_cumulants(name, orders, value):
    assert model(name).exponential_family().cumulant(*orders).value == model(name).parse(value)


def test_a_cumulant_needs_one_order_for_each_part():
    with pytest.raises(ss.InputError, match="2 orders"):
        model("gamma").exponential_family().cumulant(2)
