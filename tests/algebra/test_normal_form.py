import pytest

import symstat as ss
from symstat.algebra.statistics.normal_form import normal_form

LINE, COUNT = "x real", "x = 0, 1, 2, ..."


@pytest.mark.parametrize(
    ("density", "support", "params", "statistic"),
    [
        ("phi((x - a)/sqrt(a))/sqrt(a)", LINE, "a > 0", ["sum(X^2)"]),
        ("phi(x/a - 1)/a", LINE, "a > 0", ["sum(X)", "sum(X^2)"]),
        ("(x - x^2)^(a - 1)/Beta(a, a)", "0 < x < 1", "a > 0", ["sum(log(X)) + sum(log(1 - X))"]),
        ("a^2*exp(-a*x)/(1 + a) + a^2*x*exp(-a*x)/(1 + a)", "x > 0", "a > 0", ["sum(X)"]),
        ("p*I(x = 0) + (1 - p)*exp(-a)*a^x/x!", COUNT, "0 < p < 1; a > 0", ["sum(X)", "sum(I(X = 0))"]),
        ("p*x*exp(-x)*I(x > 0) + (1 - p)*exp(x)*I(x < 0)", LINE, "0 < p < 1", ["sum(I(X <= 0))"]),
        ("1/(pi*(1 + (x - a)^2))", LINE, "a real", None),
    ],
)
def test_the_statistic_has_the_fewest_terms(density, support, params, statistic):
    m = ss.Model(density, support=support, params=params)
    form = normal_form(m._setting.experiment)
    assert form.separates == (statistic is not None)
    assert [ss.text(t) for t in form.statistic] == [ss.text(m.parse(t)) for t in statistic or []]
    assert form.eta_independent()
    assert form.t_independent()
